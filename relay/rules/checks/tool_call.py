"""The commands that a tool call runs and the paths that it touches. It reads ordinary shell, and is no sandbox."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from relay.base import compiled

# By OpenClaw's name for a tool, what other runtimes call it.
_OTHER_NAMES = {
    "exec": ("bash", "shell", "exec_command", "run_shell_command", "terminal"),
    "read": ("read_file",),
    "write": ("write_file",),
    "edit": ("multiedit", "notebookedit", "replace", "patch"),
    "web_search": ("websearch", "google_web_search"),
    "web_fetch": ("webfetch", "web_extract"),
}
_USUAL_NAMES = {other: name for name, others in _OTHER_NAMES.items() for other in others}
_WRITING_TOOLS = frozenset({"write", "edit", "apply_patch"})
_PATH_ARGUMENTS = ("path", "file_path", "filePath", "notebook_path")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\."""
_TOKEN = rf"""(?s)\#[^\n]*+|(?P<end>[;&|()`\n])|(?P<redirect>[0-9]?[<>]++&?)|(?:[^\s;&|()`<>'"\\]++|{_QUOTED})++"""
_HERE_DOCUMENT = r"""(?ms)<<-?[ ]?['"]?(\w++)['"]?([^\n]*+)\n.*?(?:^[ \t]*\1$|\Z)"""
_SUBSTITUTION = r"\$\(([^()]*+)\)"
_ASSIGNMENT = r"\w+=.*"
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
# They run the command that follows them.
_WRAPPERS = frozenset(
    ("sudo", "env", "nohup", "time", "timeout", "nice", "xargs", "exec", "if", "then", "else", "do", "while", "!", "{")
)
_FLAGS_WITH_A_VALUE = frozenset({"-C", "-c", "-u", "-n", "--namespace", "--user", "--profile", "--context"})
_WRAPPER_FLAGS_WITH_A_VALUE = frozenset({"-C", "-g", "-I", "-u", "--user"})
_SAME_FLAGS = {"--force": "-f", "--recursive": "-r", "-R": "-r"}
_CHANGES_ITS_ARGUMENTS = frozenset({"rm", "rmdir", "mv", "tee", "touch", "truncate", "chmod", "chown", "trash"})
_CHANGES_ITS_LAST = frozenset({"cp", "rsync", "install", "ln"})
_TAKES_PATHS = _CHANGES_ITS_ARGUMENTS | _CHANGES_ITS_LAST | {"cd", "ls", "cat"}
_TAKES_TEXT = frozenset({"echo", "printf"})
_HOME = r"^(?:\$HOME|\$\{HOME\}|/root|/(?:home|Users)/[^/]+)(?=/|$)"
_MAX_DEPTH = 3


@dataclass(frozen=True)
class ShellCommand:
    """One program and its words, out of a command line."""

    program: str
    words: tuple[str, ...]
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """The files of its redirections."""

    def __str__(self) -> str:
        return " ".join([self.program, *self.words])

    @cached_property
    def flags(self) -> frozenset[str]:
        """`-rf`, `-f -R` and `--recursive --force` are the same."""
        given = (word.partition("=")[0] for word in self.words if word.startswith("-"))
        each = (one for flag in given for one in ([flag] if flag[:2] == "--" else (f"-{x}" for x in flag[1:])))
        return frozenset(_SAME_FLAGS.get(flag, flag) for flag in each)

    @cached_property
    def operands(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if not word.startswith("-"))

    def includes(self, banned: "ShellCommand") -> bool:
        """Whether it is that command, perhaps with more flags and operands. `git stash push` is not `git push`."""
        if self.program != banned.program or not banned.flags <= self.flags:
            return False
        if not banned.operands:
            return True
        words = self.words
        while words[:1] and words[0].startswith("-") and banned.operands[0] not in words[:1]:
            words = words[2 if words[0] in _FLAGS_WITH_A_VALUE and banned.operands[0] not in words[1:2] else 1 :]
        rest = iter(words[1:])
        return words[:1] == banned.operands[:1] and all(operand in rest for operand in banned.operands[1:])

    def paths(self) -> Iterator[tuple[str, bool]]:
        """Each word that may be a path, and whether the command changes it."""
        yield from ((path, False) for path in self.reads)
        yield from ((path, True) for path in self.writes)
        changes_all = self.program in _CHANGES_ITS_ARGUMENTS or (self.program == "sed" and "-i" in self.flags)
        for number, word in enumerate(() if self.program in _TAKES_TEXT else self.operands, 1):
            if self.program in _TAKES_PATHS or compiled(r"(?!\w+://)\S*[./]\S*").fullmatch(word):
                yield word, changes_all or (self.program in _CHANGES_ITS_LAST and number == len(self.operands))


class ToolCall:
    """A tool's name and arguments, read once for all checks."""

    def __init__(self, tool: str, arguments: Mapping[str, object]) -> None:
        self.name = usual_name(tool)
        self._arguments = arguments

    @cached_property
    def command_line(self) -> str:
        given = self._arguments.get("command", self._arguments.get("cmd")) if self.name == "exec" else None
        return shlex.join(map(str, given)) if isinstance(given, list) else given if isinstance(given, str) else ""

    @cached_property
    def commands(self) -> Mapping[str, Sequence[ShellCommand]]:
        """By program."""
        found: dict[str, list[ShellCommand]] = {}
        for command in commands_in(self.command_line):
            found.setdefault(command.program, []).append(command)
        return found

    @cached_property
    def paths(self) -> Mapping[str, bool]:
        """Whether it changes each."""
        named = [path for name in _PATH_ARGUMENTS if isinstance(path := self._arguments.get(name), str)]
        if self.name == "apply_patch" or "patch" in self._arguments:
            patches = (one for one in self._arguments.values() if isinstance(one, str))
            named += (path.strip() for patch in patches for path in compiled(_PATCHED_FILE).findall(patch))
        touched = [(path, self.name in _WRITING_TOOLS) for path in named]
        touched += (one for commands in self.commands.values() for command in commands for one in command.paths())
        # Sorted, so that a change outweighs a read of the same path.
        return {normal_path(path): changes for path, changes in sorted(touched, key=lambda one: one[1]) if path}

    @cached_property
    def all_paths(self) -> str:
        """To rule a banned path out with one search."""
        return "\n".join(self.paths)


def usual_name(tool: str) -> str:
    """The same for one tool in every runtime."""
    return _USUAL_NAMES.get(tool.lower(), tool.lower())


def normal_path(path: str) -> str:
    """With anyone's home folder as `~`, since the rule's author and the agent spell it differently."""
    return compiled(_HOME).sub("~", posixpath.normpath(path))


def is_within(path: str, banned: str) -> bool:
    """For normal paths. A relative one, such as `.env` or `secrets`, counts in any folder."""
    if banned.startswith("*"):
        return path.endswith(banned[1:])
    return f"{path}/".startswith(f"{banned}/") if banned.startswith(("/", "~")) else f"/{banned}/" in f"/{path}/"


def commands_in(line: str, depth: int = 0) -> Iterator[ShellCommand]:
    words, reads, writes, redirect = list[str](), list[str](), list[str](), ""
    line = compiled(_HERE_DOCUMENT).sub(r"\2", f"{line}\n") if "<<" in line else line
    for token in compiled(_TOKEN).finditer(line.replace("\\\n", " ") + "\n"):
        if token["end"]:
            yield from _unwrapped(words, tuple(reads), tuple(writes), depth)
            words, reads, writes, redirect = [], [], [], ""
        elif token["redirect"]:
            redirect = token[0]
        elif not token[0].startswith("#"):
            (writes if ">" in redirect else reads if redirect else words).append(_unquoted(token[0]))
            redirect = ""
            if "$(" in token[0] and depth < _MAX_DEPTH:
                live = compiled(f"(?s){_QUOTED}").sub(lambda part: part[0] if part[0][0] == '"' else "", token[0])
                for inner in compiled(_SUBSTITUTION).findall(live):
                    yield from commands_in(inner, depth + 1)


def _unquoted(word: str) -> str:
    return compiled(f"(?s){_QUOTED}").sub(lambda part: part[0][1:] if part[0][0] == "\\" else part[0][1:-1], word)


def _unwrapped(words: list[str], reads: tuple[str, ...], writes: tuple[str, ...], depth: int) -> Iterator[ShellCommand]:
    """The command, and any that it runs in turn, as `sudo` and `bash -c` do."""
    at = next((index for index, word in enumerate(words) if not compiled(_ASSIGNMENT).match(word)), len(words))
    program, rest = posixpath.basename(words[at]) if words[at:] else "", words[at + 1 :]
    if program in _WRAPPERS and depth < _MAX_DEPTH:
        yield ShellCommand(program, tuple(rest))
        while rest and (rest[0].startswith("-") or rest[0][:1].isdigit()):
            rest = rest[2 if rest[0] in _WRAPPER_FLAGS_WITH_A_VALUE else 1 :]
        yield from _unwrapped(rest, reads, writes, depth + 1)
    elif program or reads or writes:
        yield (command := ShellCommand(program, tuple(rest), reads, writes))
        if program in _SHELLS and "-c" in command.flags and command.operands and depth < _MAX_DEPTH:
            yield from commands_in(command.operands[0], depth + 1)
        elif program == "find" and "-exec" in rest and depth < _MAX_DEPTH:
            yield from _unwrapped(rest[rest.index("-exec") + 1 :], (), (), depth + 1)

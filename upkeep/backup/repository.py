"""Our bare git repository. It has no working tree, so no filter, ignore file or line-end rule can alter a byte."""

import hashlib
import io
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from relay.agents.openclaw.program import sanitized_line
from relay.base import Text, UserError
from upkeep.spool import Spool

EXACT = "refs/heads/exact"
"""Every byte as it was. Never pushed."""
PUSHED = "refs/heads/sayonce"
"""The same without credentials. It shares no commit that holds one."""
FETCHED = "refs/heads/fetched"

_TIMEOUT_SECONDS = 600
_BYTES_PER_READ = 1 << 20
_NEEDED_TO_PUSH = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH")
_ISOLATION = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "LC_ALL": "C",
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsync": "committed",
    "gc.autoDetach": "false",
    # Left to itself, git takes as much memory as the repository is large.
    "core.packedGitWindowSize": "1m",
    "core.packedGitLimit": "8m",
    "core.deltaBaseCacheLimit": "8m",
    "pack.deltaCacheSize": "8m",
}
_NOISE_PREFIXES = ("hint:", "To ")
_FILE_ROW = re.compile(rb"(?<![^\0])100(.).. blob (.{40})\t([^\0]+)")


class File(NamedTuple):
    content: bytes
    executable: bool = False

    @property
    def entry(self) -> "TreeEntry":
        blob = b"blob %d\0%b" % (len(self.content), self.content)
        return TreeEntry(hashlib.sha1(blob, usedforsecurity=False).hexdigest(), self.executable)


class TreeEntry(NamedTuple):
    blob: str
    executable: bool


class PendingCommit:
    """The contents of a commit that is being put together. They wait on disk, in the form that git takes them in."""

    def __init__(self, folder: Path) -> None:
        self.spool = Spool(folder)

    def add(self, file: File) -> TreeEntry:
        self.spool.add(b"blob\ndata %d\n%b\n" % (len(file.content), file.content))
        return file.entry

    def close(self) -> None:
        self.spool.close()


class Repository:
    """Runs git on the backup repository, isolated from the user's git settings."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "sayonce.git"

    def exists(self) -> bool:
        """False too for what a killed `git init` leaves."""
        return all((self.path / part).exists() for part in ("HEAD", "refs", "objects"))

    def create(self) -> None:
        if not self.exists():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._git("init", "--bare", "--template=", "--object-format=sha1", "--initial-branch=exact")

    def tip(self, branch: str) -> str:
        """Empty while there is no such branch."""
        if not self.exists():
            return ""
        return self._git("for-each-ref", "--format=%(objectname)", branch).decode().strip()

    def point(self, branch: str, commit: str) -> None:
        self._git("update-ref", *((branch, commit) if commit else ("-d", branch)))

    def history(self, commit: str) -> list[tuple[str, int]]:
        """Each commit with its time, newest first."""
        lines = self._git("rev-list", "--timestamp", commit).decode().splitlines()
        return [(name, int(seconds)) for seconds, name in map(str.split, lines)]

    def last_change(self, commit: str, folder: str) -> str:
        """The latest commit, up to this one, that changed anything in the folder."""
        return self._git("rev-list", "-1", commit, "--", f":(literal){folder}").decode().strip()

    def listing(self, commit: str) -> dict[str, TreeEntry]:
        rows = _FILE_ROW.finditer(self._git("ls-tree", "-rz", commit)) if commit else ()
        return {os.fsdecode(row[3]): TreeEntry(row[2].decode(), row[1] == b"7") for row in rows}

    def changed(self, old: str, new: str) -> list[str]:
        return os.fsdecode(self._git("diff-tree", "-r", "-z", "--name-only", old, new)).split("\0")[:-1]

    def read(self, entries: Mapping[str, TreeEntry]) -> dict[str, File]:
        return dict(self._read(entries)) if entries else {}

    def read_each(self, entries: Mapping[str, TreeEntry]) -> Iterator[tuple[str, File]]:
        """In order, with only about a megabyte in memory at a time."""
        sizes = self._git("cat-file", "--batch-check=%(objectsize)", stdin=_blob_list(entries)) if entries else b""
        batch, size = dict[str, TreeEntry](), 0
        for (name, entry), line in zip(entries.items(), io.BytesIO(sizes), strict=True):
            batch[name] = entry
            if (size := size + self._size_in(line, name)) >= _BYTES_PER_READ:
                yield from self._read(batch)
                batch, size = {}, 0
        yield from self.read(batch).items()

    def _read(self, entries: Mapping[str, TreeEntry]) -> Iterator[tuple[str, File]]:
        answer = io.BytesIO(self._git("cat-file", "--batch", stdin=_blob_list(entries)))
        for name, entry in entries.items():
            yield name, File(answer.read(self._size_in(answer.readline(), name) + 1)[:-1], entry.executable)

    def _size_in(self, line: bytes, name: str) -> int:
        if not (size := line.split()[-1]).isdigit():
            raise _failed(f"{name} is missing from {self.path}")
        return int(size)

    def commit(
        self,
        branch: str,
        parent: str,
        pending: PendingCommit,
        files: Mapping[str, TreeEntry],
        dropped: Iterable[str],
        at: datetime,
    ) -> str:
        """The branch moves only once everything is on disk, and git has found each file's hash among the contents."""
        header = f"commit {branch}\ncommitter sayonce <> {int(at.timestamp())} +0000\ndata 7\nBackup\n"
        header += f"from {parent}\n" if parent else ""
        removals = (b"D %b\n" % _quoted(name) for name in dropped)
        changes = (
            b"M %b %b %b\n" % (b"755" if executable else b"644", blob.encode(), _quoted(name))
            for name, (blob, executable) in files.items()
        )
        stream = pending.spool.finish(chain([header.encode()], removals, changes, [b"done\n"]))
        try:
            self._git("fast-import", "--quiet", "--done", stdin=stream)
        finally:
            for report in self.path.glob("fast_import_crash_*"):
                report.unlink()
        return self.tip(branch)

    def compact(self) -> None:
        self._git("gc", "--auto", "--quiet")

    def push(self, remote: str) -> None:
        self._git("push", "--quiet", "backup", f"{PUSHED}:{PUSHED}", remote=remote)

    def fetch(self, remote: str) -> str:
        self._git(
            "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "backup", f"+{PUSHED}:{FETCHED}", remote=remote
        )
        return self.tip(FETCHED)

    def _git(self, *arguments: str, stdin: bytes | IO[bytes] = b"", remote: str = "") -> bytes:
        if (program := shutil.which("git")) is None:
            raise UserError(Text("the `git` program is not on PATH; install it", "PATH 中找不到 `git` 程序；请先安装"))
        source, given = (subprocess.PIPE, stdin) if isinstance(stdin, bytes) else (stdin, None)
        # In a session of its own there is no terminal for ssh to prompt on.
        with subprocess.Popen(
            [program, f"--git-dir={self.path}", *arguments],
            env=_environ(remote),
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                output, error_output = process.communicate(given, _TIMEOUT_SECONDS)
            except (subprocess.TimeoutExpired, KeyboardInterrupt) as error:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGTERM)
                if isinstance(error, KeyboardInterrupt):
                    raise
                raise _failed(f"no answer in {_TIMEOUT_SECONDS} s") from None
        if process.returncode:
            lines = error_output.decode(errors="replace").split("\n")
            message = " ".join(line for line in lines if not line.startswith(_NOISE_PREFIXES))
            raise _failed((message.replace(remote, "REMOTE") if remote else message) or f"exit {process.returncode}")
        return output


def _environ(remote: str) -> dict[str, str]:
    """The remote may hold a token, so it is in no file and not among our arguments."""
    environ = {name: value for name, value in os.environ.items() if name in _NEEDED_TO_PUSH or name[:4] != "GIT_"}
    settings = _SETTINGS | ({"remote.backup.url": remote} if remote else {})
    for at, (key, value) in enumerate(settings.items()):
        environ |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return environ | _ISOLATION | {"GIT_CONFIG_COUNT": str(len(settings))}


def _blob_list(entries: Mapping[str, TreeEntry]) -> bytes:
    return "".join(f"{entry.blob}\n" for entry in entries.values()).encode()


def _quoted(name: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(name))


def _failed(message: str) -> UserError:
    line = sanitized_line(message).rstrip(".")
    return UserError(Text(f"`git` failed: {line}", f"`git` 运行失败：{line}"))

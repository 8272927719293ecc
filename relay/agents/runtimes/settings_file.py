"""A runtime's own settings file, in JSON or YAML, and our hooks in it. Every other byte stays as it is."""

import json
import shlex
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any

from relay.agents.hook_format import HookFormat
from relay.base import Text, UserError
from relay.base.nested import dig, dig_list, dig_str, dig_table
from relay.files import safe_write
from relay.files.errors import FileChanged

_MODULE = "sayonce.hook"


def hook_command(runtime_name: str, home: Path) -> str:
    """-E and -P keep a project's own modules out. Some runtimes take any exit code but 0 and 1 for a block."""
    # One spelling, however we were started: Codex and Hermes ask anew about a command that has changed.
    usual = Path(sys.executable).with_name("python3")
    python = str(usual) if usual.exists() and usual.samefile(sys.executable) else sys.executable
    return f"{shlex.join([python, '-EP', '-m', _MODULE, runtime_name, str(home)])} || true"


def settings_in(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or broken."""
    with suppress(UserError, OSError):
        return SettingsFile(path).settings
    return {}


def switched_off(key: str, file: Path) -> Text:
    return Text(f"`{key}` in {file} switches ours off; change it", f"{file} 里的 `{key}` 把它关掉了；请修改")


class SettingsFile:
    """The file as it was read. `text` has the edits that `save` will write."""

    def __init__(self, path: Path) -> None:
        from relay.files import json_edit, yaml_edit  # Slow to import, and every command loads this module.

        self._editor = yaml_edit if path.suffix == ".yaml" else json_edit
        self.path = path.resolve()  # It is often a link into a dotfiles folder.
        self._is_ours = False
        self.moves_theirs = False
        """Whether a hook of the user's came after one that was removed."""
        self._content = safe_write.read_file(self.path).content
        with self._explained():
            self.text = self.original = (self._content or b"").decode()
            self._editor.parse(self.text)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._editor.parse(self.text))

    def commands(self, hooks: HookFormat) -> list[str]:
        """Our command for each event, or an empty one where there is none."""
        lists = (dig_list(self.settings, "hooks", event) for event in hooks.events.values())
        return [next((command for entry in entries for command in _ours_in(entry)), "") for entries in lists]

    def add_hooks(self, hooks: HookFormat, command: str) -> list[str]:
        """Returns the dotted keys that had to be made for them. The empty one is the file."""
        made = [""] if self._content is None else []
        for outdated in filter(None, self.commands(hooks)):  # In place if we can, so that no other hook moves.
            old, new = (json.dumps(one, ensure_ascii=False) for one in (outdated, command))
            self.text = self.text.replace(old, new)
        for event, present in zip(hooks.events.values(), self.commands(hooks), strict=True):
            if present != command:
                settings = self.settings
                made += ["hooks"] * ("hooks" not in settings)
                made += [f"hooks.{event}"] * (event not in dig_table(settings, "hooks"))
                self.remove_ours("hooks", event)
                self._append(("hooks", event), hooks.entry(command))
        return made

    def spelling_lost(self, hooks: HookFormat, made_keys: Collection[str]) -> tuple[str, str] | None:
        """The lines that removing our hooks again would leave, and the original's, if they differ."""
        trial = copy(self)
        trial.remove_hooks(hooks, made_keys)
        left, original = trial.text.splitlines(keepends=True), self.original.splitlines(keepends=True)
        for end in (0, -1):
            while left and original and left[end] == original[end]:
                del left[end], original[end]
        return ("".join(left), "".join(original)) if left else None

    def remove_hooks(
        self, hooks: HookFormat, made_keys: Collection[str], spelling: tuple[str, str] | None = None
    ) -> None:
        for event in hooks.events.values():
            self.remove_ours("hooks", event)
        for keys in sorted((key.split(".") for key in made_keys if key), key=len, reverse=True):
            if dig(self.settings, *keys) in ([], {}):
                with self._explained():
                    self.text = self._editor.remove(self.text, keys)
        if "" in made_keys and not self.settings:
            self.text, self._is_ours = "", True
        elif spelling and f"\n{self.text}".count(f"\n{spelling[0]}") == 1:
            restored = f"\n{self.text}".replace(f"\n{spelling[0]}", f"\n{spelling[1]}")[1:]
            with suppress(ValueError):  # The lines have become part of something else.
                self._editor.parse(restored)
                self.text = restored

    def save(self) -> None:
        if self.text != self.original:
            try:
                safe_write.replace_file(self.path, self._content, self.text.encode())
            except FileChanged:
                raise UserError(
                    Text(f"{self.path} has just changed. Run this again.", f"{self.path} 刚刚被改动，请重新运行。")
                ) from None
            if self._is_ours:
                safe_write.remove_if_empty(self.path, with_folder=False)

    def remove_ours(self, *keys: str) -> None:
        """From the list under these keys."""
        for index, entry in reversed(list(enumerate(dig_list(self.settings, *keys)))):
            if any(_ours_in(entry)):
                with self._explained():
                    self.text = self._editor.remove(self.text, keys, index)
                self.moves_theirs |= index < len(dig_list(self.settings, *keys))
                # A runtime's own menu can put one of the user's hooks into our entry.
                if theirs := [hook for hook in dig_list(entry, "hooks") if not any(_ours_in(hook))]:
                    self._append(keys, entry | {"hooks": theirs})

    def _append(self, keys: tuple[str, ...], entry: object) -> None:
        with self._explained():
            self.text = self._editor.append(self.text, keys, entry)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            why = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            raise UserError(
                Text(
                    f"{self.path} cannot be edited safely ({why}), and is unchanged. Correct it and run this again.",
                    f"无法安全地修改 {self.path}（{why}），它保持原样。请改正后重新运行。",
                )
            ) from None


def _ours_in(entry: object) -> Iterator[str]:
    commands = (dig_str(hook, "command") for hook in (entry, *dig_list(entry, "hooks")))
    return (command for command in commands if f" -m {_MODULE} " in command)

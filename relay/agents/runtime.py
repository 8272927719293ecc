"""What sayonce needs to know of a program that runs agents: where its instructions live, and whether they load."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from relay.agents.hook_format import HookFormat
from relay.base import Text
from relay.files.signature import Signature

# Each kind of file goes by OpenClaw's name for it, in the database too. `Runtime.files` gives the real name.
AGENTS_FILE = "AGENTS.md"
"""The one that every run loads."""
MEMORY_FILE = "MEMORY.md"
SOUL_FILE = "SOUL.md"
OVERRIDE_FILE = "AGENTS.override.md"
"""It is loaded in place of AGENTS.md, if it has any text."""
MORE_RULES = "sayonce/rules.md"
MORE_PRIVATE_RULES = "sayonce/private-rules.md"
OVERFLOW_FILES = (MORE_RULES, MORE_PRIVATE_RULES)


@dataclass(frozen=True)
class Runtime:
    """How one program reads its agent's standing instructions."""

    files: ClassVar[Mapping[str, str]]
    """By kind, the path within the agent's folder."""
    writes_own_template: ClassVar[bool] = False
    """Its first run makes its instruction file, unless one is there. So we never make it."""
    imports_mentions: ClassVar[bool] = False
    """It replaces `@name` in its instructions with the file of that name."""

    @property
    def loaded_files(self) -> list[str]:
        return [file for file in self.files if file not in OVERFLOW_FILES]

    def pointer_to(self, file: str) -> str:
        """How a block names an overflow file."""
        return self.files[file]

    def rejects(self, texts: Sequence[str]) -> Sequence[bool]:
        """For each text, whether a file that held it would be dropped. Raises UserError if that cannot be told."""
        return [False] * len(texts)


@dataclass(frozen=True)
class ConnectedRuntime(Runtime):
    """A program that is one agent, with one folder of settings for all its projects. `sayonce connect` adds it."""

    name: ClassVar[str]
    title: ClassVar[str]
    command: ClassVar[str]
    prompt_limit: ClassVar[int] = 0
    """How many characters of its file it loads whole; 0 for all."""
    memory_folders: ClassVar[tuple[str, ...]] = ()
    """Backed up with the Markdown files beside them. The rest of its folder holds credentials and transcripts."""
    hooks: ClassVar[HookFormat | None] = None

    folder: Path
    program: Path | None = None
    in_briefing: bool = False
    agent_id: str = ""
    """What it was called when it was connected."""
    installation: Signature = ()
    """Changes when the program is updated, which makes its files due for another look."""

    @classmethod
    def find_folder(cls) -> Path:
        """Where the program would look now, by this process's environment."""
        raise NotImplementedError

    @classmethod
    def find_program(cls) -> Path | None:
        found = shutil.which(cls.command)
        return Path(found).absolute() if found else None

    @classmethod
    def is_installed(cls) -> bool:
        return bool(cls.find_program()) or cls.find_folder().is_dir()

    def pointer_to(self, file: str) -> str:
        return str(self.folder / self.files[file])  # It works in any folder but its own.

    def why_not_loaded(self) -> Iterator[Text]:
        """What keeps its instruction file out of the prompt, each with its fix."""
        yield from ()

    def format_moved(self, folder: Path) -> Text:
        commands = f"`sayonce disconnect {self.name}`", f"`sayonce connect {self.name}`"
        return Text(
            f"it now reads {folder}, and not {self.folder}; run {commands[0]}, then {commands[1]}",
            f"它现在读取的是 {folder}，不是 {self.folder}；请先运行 {commands[0]}，再运行 {commands[1]}",
        )

    def why_hooks_are_skipped(self, command: str) -> Iterator[Text]:
        """What keeps hooks that are in its settings from running, each with its fix."""
        yield from ()

    def forget_approvals(self) -> None:
        """Removes any mention of our hook command that the program has stored by itself."""


def folder_from(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable, "").strip() or default).expanduser().absolute()

"""Claude Code. It loads every file in its `rules` folder, so ours is one of our own."""

import json
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from relay.agents.hook_format import HookFormat
from relay.agents.runtime import AGENTS_FILE, MORE_RULES, ConnectedRuntime, folder_from
from relay.agents.runtimes.settings_file import settings_in, switched_off
from relay.base import Text
from relay.base.nested import dig_list


class ClaudeCode(ConnectedRuntime):
    name, title, command = "claude-code", "Claude Code", "claude"
    files = {AGENTS_FILE: "rules/sayonce.md", MORE_RULES: MORE_RULES}
    imports_mentions = True
    memory_folders = ("rules",)
    hooks = HookFormat()

    @classmethod
    def find_folder(cls) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")

    def why_not_loaded(self) -> Iterator[Text]:
        ours, file = str(self.folder / self.files[AGENTS_FILE]), self.folder / "settings.json"
        if any(fnmatch(ours, str(pattern)) for pattern in dig_list(settings_in(file), "claudeMdExcludes")):
            yield switched_off("claudeMdExcludes", file)

    def why_hooks_are_skipped(self, command: str) -> Iterator[Text]:
        if settings_in(file := self.folder / "settings.json").get("disableAllHooks"):
            yield switched_off("disableAllHooks", file)
        try:
            json.loads(file.read_bytes())
        except ValueError:
            yield Text(
                f"it ignores all of {file}, which is not plain JSON; remove any comment or trailing comma",
                f"{file} 不是标准的 JSON，它会忽略整个文件；请删掉注释和多余的逗号",
            )

"""nanobot. It has no command hooks, so it gets the rules and is not watched."""

from collections.abc import Iterator
from pathlib import Path

from relay.agents.runtime import AGENTS_FILE, MORE_RULES, ConnectedRuntime
from relay.agents.runtimes.settings_file import settings_in
from relay.base import Text
from relay.base.nested import dig_str


class Nanobot(ConnectedRuntime):
    name = title = command = "nanobot"
    files = {AGENTS_FILE: AGENTS_FILE, MORE_RULES: MORE_RULES}
    writes_own_template = True
    memory_folders = ("memory",)

    @classmethod
    def find_folder(cls) -> Path:
        home = Path.home() / ".nanobot"
        written = dig_str(settings_in(home / "config.json"), "agents", "defaults", "workspace")
        return Path(written).expanduser().absolute() if written else home / "workspace"

    def why_not_loaded(self) -> Iterator[Text]:
        if (folder := self.find_folder()) != self.folder:
            yield self.format_moved(folder)

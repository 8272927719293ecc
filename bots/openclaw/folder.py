"""The folder that we share with the plugin: its secret, our relay.json, and the spool."""

import json
import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bots.openclaw.inbound import PluginMessage, message_from
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import secret_path
from relay.chat.message import Message
from relay.files.own_files import write_atomically

log = logging.getLogger(__name__)


class PluginFolder:
    def __init__(self, openclaw: OpenClaw) -> None:
        self._secret = secret_path(openclaw)
        self._relay_info = self._secret.with_name("relay.json")
        self._spool = self._secret.with_name("spool")

    def secret(self) -> str:
        """Empty while the plugin is not installed."""
        try:
            return self._secret.read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            return ""

    def write_relay_info(self, info: Mapping[str, object]) -> None:
        """Writes what the plugin must know of us, even while we are not running."""
        content = json.dumps(info).encode()
        with suppress(FileNotFoundError):
            if self._relay_info.read_bytes() == content:
                return
        write_atomically(self._relay_info, content)

    def spooled(self, command_names: Collection[str]) -> Iterator[tuple[Path, Message | None]]:
        """The messages that the plugin saved while it could not reach us, oldest first."""
        for file in sorted(self._spool.glob("*.json")):
            content = file.read_bytes()
            try:
                message = message_from(PluginMessage.model_validate_json(content), command_names)
            except Exception as error:  # It would fail again, and block all behind it.
                log.warning("%s could not be read (%s), and was set aside", file, type(error).__name__)
                file.replace(file.with_suffix(".damaged"))
            else:
                yield file, message

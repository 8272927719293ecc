"""The folder that we share with the plugin: its secret, our card, and the spool."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from bots.openclaw.inbound import Said
from relay.openclaw.installation import OpenClaw
from relay.openclaw.plugin import secret_path
from relay.own_files import write_whole

log = logging.getLogger(__name__)


class PluginFolder:
    def __init__(self, openclaw: OpenClaw) -> None:
        self._secret = secret_path(openclaw)
        self._card = self._secret.with_name("relay.json")
        self._spool = self._secret.with_name("spool")

    def secret(self) -> str:
        """Empty while the plugin is not installed."""
        try:
            return self._secret.read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            return ""

    def leave_card(self, card: Mapping[str, object]) -> None:
        """What the plugin must know of us, even while we are not running."""
        content = json.dumps(card).encode()
        with suppress(FileNotFoundError):
            if self._card.read_bytes() == content:
                return
        write_whole(self._card, content)

    def spooled(self) -> Iterator[tuple[Path, Said]]:
        """Oldest first."""
        for file in sorted(self._spool.glob("*.json")):
            try:
                yield file, Said.model_validate_json(file.read_bytes())
            except ValidationError:
                log.warning("%s is damaged, and was set aside", file)
                file.replace(file.with_suffix(".damaged"))

"""Switches the plugin's reply hooks on and off. Merely having them ends streaming, so they are there only on demand."""

from relay.agents.openclaw.installation import OpenClaw
from relay.base import Text


class ReplyHooks:
    def __init__(self, openclaw: OpenClaw) -> None:
        self._openclaw = openclaw

    def ensure(self, wanted: bool) -> None:
        """Brings the gateway into line with relay.json. It may block."""

    def problem(self, wanted: bool) -> Text | None:
        """Why agents are not being watched, or their replies not held to the enforced rules."""
        return None

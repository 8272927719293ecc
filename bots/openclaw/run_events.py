"""What the plugin reports of an agent's run."""

import re
from typing import Any, Literal
from uuid import uuid4

from pydantic import Field
from sqlalchemy import Connection

from bots.openclaw.window import Window
from knowledge.compliance.run import RunKind
from relay.base.options import Options
from relay.messaging.owners import Owners

_CRON_JOB = re.compile(r"agent:[^:]+:cron:([^:]+)")
_GROUP_SESSION = re.compile(r":(?:group|channel|room):")


class RunEvent(Window):
    """What every report of the plugin's says of its run."""

    agent_id: str
    run_id: str = Field(default_factory=lambda: uuid4().hex)
    trigger: str = ""
    provenance: str = ""
    """Where the prompt came from. Another session's message is a `user` trigger too."""
    asked: str = ""
    before: str = ""

    @property
    def is_private_conversation(self) -> bool:
        return self.trigger == "user" and self.provenance in ("", "external_user") and self.private

    def is_owners_own(self, db: Connection, options: Options) -> bool:
        return self.is_private_conversation and (
            self.vouched or self.sender in Owners(db, options).as_openclaw_senders()
        )

    @property
    def cron_job(self) -> str:
        """The job's id, if the session is a cron job's."""
        return found[1] if (found := _CRON_JOB.match(self.session_key)) else ""

    @property
    def run_kind(self) -> RunKind:
        if self.trigger == "cron" or self.cron_job:
            return RunKind.CRON
        if self.trigger == "heartbeat":
            return RunKind.HEARTBEAT
        if ":subagent:" in self.session_key:
            return RunKind.SUBAGENT
        if _GROUP_SESSION.search(self.session_key):
            return RunKind.GROUP
        return RunKind.PRIVATE if self.private else RunKind.OTHER


class OutputEvent(RunEvent):
    """A reply, a tool call, or a message on its way out."""

    kind: Literal["reply", "tool", "delivery"]
    text: str = ""
    call_id: str = ""
    tool: str = ""
    arguments: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies it
    drafts: tuple[str, ...] = ()
    sent: str | None = None
    blocked: bool = False
    approval: str = ""
    delivered_channel: str = ""
    delivered_to: str = ""
    patient: bool = False
    """The plugin is prepared to wait for a model."""

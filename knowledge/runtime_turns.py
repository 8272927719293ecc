"""The record of what connected runtimes did: for each answered prompt, its project and how the reply began."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from relay.base import shortened
from relay.base.redaction import masked
from relay.context import Context
from relay.store.database import put
from relay.store.tables.runtimes import runtime_turns

_KEPT_FOR = timedelta(days=8)
_MAX_REPLY_CHARS = 300


@dataclass(frozen=True)
class RuntimeTurn:
    project: str
    tool_calls: int
    reply: str


def record_runtime_turn(context: Context, agent: str, turn_id: str, project: str, tool_calls: int, reply: str) -> None:
    now, opening = context.now(), shortened(_first_paragraph(masked(reply)), _MAX_REPLY_CHARS)
    row = {"host": context.options.host, "id": turn_id, "agent": agent, "at": now, "tool_calls": tool_calls}
    with context.database.write() as db:
        db.execute(runtime_turns.delete().where(runtime_turns.c.at < now - _KEPT_FOR))
        put(db, runtime_turns, [row | {"project": project, "reply": opening}])


def runtime_turns_of(db: Connection, host: str, agent: str, start: datetime, end: datetime) -> list[RuntimeTurn]:
    """Oldest first."""
    at = runtime_turns.c.at
    rows = db.execute(select(runtime_turns).filter_by(host=host, agent=agent).where(at >= start, at < end).order_by(at))
    return [RuntimeTurn(row.project, row.tool_calls, row.reply) for row in rows]


def forget_runtime_turns(db: Connection, host: str, agent: str) -> None:
    db.execute(runtime_turns.delete().filter_by(host=host, agent=agent))


def _first_paragraph(reply: str) -> str:
    """Without Markdown's marks, and past any heading."""
    paragraphs = (re.sub(r"(?m)^#.*|[*`]", "", one).strip() for one in reply.partition("```")[0].split("\n\n"))
    return next(filter(None, paragraphs), "")

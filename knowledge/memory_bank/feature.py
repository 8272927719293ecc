"""Registers Memory Bank with the bus: the mirror's tasks, and its part of the status."""

from sqlalchemy import Connection

from knowledge.memory_bank.client import Client
from knowledge.memory_bank.mirror import Mirror
from knowledge.memory_bank.state import load_state
from knowledge.memory_bank.transport import NO_EXTRA, has_google_auth
from relay.base import Text, counted
from relay.base.options import VertexOptions
from relay.bus.feature import Feature
from relay.bus.status import Finding, marked
from relay.context import Context
from relay.rules.book import RuleBook

_BEHIND = Text(
    "Not up to date yet. `sayonce serve` or `sayonce sync` sends the rest, as fast as Google's quota allows.",
    "还不是最新。`sayonce serve` 或 `sayonce sync` 会在 Google 配额允许的范围内继续同步。",
)


class MemoryBank:
    """The client and the mirror of one process."""

    def __init__(self, context: Context, options: VertexOptions) -> None:
        self._context = context
        self.client = Client(options)
        self.mirror = Mirror(context, self.client)
        self.feature = Feature(model_tasks=[self.mirror.start_if_due], findings=[self._finding])

    def close(self) -> None:
        self.mirror.close()

    def _finding(self, db: Connection) -> Finding:
        state, options = load_state(self._context.options.home), self._context.options
        problem = state.problem if has_google_auth() else NO_EXTRA
        seen = state.read_back if state.read_back and state.read_back.place == self.client.place else None
        is_current = bool(seen and not problem and seen.revision == RuleBook(db).history.revision())
        if seen and is_current:
            at = f"{seen.at.astimezone(options.timezone):%Y-%m-%d %H:%M}"
            line = Text(
                f"{counted(seen.rules, 'rule')} mirrored, as of {at}.", f"截至 {at}，已同步 {seen.rules} 条规则。"
            )
        else:
            line = problem or _BEHIND
        data = {
            "up_to_date": is_current,
            "rules": seen and seen.rules,
            "checked_at": seen and seen.at.isoformat(),
            "problem": problem and problem[options.language],
        }
        lines = [marked(Text.verbatim("Memory Bank").then(Text(": ", "：")).then(line), well=is_current)]
        return Finding("vertex", data, lines, is_current, private=True)

"""A connected runtime's day, as one line of the briefing."""

from collections import Counter

from sqlalchemy import Connection

from briefing.day_summary import CitedSentence, DaySummary
from briefing.report import AgentDay, ReportPeriod
from knowledge.notes.model import DayNotes, DayStatus
from knowledge.runtime_turns import runtime_turns_of
from relay.agents.team import Agent
from relay.base import Text, counted, listed, shortened

_MAX_PROJECTS = 3
_MAX_QUOTE_CHARS = 120


def runtime_day(db: Connection, agent: Agent, label: str, span: ReportPeriod, *, shares: bool) -> AgentDay | None:
    """None for an idle day, which is no news. A group gets the counts, and the owner the largest task's result too."""
    if not (turns := runtime_turns_of(db, agent.host, agent.id, span.start, span.end)):
        return None
    projects = [name for name, _ in Counter(turn.project for turn in turns if turn.project).most_common()]
    where, calls = listed(projects, _MAX_PROJECTS), sum(turn.tool_calls for turn in turns)
    counts = Text(
        f"{counted(len(turns), 'request')}{f' in {where.en}' if projects else ''}, {counted(calls, 'tool call')}.",
        f"{f'在 {where.zh} ' if projects else ''}处理了 {len(turns)} 个请求，调用工具 {calls} 次。",
    )
    reply = max(reversed(turns), key=lambda turn: turn.tool_calls).reply
    quote = shortened(reply, _MAX_QUOTE_CHARS)
    with_result = counts.then(Text(f' The largest: "{quote}"', f"最大的一项：「{quote}」")) if quote else counts
    shared, private = (DaySummary((CitedSentence(words, (), " ".join(projects)),)) for words in (counts, with_result))
    return AgentDay(label, "", DayNotes(DayStatus.worked), (), shares, shared, private)

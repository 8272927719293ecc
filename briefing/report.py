"""The facts of one day, before anything is shortened for a chat."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from briefing.notes.model import Day
from briefing.notes.reader import read_day
from relay.parts import Relay
from relay.privacy import Audience
from relay.rules.book import RuleBook
from relay.rules.rule import Rule
from relay.text import Text


@dataclass(frozen=True)
class AgentDay:
    id: str
    name: str
    notes: Day


@dataclass(frozen=True)
class Report:
    day: date
    agents: tuple[AgentDay, ...]
    corrections: tuple[Rule, ...]
    problems: tuple[Text, ...]

    def as_json(self) -> dict[str, Any]:
        agents = [
            {
                "id": agent.id,
                "name": agent.name,
                "standing": agent.notes.standing,
                "items": [{"kind": item.kind, "text": item.text, "source": item.source} for item in agent.notes.items],
            }
            for agent in self.agents
        ]
        corrections = [{"id": rule.id, "text": rule.text, "count": rule.count} for rule in self.corrections]
        return {"date": self.day.isoformat(), "agents": agents, "corrections": corrections}


def build_report(relay: Relay, day: date) -> Report:
    agents = tuple(AgentDay(agent.id, agent.name, read_day(agent.workspace, day)) for agent in relay.team.refresh())
    return Report(day, agents, _corrections(relay, day), relay.team.problems)


def _corrections(relay: Relay, day: date) -> tuple[Rule, ...]:
    """The rules given that day which still stand."""
    start, end = (datetime.combine(day + timedelta(days), time(), relay.options.timezone) for days in (0, 1))
    with relay.database.read() as db:
        book = RuleBook(db)
        changes = book.history.between(start, end)
        numbers = sorted({rule.number for change in changes if change.kind == "remember" for rule in change.rules})
        rules = filter(None, map(book.get, numbers))
        return tuple(rule for rule in rules if rule.active and Audience.SHARED.may_see(rule))

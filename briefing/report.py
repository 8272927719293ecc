"""The facts of one day, before anything is shortened for a chat."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from briefing.compliance import DayOfChecks
from briefing.day_summary import CitedSentence, DaySummary
from knowledge.notes.model import DayNotes, DayStatus, NoteItem
from knowledge.run_history import RunHistory
from relay.agents.openclaw.runs import JobRun
from relay.agents.team import agent_id_of
from relay.base import Language, Text, listed
from relay.base.privacy import Audience
from relay.rules.proposals import Proposal
from relay.rules.rule import Rule

FINDING = "finding"
QUIET = "quiet"
BLOCKER = "blocker"
MAX_ACTION_ITEMS = 8
MAX_PROPOSALS = 3
_SUNDAY = 6
_MAX_JOBS_NAMED = 5


@dataclass(frozen=True)
class ReportPeriod:
    start: datetime
    end: datetime
    week_start: datetime | None
    """For a Sunday, whose briefing sums up the week."""


def span_of(day: date, zone: tzinfo) -> ReportPeriod:
    week_start, start, end = (datetime.combine(day + timedelta(n), time(), zone) for n in (-6, 0, 1))
    return ReportPeriod(start, end, week_start if day.weekday() == _SUNDAY else None)


@dataclass(frozen=True)
class AgentDay:
    id: str
    name: str
    notes: DayNotes
    runs: tuple[JobRun, ...] = ()
    shares: bool = True
    """Whether its notes may be shown in groups, by the settings of its own host."""
    summary: DaySummary | None = None
    """Made from what a group may see."""
    private_summary: DaySummary | None = None
    """Made from its conversations too."""
    awaits_model: bool = False
    """It has a model, which has not summed up this day."""

    @property
    def outcome(self) -> tuple[CitedSentence, ...] | None:
        """What came of the day, if a model has said."""
        told = (one.outcome for one in (self.private_summary, self.summary) if one and one.outcome is not None)
        return next(told, None)

    @property
    def has_reported(self) -> bool:
        """A model can find work in notes where the reader without one finds none."""
        return self.notes.standing is not DayStatus.no_notes or bool(self.summary and self.summary.outcome)


@dataclass(frozen=True)
class ActionItem:
    """Something that the owner has to act on."""

    kind: str
    agents: tuple[str, ...]
    """Empty for a fault of sayonce itself."""
    subject: str
    """With kind and agents, identifies the item from day to day."""
    words: Text
    weight: float
    item: NoteItem | None = None
    """The note's item that it repeats."""
    private: bool = False
    number: int = 0
    whole: str = ""
    """The full text that `words` was cut from."""
    version: str = ""
    """Changes when the same matter is worth raising again."""
    sources: tuple[str, ...] = ()
    """The lines of notes that it rests on."""
    for_groups: bool = False
    """It stands in for private items, so the owner does not get it."""
    jobs: tuple[tuple[str, str], ...] = ()
    """The agent and name of each job that one event hit. Apart from `words`, as a chat may see only some of them."""

    @property
    def full_words(self) -> Text:
        names = listed((name for _, name in self.jobs), _MAX_JOBS_NAMED)
        return Text(": ", "：").join([self.words, names]) if self.jobs else self.words

    @property
    def key(self) -> str:
        """Identifies it for as long as it is unchanged."""
        return f"{self.digest}/{hashlib.sha256(self.version.encode()).hexdigest()[:8]}"

    @property
    def id(self) -> str:
        return f"N{self.number}"

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.kind}/{','.join(self.agents)}/{self.subject}".encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Correction:
    rule: Rule
    is_new: bool
    repeats: int
    newly_pinned: bool


@dataclass(frozen=True)
class Report:
    """Everything that one day's briefing can say."""

    day: date
    agents: tuple[AgentDay, ...]
    history: RunHistory
    """The day's runs, or the week's in a report with `week`."""
    action_items: tuple[ActionItem, ...]
    """Most urgent first, without the snoozed ones."""
    snoozed: tuple[ActionItem, ...]
    proposals: tuple[Proposal, ...]
    corrections: tuple[Correction, ...]
    week: tuple[Correction, ...] | None
    """For a Sunday, which is read on Monday: the corrections of the week that it ends."""
    private_runs: frozenset[str]
    """The ids of the runs, and of the missed jobs, whose name or cause repeats something private."""
    gaps: tuple[Text, ...] = ()
    """Remarks on what is missing because a host is off."""
    hidden_proposals: int = 0
    """How many that were heard in a private chat this audience may not see."""
    told_before: frozenset[str] = frozenset()
    """The action items' keys and the proposals' ids that a recent briefing gave unchanged."""
    checks: DayOfChecks = field(default_factory=DayOfChecks)

    def seen_by(self, audience: Audience, only: Collection[str] | None = None) -> "Report":
        """Without what this audience may not see, and about the chosen agents alone, if any were chosen."""

        def concerns(agent_ids: tuple[str, ...]) -> bool:
            return not agent_ids or bool(chosen(agent_ids))

        def chosen(agent_ids: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(one for one in agent_ids if only is None or agent_id_of(one) in only)

        def relevant(corrections: tuple[Correction, ...]) -> tuple[Correction, ...]:
            return tuple(one for one in corrections if concerns(one.rule.scope))

        def narrowed(action: ActionItem) -> ActionItem:
            jobs = tuple(job for job in action.jobs if concerns(job[:1]))
            return replace(action, agents=chosen(action.agents), jobs=jobs)

        hidden = frozenset() if audience is Audience.OWNER else self.private_runs

        def visible(agent: AgentDay) -> AgentDay:
            runs = tuple(
                replace(run, job="[private]", cause="[private]") if run.id in hidden else run for run in agent.runs
            )
            items = tuple(filter(audience.may_see, agent.notes.items))
            private_summary = agent.private_summary if audience is Audience.OWNER else None
            return replace(agent, notes=replace(agent.notes, items=items), runs=runs, private_summary=private_summary)

        actions = (action for action in self.action_items if audience.may_see(action) and concerns(action.agents))
        actions = (action for action in actions if not (action.for_groups and audience is Audience.OWNER))
        new = (one for one in self.proposals if one.id not in self.told_before)
        heard_in_private = (one for one in new if one.details.shared_once_approved and concerns(one.scope))
        return replace(
            self,
            hidden_proposals=self.hidden_proposals + sum(not audience.may_see(one) for one in heard_in_private),
            agents=tuple(visible(agent) for agent in self.agents if concerns((agent.id,))),
            history=self.history.of_agents(lambda agent_id: concerns((agent_id,))).without_names(hidden),
            action_items=tuple(map(narrowed, actions)),
            proposals=tuple(one for one in self.proposals if audience.may_see(one) and concerns(one.scope)),
            corrections=relevant(self.corrections),
            week=self.week and relevant(self.week),
            checks=self.checks.seen_by(audience, lambda agent_id: concerns((agent_id,))),
        )

    def as_json(self, language: Language) -> dict[str, Any]:
        return {
            "date": self.day.isoformat(),
            "needs": [
                {
                    "id": one.id,
                    "kind": one.kind,
                    "agents": one.agents,
                    "text": one.full_words[language],
                    "sources": one.sources,
                    "new": one.key not in self.told_before,
                }
                for one in self.action_items
            ],
            "agents": [_agent_json(agent, language) for agent in self.agents],
            "run_history_missing": self.history.missing and self.history.missing[language],
            **self.history.as_json(self.day, language),
            "hosts_missing": [gap[language] for gap in self.gaps],
            "proposals": [{"id": one.id, "text": one.text} for one in self.proposals],
            "corrections": [
                {
                    "id": one.rule.id,
                    "text": one.rule.text,
                    "count": one.rule.count,
                    "new": one.is_new,
                    "pinned": one.rule.pinned,
                }
                for one in self.corrections
            ],
            **self.checks.as_json(),
        }


def _agent_json(agent: AgentDay, language: Language) -> dict[str, Any]:
    return {
        "id": agent.id,
        "name": agent.name,
        "standing": agent.notes.standing,
        "summary": [{"text": one.words[language], "sources": one.sources} for one in agent.outcome or ()],
        "items": [{"kind": item.kind, "text": item.text, "source": item.source} for item in agent.notes.items],
        "conversations": agent.notes.conversations,
        "skipped": [why[language] for why in agent.notes.skipped],
        "runs": [
            {
                "job": run.job,
                "started": run.started.isoformat(timespec="seconds"),
                "seconds": run.seconds,
                "outcome": run.outcome,
                "cause": run.cause,
                "delivery_failed": run.delivery_failed,
            }
            for run in agent.runs
        ],
    }

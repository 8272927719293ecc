"""Sums up each agent's day twice: without its private lines for groups, and with them for the owner."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

from briefing.day_summary import DaySummary, Need
from briefing.options import BriefingOptions
from briefing.report import AgentDay
from briefing.run_lines import format_jobs
from briefing.summary.prompt import RUNS, DayToRead, summarise
from briefing.summary.store import Summaries
from knowledge.notes.files import NoteFolder
from knowledge.notes.lines import DayLine, day_lines, fitted, without_private
from relay.agents.team import Agent
from relay.base import shortened
from relay.base.model import LONG_BATCH_BYTES, Model
from relay.base.privacy import Audience
from relay.context import Context
from relay.rules.private import PrivateTexts
from relay.sync.watched import workspaces_of

_PARALLEL_CALLS = 3  # As many as OpenClaw lends at once.
_MAX_RAISED_BEFORE = 12
_MAX_RUN_LINES = 20
_MAX_HEADINGS_BEFORE = 40
_MAX_HEADING_CHARS = 80


class Summariser:
    """Adds summaries to one day's agents. It starts no call after `model_seconds`, so 0 uses only stored ones."""

    def __init__(self, context: Context, options: BriefingOptions, day: date, model_seconds: float) -> None:
        self._context = context
        self._day = day
        self._deadline = time.monotonic() + model_seconds
        wanted = (context.options.language, *(target.language for target in options.targets))
        self._languages = tuple(dict.fromkeys(filter(None, wanted)))
        self._sharers = {one.id: group for group in workspaces_of(context.team.agents).values() for one in group}
        with context.database.read() as db:
            self._private = PrivateTexts(db)

    def summarised(self, days: Mapping[Agent, AgentDay]) -> list[AgentDay]:
        with ThreadPoolExecutor(_PARALLEL_CALLS, "summary") as pool:
            return list(pool.map(self._summarised, days, days.values()))

    def _summarised(self, agent: Agent, its_day: AgentDay) -> AgentDay:
        if not self._model_for(agent):
            return its_day
        folder = NoteFolder(agent.workspace, self._context.options.timezone)
        lines = without_private(day_lines(folder, self._day, with_chats=True), self._private)
        jobs = (DayLine(f"Scheduled job {job.en}", RUNS) for job in format_jobs(its_day.runs))
        runs = without_private(jobs, self._private)[:_MAX_RUN_LINES]
        shared = None
        own = [line for line in lines if not line.private]
        if has_notes := not all(line.text.startswith("# ") for line in own):
            redacted = cache(Audience.SHARED.redacted)
            shared = self._summary(agent, [_for_a_group(line, redacted) for line in (*runs, *own)], private=False)
        its_day = replace(its_day, summary=shared, awaits_model=has_notes and shared is None)
        has_talked = its_day.notes.conversations or any(item.private for item in its_day.notes.items)
        if its_day.awaits_model or not (has_talked and len(own) < len(lines)):
            return its_day
        private = self._summary(agent, [*runs, *lines], shared.needs if shared else (), private=True)
        return replace(its_day, private_summary=private, awaits_model=private is None)

    def _model_for(self, agent: Agent) -> Model:
        """The notes in a shared workspace may be by any of its agents."""
        return self._context.model.for_agents(one.id for one in self._sharers.get(agent.id, [agent]))

    def _summary(
        self, agent: Agent, lines: Sequence[DayLine], raised_today: Sequence[Need] = (), *, private: bool
    ) -> DaySummary | None:
        context, lines = self._context, fitted(lines, LONG_BATCH_BYTES)
        read = repr([self._languages, [(line.source, line.text) for line in lines], [*raised_today]])
        digest = hashlib.sha256(read.encode(errors="replace")).hexdigest()
        with context.database.read() as db:
            stored = Summaries(db, agent, private).get(self._day, digest)
            if stored or time.monotonic() >= self._deadline:
                return stored
            # The day's own too: its notes may have grown since the owner dismissed an item.
            recent = Summaries(db, agent, private).until(self._day)
            earlier = Summaries(db, agent, private).until(self._day - timedelta(1))
        raised = dict[str, Need]()
        for need in (*raised_today, *(need for one in recent for need in one.needs)):
            if not self._private.are_repeated_in(need.sentence.whole):
                raised.setdefault(need.subject, need)
        told = [
            one for last in earlier[:1] for one in last.outcome or () if not self._private.are_repeated_in(one.whole)
        ]
        needs = list(raised.values())[:_MAX_RAISED_BEFORE]
        source = DayToRead(self._day, (agent.id, agent.name), lines, told, needs, self._headings_before(agent))
        if summary := summarise(self._model_for(agent).unhurried(), self._languages, source):
            with context.database.write() as db:
                Summaries(db, agent, private).put(self._day, digest, summary)
        return summary

    def _headings_before(self, agent: Agent) -> list[str]:
        """The last of the day before, as a group may see them. A flush before compaction retells that day's work."""
        folder = NoteFolder(agent.workspace, self._context.options.timezone)
        lines = without_private(day_lines(folder, self._day - timedelta(1)), self._private)
        headings = dict.fromkeys(heading for line in lines if not line.private for heading in line.headings)
        last = list(headings)[-_MAX_HEADINGS_BEFORE:]
        return [shortened(Audience.SHARED.redacted(heading), _MAX_HEADING_CHARS) for heading in last]


def _for_a_group(line: DayLine, redacted: Callable[[str], str]) -> DayLine:
    """Masked before the model reads it, since it could reword a phone number past recognising."""
    headings, parents = tuple(map(redacted, line.headings)), tuple(map(redacted, line.parents))
    return replace(line, text=redacted(line.text), headings=headings, parents=parents)

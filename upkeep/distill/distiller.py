"""Distils one agent's days into its entries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from sqlalchemy import Connection

from knowledge.notes.lines import DayLine
from relay.agents.team import Agent
from relay.base import Text, format_cause
from relay.base.model import LONG_BATCH_BYTES, ModelUnavailable, NoUsableAnswer, in_batches
from relay.rules.matcher import RuleMatcher
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.archive import write_archive
from upkeep.distill.backlog import Backlog
from upkeep.distill.candidate import DistillCandidate
from upkeep.distill.known import known_to, own_memory
from upkeep.distill.merger import EntryMerger
from upkeep.distill.notes import TrustUnknown, read_notes
from upkeep.distill.offers import hold
from upkeep.distill.with_model import ModelInput, ask_model
from upkeep.distill.without_model import explicit_decisions
from upkeep.job_context import Deadline, JobContext

_MAX_DAYS_MADE_UP = 7
_NO_TRUST = Text(
    "waiting for OpenClaw's gateway to say which notes it trusts; `sayonce doctor` shows the fix",
    "在等 OpenClaw 网关告知哪些笔记可信；`sayonce doctor` 会给出解决办法",
)


class Distiller:
    """One agent's part of a run. Each answer is committed by itself, so the next run goes on where this one stops."""

    def __init__(
        self, job: JobContext, agent: Agent, sharers: Sequence[Agent], rules: Sequence[RuleMatcher], deadline: Deadline
    ) -> None:
        self._job, self._context = job, job.context
        self._agent, self._sharers, self._rules, self._deadline = agent, sharers, rules, deadline
        self._model = job.model.for_agents(one.id for one in sharers)
        self._memory = list[DayLine]()
        self.counts = Counter[str]()
        self.unsaved = list[DistillCandidate]()
        """What a dry run would have held for proposing."""

    def run(self) -> None:
        with self._merging() as (db, merger):
            backlog = Backlog(db, self._agent)
            backlog.enter(self._job.days, self._context.now())
            owed = [day for day in backlog.days() if day not in self._job.days][:_MAX_DAYS_MADE_UP]
            merger.archive_outdated()
        self._memory = own_memory(self._agent)
        days = sorted({*owed, *self._job.days})
        for done, day in enumerate(days):
            try:
                self._distill(day)
            except TrustUnknown:
                self._wait(1, _NO_TRUST)
            except NoUsableAnswer as error:
                self._note_failure(day, error)
            except ModelUnavailable as error:
                self._wait(len(days) - done, Text(f"waiting for the model: {error}", f"在等模型：{error}"))
                break

    def _distill(self, day: date) -> None:
        self._deadline.check()
        notes = read_notes(self._context, self._agent, self._sharers, day)
        for remark in notes.skipped:
            self._job.progress(format_cause([self._agent.id], remark))
        found = list[DistillCandidate]()
        # Never in one request: an untrusted line could dictate an entry, and have it cite a trusted one.
        for lines, trusted in ((notes.trusted, True), (notes.untrusted, False)):
            if self._model:
                for batch in in_batches(lines, lambda line: line.shown, max_bytes=LONG_BATCH_BYTES):
                    self._ask(day, batch, trusted=trusted)
            else:
                found += explicit_decisions(lines, day, self._memory, trusted=trusted)
        with self._merging(found) as (db, _):
            Backlog(db, self._agent).finish(day)

    def _ask(self, day: date, lines: Sequence[DayLine], *, trusted: bool) -> None:
        with self._context.database.read() as db:
            unread = Backlog(db, self._agent).unread(day, lines, trusted=trusted)
        if not unread or self._job.dry_run:
            self.counts["unasked"] += bool(unread)
            return
        self._deadline.check()
        known = known_to(self._context, self._sharers, self._memory, lines)
        found, dropped = ask_model(
            self._model, ModelInput(self._agent, self._context.team.agents, day, lines, trusted, known)
        )
        # Lines that were asked about before are only context, so an answer must cite a new one.
        with self._merging([one for one in found if not unread.isdisjoint(one.evidence)]) as (db, _):
            Backlog(db, self._agent).mark_read(day, lines, trusted=trusted)
        self.counts["dropped"] += dropped

    def _note_failure(self, day: date, error: NoUsableAnswer) -> None:
        with self._context.database.write() as db:
            is_given_up = Backlog(db, self._agent).count_failure(day)
        cause = Text(
            f"no usable answer from the model for {day} ({error})", f"模型对 {day} 没有给出可用的回答（{error}）"
        )
        if is_given_up:
            command = f"`sayonce run distill --date {day}`"
            self._job.fail(
                self._agent.id, cause.then(Text(f"; to try again, run {command}", f"；重试请运行 {command}"))
            )
        else:
            self._wait(1, cause)

    def _wait(self, days: int, cause: Text) -> None:
        """A short outage is not worth the owner's attention."""
        self.counts["waiting"] += days
        with self._context.database.read() as db:
            is_overdue = Backlog(db, self._agent).is_overdue(self._context.now())
        if not is_overdue:
            self._job.progress(format_cause([self._agent.id], cause))
        elif (self._agent.id, cause) not in self._job.failures:
            self._job.fail(self._agent.id, cause)

    @contextmanager
    def _merging(self, candidates: Sequence[DistillCandidate] = ()) -> Iterator[tuple[Connection, EntryMerger]]:
        """A transaction that merges the candidates, and at the end of which whatever no longer fits is archived."""
        context, sharers, now = self._context, self._sharers, self._context.local_now()
        self._deadline.check()
        with context.database.write() as db:
            db.exec_driver_sql("SAVEPOINT merging")
            merger = EntryMerger(db, now, sharers, self._rules, [line.text for line in self._memory])
            hold(db, self._agent, to_propose := merger.merge(self._agent, candidates), now)
            yield db, merger
            entries = DistilledEntries(db)
            fitting = len(entries.shown(sharers, context.options.budgets))
            merger.archive(entries.of(sharers, EntryState.KEPT)[fitting:], "archived")
            if self._job.dry_run:
                db.exec_driver_sql("ROLLBACK TO SAVEPOINT merging")
                self.unsaved += to_propose
            else:
                write_archive(merger.archived, db, context.options)
        self.counts += merger.counts

"""The distill job. It changes entries in the database; MEMORY.md follows by the same sync as the rules."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from sqlalchemy import Connection, select

from relay.agents.team import Agent
from relay.base import Text, format_cause, listed
from relay.base.model import Model, in_batches
from relay.messaging.offers import offer
from relay.rules.matcher import RuleMatcher
from relay.rules.proposals import Proposal, ProposalSource
from relay.store.database import put
from relay.store.tables.rules import rule_versions
from relay.store.tables.workspaces import distilled_lines
from relay.sync.deliveries import DeliveryState, load_deliveries
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from relay.sync.plan import MEMORY_FILE
from relay.sync.watched import workspaces_of
from upkeep.distill.archive import write_archive
from upkeep.distill.errors import failures_by_agent, log_failures
from upkeep.distill.facts import MAX_BATCH_LINES, lasting_facts
from upkeep.distill.merger import EntryMerger, Tally
from upkeep.distill.notes import NoteLine, read_lines
from upkeep.job_context import Deadline, JobContext

_COUNT_LABELS = {
    "added": Text("{} added", "新增 {} 条"),
    "finished": Text("{} finished", "完成 {} 条"),
    "overruled": Text("{} replaced by rules and archived", "{} 条已由规则取代并归档"),
    "archived": Text("{} archived", "归档 {} 条"),
    "proposed": Text("{} proposed", "{} 条待确认"),
    "passed_over": Text("{} more unverified and left out", "另有 {} 条未经核实，未提出"),
    "errors": Text("{} logged in ERRORS.md", "{} 条记入 ERRORS.md"),
    "dropped": Text("{} of the model's answers dropped", "丢弃模型的 {} 条回答"),
    "unanswered": Text("no usable answer from the model for {} of the lines", "模型对 {} 行没有给出可用的回答"),
    "pending": Text("{} MEMORY.md pending", "{} 个 MEMORY.md 待写入"),
}
_PROPOSAL_QUESTIONS = {
    ProposalSource.UNVERIFIED: Text(
        "These notes may repeat a web page or a stranger. Put them in their own agent's memory? None becomes a rule.",
        "这些笔记可能来自网页或陌生人。要写入各自 Agent 的记忆吗？它们不会成为规则。",
    ),
    ProposalSource.NOTES: Text(
        "Agents' notes say this of the whole team. Save it for every agent?",
        "Agent 的笔记里有针对整个团队的要求。要记为所有 Agent 的规则吗？",
    ),
}


def run(job: JobContext) -> Text:
    distillation = _Distillation(job)
    job.each_agent(distillation.distill)
    total = sum((tally.counts for tally in distillation.tallies.values()), Counter[str]())
    if not job.dry_run:
        _offer_proposals(job, [proposal for tally in distillation.tallies.values() for proposal in tally.proposals])
        total["pending"] = _sync_memory(job, distillation.sharers)
    return _format_counts(total)


class _Distillation:
    """One run of the job, with each agent's counts and proposals."""

    def __init__(self, job: JobContext) -> None:
        self._job = job
        self._context = context = job.context
        groups = workspaces_of(context.team.refresh()).values()
        self.sharers = {agent: group for group in groups for agent in group}
        self.tallies = {agent: Tally() for agent in self.sharers}
        with context.database.read() as db:
            wordings: dict[str, list[str]] = defaultdict(list)
            for scope, text in db.execute(select(rule_versions.c.scope, rule_versions.c.text).distinct()):
                wordings[scope].append(text)
        self._rules = {scope: RuleMatcher(texts) for scope, texts in wordings.items()}
        self._failures, missing = failures_by_agent(job) if context.options.learnings else ({}, None)
        if missing:  # The briefing raises this itself.
            job.progress(format_cause(["ERRORS.md"], missing))

    def distill(self, agent: Agent, deadline: Deadline) -> None:
        job, counts, days = self._job, self.tallies[agent].counts, dict[date, list[NoteLine]]()
        for day in job.days:
            deadline.check()
            days[day], skipped = read_lines(self._context, agent, day, with_workspace=agent == self.sharers[agent][0])
            for remark in skipped:
                job.progress(Text.verbatim(f"{agent.id}: ").then(remark))
        with self._merging(agent, deadline) as (db, merger):
            overruled = merger.archive_overruled()
            if not job.dry_run:
                write_archive(overruled, db, self._context.options)
            for day, lines in days.items():
                merger.merge(agent, day, lines)
        try:
            counts["errors"] += log_failures(agent, self._failures.get(agent.id, ()), dry_run=job.dry_run)
        finally:
            model = job.model.for_agents(one.id for one in self.sharers[agent])
            for day, lines in days.items() if model and not job.dry_run else ():
                self._find_facts(model, agent, day, lines, deadline)
        job.progress(format_cause([agent.id], _format_counts(counts)))

    def _find_facts(self, model: Model, agent: Agent, day: date, lines: Sequence[NoteLine], deadline: Deadline) -> None:
        """Each piece is committed by itself, so a run that is out of time leaves the rest to the next."""
        by_digest = {_line_digest(agent, day, line): line for line in lines if not line.topic}
        with self._context.database.read() as db:
            asked = set(db.scalars(select(distilled_lines.c.digest).where(distilled_lines.c.digest.in_(by_digest))))
        fresh, counts = [digest for digest in by_digest if digest not in asked], self.tallies[agent].counts
        for piece in in_batches(fresh, lambda digest: by_digest[digest].text, MAX_BATCH_LINES):
            deadline.check()
            if (answer := lasting_facts(model, agent.id, [by_digest[digest] for digest in piece])) is None:
                counts["unanswered"] += len(piece)
                continue
            facts, dropped = answer
            counts["dropped"] += dropped
            with self._merging(agent, deadline) as (db, merger):
                merger.merge(agent, day, facts)
                put(db, distilled_lines, [{"digest": digest} for digest in piece])

    @contextmanager
    def _merging(self, agent: Agent, deadline: Deadline) -> Iterator[tuple[Connection, EntryMerger]]:
        """A transaction with a merger, at the end of which whatever no longer fits is archived."""
        context, sharers, tally = self._context, self.sharers[agent], Tally()
        scopes = [scope for scope in self._rules if not scope or any(f",{one.id}," in scope for one in sharers)]
        deadline.check()
        with context.database.write() as db:
            db.exec_driver_sql("SAVEPOINT merging")
            yield db, EntryMerger(db, context.now(), sharers, [self._rules[scope] for scope in scopes], tally)
            entries = DistilledEntries(db)
            surplus = entries.of(sharers, EntryState.KEPT)[len(entries.shown(sharers, context.options.budgets)) :]
            for entry in surplus:
                entries.move(entry, EntryState.ARCHIVED)
            if self._job.dry_run:
                db.exec_driver_sql("ROLLBACK TO SAVEPOINT merging")
            else:
                write_archive(surplus, db, context.options)
        self.tallies[agent].counts.update(tally.counts, archived=len(surplus))
        self.tallies[agent].proposals += tally.proposals


def _line_digest(agent: Agent, day: date, line: NoteLine) -> str:
    return hashlib.sha256(f"{agent.host} {agent.id} {day} {line.trusted} {line.text}".encode()).hexdigest()[:20]


def _offer_proposals(job: JobContext, proposals: Sequence[Proposal]) -> None:
    notifier = job.context.notifier
    for source, question in _PROPOSAL_QUESTIONS.items():
        if made := sorted((one.once_approved for one in proposals if one.source is source), key=lambda one: one.number):
            places = listed(dict.fromkeys(proposal.where.rpartition(":")[0] for proposal in made))
            with job.context.database.write() as db:
                notifier.tell_owners(
                    db, f"distilled:{made[0].id}", offer(notifier, question.with_notes([places]), made)
                )


def _sync_memory(job: JobContext, sharers: dict[Agent, list[Agent]]) -> int:
    """Syncs MEMORY.md, and returns how many files are pending. Those catch up by themselves."""
    job.context.sync.run()
    pending = 0
    with job.context.database.read() as db:
        deliveries = load_deliveries(db)
        for agent, group in sharers.items():
            delivery = deliveries.get((agent.host, agent.id, MEMORY_FILE))
            if not (delivery and delivery.remark and DistilledEntries(db).latest(group, EntryState.KEPT, 1)):
                continue
            if delivery.state is DeliveryState.FAILED:
                job.fail(agent.id, delivery.remark)
            else:
                job.progress(format_cause([agent.id], delivery.remark))
                pending += 1
    return pending


def _format_counts(counts: Counter[str]) -> Text:
    found = [(words, counts[key]) for key, words in _COUNT_LABELS.items() if counts[key]]
    parts = [Text(words.en.format(count), words.zh.format(count)) for words, count in found]
    return Text(", ", "，").join(parts) if parts else Text("nothing new", "没有新内容")

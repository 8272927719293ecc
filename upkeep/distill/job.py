"""Distillation. It changes entries in the database; MEMORY.md follows by the same sync as the rules."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from sqlalchemy import Connection, select

from relay.agents.team import Agent
from relay.base.model import in_pieces
from relay.base.text import Text, format_cause, listed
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
from upkeep.distill.archive import write_months_of
from upkeep.distill.errors import failures_by_agent, log_failures
from upkeep.distill.facts import LINES_AT_ONCE, lasting_facts
from upkeep.distill.merger import EntryMerger, Tally
from upkeep.distill.notes import NoteLine, lines_of
from upkeep.job_context import Deadline, JobContext

_COUNTED = {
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
_ASKING = {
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
    night = _Distillation(job)
    job.each_agent(night.work)
    total = sum((tally.counts for tally in night.tallies.values()), Counter[str]())
    if not job.dry_run:
        _ask(job, [proposal for tally in night.tallies.values() for proposal in tally.proposals])
        total["pending"] = _deliver(job, night.sharers)
    return _told(total)


class _Distillation:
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

    def work(self, agent: Agent, deadline: Deadline) -> None:
        job, counts, days = self._job, self.tallies[agent].counts, dict[date, list[NoteLine]]()
        for day in job.days:
            deadline.check()
            days[day], skipped = lines_of(self._context, agent, day, with_workspace=agent == self.sharers[agent][0])
            for remark in skipped:
                job.progress(Text.verbatim(f"{agent.id}: ").then(remark))
        with self._filing(agent, deadline) as (db, clerk):
            overruled = clerk.drop_rules()
            if not job.dry_run:
                write_months_of(overruled, db, self._context.options)
            for day, lines in days.items():
                clerk.file(agent, day, lines)
        try:
            counts["errors"] += log_failures(agent, self._failures.get(agent.id, ()), dry_run=job.dry_run)
        finally:
            for day, lines in days.items() if job.model and not job.dry_run else ():
                self._find_facts(agent, day, lines, deadline)
        job.progress(format_cause([agent.id], _told(counts)))

    def _find_facts(self, agent: Agent, day: date, lines: Sequence[NoteLine], deadline: Deadline) -> None:
        """Each piece is committed by itself, so a run that is out of time leaves the rest to the next."""
        marks = {_mark(agent, day, line): line for line in lines if not line.topic}
        with self._context.database.read() as db:
            asked = set(db.scalars(select(distilled_lines.c.digest).where(distilled_lines.c.digest.in_(marks))))
        fresh, counts = [mark for mark in marks if mark not in asked], self.tallies[agent].counts
        for piece in in_pieces(fresh, lambda mark: marks[mark].text, LINES_AT_ONCE):
            deadline.check()
            if (answer := lasting_facts(self._job.model, agent.id, [marks[mark] for mark in piece])) is None:
                counts["unanswered"] += len(piece)
                continue
            facts, dropped = answer
            counts["dropped"] += dropped
            with self._filing(agent, deadline) as (db, clerk):
                clerk.file(agent, day, facts)
                put(db, distilled_lines, [{"digest": mark} for mark in piece])

    @contextmanager
    def _filing(self, agent: Agent, deadline: Deadline) -> Iterator[tuple[Connection, EntryMerger]]:
        """One transaction, at the end of which whatever no longer fits is archived."""
        context, sharers, tally = self._context, self.sharers[agent], Tally()
        scopes = [scope for scope in self._rules if not scope or any(f",{one.id}," in scope for one in sharers)]
        deadline.check()
        with context.database.write() as db:
            db.exec_driver_sql("SAVEPOINT filing")
            yield db, EntryMerger(db, context.now(), sharers, [self._rules[scope] for scope in scopes], tally)
            entries = DistilledEntries(db)
            surplus = entries.of(sharers, EntryState.KEPT)[len(entries.shown(sharers, context.options.budgets)) :]
            for entry in surplus:
                entries.move(entry, EntryState.ARCHIVED)
            if self._job.dry_run:
                db.exec_driver_sql("ROLLBACK TO SAVEPOINT filing")
            else:
                write_months_of(surplus, db, context.options)
        self.tallies[agent].counts.update(tally.counts, archived=len(surplus))
        self.tallies[agent].proposals += tally.proposals


def _mark(agent: Agent, day: date, line: NoteLine) -> str:
    return hashlib.sha256(f"{agent.host} {agent.id} {day} {line.trusted} {line.text}".encode()).hexdigest()[:20]


def _ask(job: JobContext, proposals: Sequence[Proposal]) -> None:
    notifier = job.context.notifier
    for source, opening in _ASKING.items():
        if made := sorted((one.once_approved for one in proposals if one.source is source), key=lambda one: one.number):
            places = listed(dict.fromkeys(proposal.where.rpartition(":")[0] for proposal in made))
            with job.context.database.write() as db:
                notifier.tell_owners(db, f"distilled:{made[0].id}", offer(notifier, opening.noting([places]), made))


def _deliver(job: JobContext, sharers: dict[Agent, list[Agent]]) -> int:
    """How many files must wait. They catch up by themselves."""
    job.context.sync.run()
    pending = 0
    with job.context.database.read() as db:
        read_back = load_deliveries(db)
        for agent, group in sharers.items():
            delivery = read_back.get((agent.host, agent.id, MEMORY_FILE))
            if not (delivery and delivery.remark and DistilledEntries(db).latest(group, EntryState.KEPT, 1)):
                continue
            if delivery.state is DeliveryState.FAILED:
                job.fail(agent.id, delivery.remark)
            else:
                job.progress(format_cause([agent.id], delivery.remark))
                pending += 1
    return pending


def _told(counts: Counter[str]) -> Text:
    told = [(words, counts[key]) for key, words in _COUNTED.items() if counts[key]]
    en, zh = (words.en.format(n) for words, n in told), (words.zh.format(n) for words, n in told)
    return Text(", ".join(en) or "nothing new", "，".join(zh) or "没有新内容")

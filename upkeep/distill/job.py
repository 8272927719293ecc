"""The distill job. It changes entries in the database; MEMORY.md follows by the same sync as the rules."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import select

from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent
from relay.base import Text, format_cause
from relay.rules.matcher import RuleMatcher
from relay.store.tables.rules import rule_versions
from relay.sync.deliveries import DeliveryState, load_deliveries
from relay.sync.distilled.entry import EntryState
from relay.sync.distilled.store import DistilledEntries
from relay.sync.watched import workspaces_of
from upkeep.distill.candidate import DistillCandidate
from upkeep.distill.distiller import Distiller
from upkeep.distill.errors import failures_by_agent, log_failures
from upkeep.distill.merger import EntryMerger
from upkeep.distill.offers import hold, offer_held
from upkeep.job_context import Deadline, JobContext

_COUNT_LABELS = {
    "added": Text("{} added", "新增 {} 条"),
    "replaced": Text("{} outdated and archived", "{} 条已过时并归档"),
    "overruled": Text("{} replaced by rules and archived", "{} 条已由规则取代并归档"),
    "archived": Text("{} archived", "归档 {} 条"),
    "proposed": Text("{} proposed", "{} 条待确认"),
    "held": Text("{} to be proposed another day", "{} 条留待改天提出"),
    "errors": Text("{} logged in ERRORS.md", "{} 条记入 ERRORS.md"),
    "dropped": Text("{} of the model's answers dropped", "丢弃模型的 {} 条回答"),
    "unasked": Text("{} to ask the model about", "{} 份笔记将交给模型"),
    "waiting": Text("{} of the agents' days put off", "{} 份每日笔记留待下次"),
    "pending": Text("{} MEMORY.md pending", "{} 个 MEMORY.md 待写入"),
}


def run(job: JobContext) -> Text:
    distillation = _Distillation(job)
    job.each_agent(distillation.distill)
    total = sum((one.counts for one in list(distillation.distillers.values())), Counter(distillation.propose()))
    if not job.dry_run:
        total["pending"] = _sync_memory(job, distillation.sharers)
    return _format_counts(total)


class _Distillation:
    """One run of the job."""

    def __init__(self, job: JobContext) -> None:
        self._job = job
        self._context = context = job.context
        groups = workspaces_of(context.team.refresh()).values()
        self.sharers = {agent: group for group in groups for agent in group}
        self.distillers = dict[Agent, Distiller]()
        with context.database.read() as db:
            wordings: dict[str, list[str]] = defaultdict(list)
            for scope, text in db.execute(select(rule_versions.c.scope, rule_versions.c.text).distinct()):
                wordings[scope].append(text)
        self._rules = {scope: RuleMatcher(texts) for scope, texts in wordings.items()}
        self._failures, missing = failures_by_agent(job) if context.options.learnings else ({}, None)
        if missing:  # The briefing raises this itself.
            job.progress(format_cause(["ERRORS.md"], missing))

    def distill(self, agent: Agent, deadline: Deadline) -> None:
        job, sharers = self._job, self.sharers[agent]
        distiller = self.distillers[agent] = Distiller(job, agent, sharers, self._rules_of(sharers), deadline)
        try:
            distiller.counts["errors"] = log_failures(agent, self._failures.get(agent.id, ()), dry_run=job.dry_run)
        finally:
            distiller.run()
        job.progress(format_cause([agent.id], _format_counts(distiller.counts)))

    def propose(self) -> dict[str, int]:
        """After all the agents, so that the day's few proposals are the best of the team's."""
        now = self._context.local_now()

        def is_new(agent: Agent, candidate: DistillCandidate) -> bool:
            sharers = self.sharers[agent]
            return EntryMerger(db, now, sharers, self._rules_of(sharers), ()).is_new(candidate)

        with self._context.database.write() as db:
            db.exec_driver_sql("SAVEPOINT proposing")
            for agent, distiller in list(self.distillers.items()):
                hold(db, agent, distiller.unsaved, now)
            counts = offer_held(self._context, db, {agent.id: agent for agent in self.sharers}, is_new)
            if self._job.dry_run:
                db.exec_driver_sql("ROLLBACK TO SAVEPOINT proposing")
        return counts

    def _rules_of(self, sharers: Sequence[Agent]) -> list[RuleMatcher]:
        """Every wording that their rules have had."""
        ids = [f",{agent.id}," for agent in sharers]
        return [rules for scope, rules in self._rules.items() if not scope or any(one in scope for one in ids)]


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

"""The journal job."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from relay.agents.openclaw.conversations import Utterance, conversation_in, history_since, sessions_since
from relay.agents.openclaw.program import Program
from relay.agents.team import Agent
from relay.base import Text, UserError, counted
from relay.base.redaction import masked
from relay.files.errors import FileChanged
from relay.messaging.owners import Owners
from relay.nlp.asides import is_confided
from relay.rules.private import PrivateTexts
from relay.sync.watched import workspaces_of
from upkeep.job_context import Deadline, JobContext
from upkeep.journal.batches import batches
from upkeep.journal.extraction import extract
from upkeep.journal.page import NO_WORK, lines_for, page, unverified_remark
from upkeep.journal.state import ConversationState, JournalState
from upkeep.journal.unfinished import UnfinishedDays
from upkeep.journal.writer import JournalWriter

_OPENCLAW_RETENTION = timedelta(days=7)
_WRITING_TIME_RATIO = 0.1
_MAX_ATTEMPTS = 3
_CALLS_PER_AGENT_DAY = 2
_MAX_WRITTEN_SHOWN = 40
_MAX_DAYS_MADE_UP = 2

_Turns = dict[str, list[Utterance]]
"""By session key."""


@dataclass(frozen=True)
class _CallGroup:
    """Conversations that may share a model call. An unverified one could otherwise steer a trusted one's entries."""

    day: date
    agent: str
    is_verified: bool


def run(job: JobContext) -> Text:
    context = job.context
    team = [agent for agent in context.team.refresh() if agent.in_openclaw]
    if not team:
        return Text("no OpenClaw agents", "没有 OpenClaw Agent")
    counts = _write_with_unfinished_days(job, team)
    written, unverified, dropped = counts["written"], counts["unverified"], counts["dropped"]
    summary = Text(f"{counted(written, 'journal')} written", f"写了 {written} 份日志")
    if job.dry_run:
        summary = Text(f"{counted(written, 'journal')} to write", f"将写 {written} 份日志")
    remarks = {
        Text(f"{counted(unverified, 'conversation')} unverified", f"{unverified} 段对话未经核实"): unverified,
        Text(f"{dropped} of the model's entries dropped", f"丢弃了模型写的 {dropped} 条"): dropped,
        Text("no model, so nothing that was said is in them", "没有配置模型，不含对话内容"): not job.model,
    }
    return summary.with_notes([remark for remark, applies in remarks.items() if applies])


def _write_with_unfinished_days(job: JobContext, team: Sequence[Agent]) -> Counter[str]:
    since = (job.context.local_now() - _OPENCLAW_RETENTION).date() + timedelta(1)
    unfinished = UnfinishedDays(job.context.options.home / "journals", since)
    made_up = [day for day in unfinished.days if day not in job.days][:_MAX_DAYS_MADE_UP]
    job, failed = replace(job, days=tuple(sorted([*made_up, *job.days]))), True
    try:
        counts = job.each_agent(_JournalBuilder(job, team).write_journals).values()
        failed = bool(job.failures)
    finally:
        if not job.dry_run:
            unfinished.record(job.days, failed=failed)
    return sum(counts, Counter[str]())


class _JournalBuilder:
    """One run of the job: fetches the sessions and job runs once, then writes each agent's journals."""

    def __init__(self, job: JobContext, team: Sequence[Agent]) -> None:
        self._job, self._context = job, job.context
        self._sharing = {agents[0]: {agent.id for agent in agents} for agents in workspaces_of(team).values()}
        self._program = Program(self._context.openclaw)
        with self._context.database.read() as db:
            self._owners = Owners(db, self._context.options).as_openclaw_senders()
            self._private = PrivateTexts(db, self._context.now())
        self._start = job.span()[0]
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(sessions_since, self._program, self._start)
            self._history = job.run_history()
        self._sessions = listing.result()
        if self._history.missing:
            job.fail("", self._history.missing)

    def write_journals(self, agent: Agent, deadline: Deadline) -> Counter[str]:
        """Agents that share a workspace share a journal, which is written for the first of them."""
        counts = Counter[str]()
        if agent not in self._sharing:
            return counts
        folder = self._context.options.home / "journals" / agent.id
        started = (day for day in self._job.days if self._job.span(day)[0] <= self._context.now())
        states = {day: JournalState(folder, day) for day in started}
        errors: list[Text] = []
        for group, turns, calls in _with_calls(self._read_conversations(agent, states, deadline, errors)):
            try:
                self._extract(group, turns, calls, states[group.day], _reserve_writing_time(deadline), counts)
            except UserError as error:
                errors.append(error.text)
        for day, state in states.items():
            deadline.check()
            self._write_day(agent, folder, day, state, counts, is_complete=not (errors or self._history.missing))
        for cause in dict.fromkeys(errors):
            self._job.fail(agent.id, cause)
        return counts

    def _read_conversations(
        self, agent: Agent, states: dict[date, JournalState], deadline: Deadline, errors: list[Text]
    ) -> dict[_CallGroup, _Turns]:
        """Notes each conversation in its day's state, and returns those that a model is to read."""
        found = defaultdict[_CallGroup, _Turns](dict)
        sessions = [one for one in self._sessions if one.agent in self._sharing[agent]]
        models = {one: self._job.model.for_agents([one]) for one in self._sharing[agent]}
        # Without a model, a job's transcript adds nothing to its outcome. With one, people's conversations come first.
        sessions = [one for one in sessions if models[one.agent] or not one.is_job]
        for session in sorted(sessions, key=lambda one: one.is_job):
            try:
                history = history_since(self._program, session, self._start, _reserve_writing_time(deadline).check)
                days = {day: conversation_in(history, session, *self._job.span(day), self._owners) for day in states}
            except UserError as error:
                errors.append(error.text)
                continue
            for day, conversation in days.items():
                if conversation.turns or conversation.addressed or conversation.is_cut:
                    record = states[day].conversations.setdefault(session.key, ConversationState())
                    record.doubt = record.doubt or conversation.doubt
                    if models[session.agent] and not self._job.dry_run:
                        group = _CallGroup(day, session.agent, is_verified=not record.doubt)
                        found[group][session.key] = list(map(self._without_private, _unconfided(conversation.turns)))
        return found

    def _extract(
        self,
        group: _CallGroup,
        turns: _Turns,
        calls: int,
        state: JournalState,
        deadline: Deadline,
        counts: Counter[str],
    ) -> None:
        model, is_private = self._job.model.for_agents([group.agent]), self._private.are_repeated_in
        records = {session: state.conversations[session] for session in turns}
        for batch in batches(turns, records, calls):
            deadline.check()
            written = [entry for record in records.values() for entry in record.entries if not is_private(entry[1])]
            known = (group.agent, str(group.day))
            if not (extraction := extract(model.within(deadline.left), batch, written[-_MAX_WRITTEN_SHOWN:], known)):
                raise UserError(
                    Text(
                        "the model gave no usable answer; `sayonce doctor` checks it, and the next run tries again",
                        "模型没有给出可用的回答；可用 `sayonce doctor` 检查，下次运行会重试",
                    )
                )
            for session, record in records.items():
                record.entries = [entry for entry in record.entries if entry not in extraction.replaced]
                # A private rule belongs in MEMORY.md alone.
                record.entries += [one for its, one in extraction.entries if its == session and not is_private(one[1])]
                record.read += [one.turn.id for one in batch if one.session == session and not one.is_read]
            counts["dropped"] += extraction.dropped
            state.save()

    def _without_private(self, turn: Utterance) -> Utterance:
        # Masked first, since a credential's label may be on a line that goes, or in a part that is cut.
        lines = masked(turn.text, bare_codes=True).split("\n")
        kept = ("[private]" if self._private.are_repeated_in(line) else line for line in lines)
        return replace(turn, text="\n".join(kept))

    def _write_day(
        self, agent: Agent, folder: Path, day: date, state: JournalState, counts: Counter[str], *, is_complete: bool
    ) -> None:
        options, (start, end) = self._context.options, self._job.span(day)
        days_runs = [run for run in self._history.runs if start <= run.started < end]
        runs = [run for run in days_runs if run.agent in self._sharing[agent]]
        trusted = [record for record in state.conversations.values() if not record.doubt]
        untrusted = [record for record in state.conversations.values() if record.doubt]
        is_known = is_complete and self._context.now() - start < _OPENCLAW_RETENTION
        if not (is_known or runs or state.conversations):
            return
        # A run that names no agent may have been this one's.
        is_idle = is_known and not state.conversations and all(run.agent for run in days_runs)

        def verified(writer: JournalWriter) -> str | None:
            if lines := lines_for(options, trusted, runs, writer.other_notes()):
                return page(options, day, lines)
            return page(options, day, [], NO_WORK) if is_idle and not writer.other_files else None

        if not self._job.dry_run:
            state.save()
        if unverified := lines_for(options, untrusted, [], []):
            counts["unverified"] += sum(bool(record.entries) for record in untrusted)
            journal = page(options, day, unverified, unverified_remark(untrusted))
            counts["written"] += self._write_file(agent, folder, day, lambda _: journal)
        counts["written"] += self._write_file(agent, agent.workspace, day, verified)

    def _write_file(self, agent: Agent, root: Path, day: date, compose: Callable[[JournalWriter], str | None]) -> bool:
        """Whether a journal was written."""
        if root == agent.workspace and not root.is_dir():
            return False  # OpenClaw sets a workspace up at the agent's first turn.
        for _ in range(_MAX_ATTEMPTS):
            writer = JournalWriter(root, day)
            journal = compose(writer)
            if writer.holds(journal):
                self._job.progress(Text(f"{agent.id}: nothing new for {day}", f"{agent.id}：{day} 没有新内容"))
                return False
            with suppress(FileChanged):
                if not self._job.dry_run:
                    writer.write(journal)
                self._job.progress(Text(f"{agent.id}: {root / writer.name}", f"{agent.id}：{root / writer.name}"))
                return bool(journal)
        raise UserError(Text(f"the notes of {day} keep changing; try again", f"{day} 的笔记一直在变；请稍后再试"))


def _unconfided(turns: Sequence[Utterance]) -> Iterator[Utterance]:
    """Without what the owner confided, and the agent's answers to it."""
    is_left_out = False
    for turn in turns:
        is_left_out = is_confided(turn.text) if turn.by_owner else is_left_out
        if not is_left_out:
            yield turn


def _with_calls(found: dict[_CallGroup, _Turns]) -> Iterator[tuple[_CallGroup, _Turns, int]]:
    """Each group, with its share of its agent's calls for that day."""
    groups = Counter((group.day, group.agent) for group in found)
    for group, turns in found.items():
        yield group, turns, _CALLS_PER_AGENT_DAY // groups[group.day, group.agent]


def _reserve_writing_time(deadline: Deadline) -> Deadline:
    return replace(deadline, started=deadline.started - deadline.seconds * _WRITING_TIME_RATIO)

"""The journal job."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path

from knowledge.run_history import RunHistory, run_history
from relay.agents.openclaw.conversations import Session, Turn, conversation_in, history_since, sessions_since
from relay.agents.openclaw.program import Program
from relay.agents.openclaw.runs import runs_since
from relay.agents.team import Agent
from relay.base.errors import UserError
from relay.base.redaction import masked
from relay.base.text import Text, counted
from relay.files.errors import FileChanged
from relay.messaging.owners import Owners
from relay.rules.private import PrivateTexts
from relay.sync.watched import workspaces_of
from upkeep.job_context import Deadline, JobContext
from upkeep.journal.extraction import extract, pieces
from upkeep.journal.page import NO_WORK, UNVERIFIED, lines_for, page
from upkeep.journal.state import ConversationState, JournalState
from upkeep.journal.writer import JournalWriter

_OPENCLAW_REMEMBERS = timedelta(days=7)
_SHARE_KEPT_FOR_WRITING = 0.1
_TRIES = 3


def run(job: JobContext) -> Text:
    context = job.context
    team = [agent for agent in context.team.refresh() if agent.in_openclaw]
    if not team:
        return Text("no OpenClaw agents", "没有 OpenClaw Agent")
    counts = sum(job.each_agent(_JournalBuilder(job, team).write_up).values(), Counter[str]())
    written, unverified, dropped = counts["written"], counts["unverified"], counts["dropped"]
    summary = Text(f"{counted(written, 'journal')} written", f"写了 {written} 份日志")
    if job.dry_run:
        summary = Text(f"{counted(written, 'journal')} to write", f"将写 {written} 份日志")
    remarks = {
        Text(f"{counted(unverified, 'conversation')} unverified", f"{unverified} 段对话未经核实"): unverified,
        Text(f"{dropped} of the model's entries dropped", f"丢弃了模型写的 {dropped} 条"): dropped,
        Text("no model, so nothing that was said is in them", "没有配置模型，不含对话内容"): not job.model,
    }
    return summary.noting([remark for remark, applies in remarks.items() if applies])


class _JournalBuilder:
    def __init__(self, job: JobContext, team: Sequence[Agent]) -> None:
        self._job, self._context = job, job.context
        self._sharing = {agents[0]: {agent.id for agent in agents} for agents in workspaces_of(team).values()}
        self._program = Program(self._context.openclaw)
        with self._context.database.read() as db:
            self._owners = Owners(db, self._context.options).as_openclaw_senders()
            self._private = PrivateTexts(db, self._context.now())
        self._start = self._span(job.days[0])[0]
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(sessions_since, self._program, self._start)
            self._history = self._run_history()
        self._sessions = listing.result()
        if self._history.missing:
            job.fail("", self._history.missing)

    def write_up(self, agent: Agent, deadline: Deadline) -> Counter[str]:
        """Agents that share a workspace share a journal, which the first of them keeps."""
        counts = Counter[str]()
        if agent not in self._sharing:
            return counts
        folder = self._context.options.home / "journals" / agent.id
        ledgers = {
            day: JournalState(folder, day) for day in self._job.days if self._span(day)[0] <= self._context.now()
        }
        troubles: list[Text] = []
        for day, account, turns in self._listen(agent, ledgers, deadline, troubles):
            try:
                self._draw(account, turns, ledgers[day], deadline, counts)
            except UserError as problem:
                troubles.append(problem.text)
        for day, ledger in ledgers.items():
            deadline.check()
            self._write(agent, folder, day, ledger, counts, is_whole=not (troubles or self._history.missing))
        for trouble in dict.fromkeys(troubles):
            self._job.fail(agent.id, trouble)
        return counts

    def _listen(
        self, agent: Agent, ledgers: dict[date, JournalState], deadline: Deadline, troubles: list[Text]
    ) -> list[tuple[date, ConversationState, Sequence[Turn]]]:
        heard: list[tuple[date, ConversationState, Sequence[Turn]]] = []
        for session in self._sessions_of(agent):
            try:
                history = history_since(self._program, session, self._start, _leaving_time_to_write(deadline).check)
                days = {day: conversation_in(history, session, *self._span(day), self._owners) for day in ledgers}
            except UserError as problem:
                troubles.append(problem.text)
                continue
            for day, conversation in days.items():
                if conversation.turns or conversation.addressed or conversation.is_cut:
                    account = ledgers[day].accounts.setdefault(session.key, ConversationState())
                    account.take_in(conversation)
                    heard.append((day, account, conversation.turns))
        return heard if self._job.model and not self._job.dry_run else []

    def _sessions_of(self, agent: Agent) -> Iterable[Session]:
        """People first. Without a model, a job's transcript adds nothing to its outcome."""
        its = (one for one in self._sessions if one.agent in self._sharing[agent])
        return sorted((one for one in its if self._job.model or not one.is_job), key=lambda one: one.is_job)

    def _draw(
        self,
        account: ConversationState,
        turns: Sequence[Turn],
        ledger: JournalState,
        deadline: Deadline,
        counts: Counter[str],
    ) -> None:
        model, asking = self._job.model, _leaving_time_to_write(deadline)
        for piece in pieces([self._without_private(turn) for turn in turns], set(account.read)):
            asking.check()
            drawn = extract(replace(model, timeout=min(model.timeout, asking.left / len(model.endpoints))), piece)
            if drawn is None:
                raise UserError(
                    Text(
                        "the model gave no usable answer; check it, then run `sayonce run journal` for that day",
                        "模型没有给出可用的回答；检查后请对当天重新运行 `sayonce run journal`",
                    )
                )
            # A private rule belongs in MEMORY.md alone.
            account.entries += [entry for entry in drawn.entries if not self._private.are_repeated_in(entry[1])]
            account.read = list(dict.fromkeys([*account.read, *(passage.id for passage in piece)]))
            counts["dropped"] += drawn.dropped
            ledger.save()

    def _without_private(self, turn: Turn) -> Turn:
        lines = masked(turn.text).split("\n")  # First, since a credential's label may be on a line that goes.
        return replace(
            turn, text="\n".join("[private]" if self._private.are_repeated_in(line) else line for line in lines)
        )

    def _write(
        self, agent: Agent, folder: Path, day: date, ledger: JournalState, counts: Counter[str], *, is_whole: bool
    ) -> None:
        options, (start, end) = self._context.options, self._span(day)
        days_runs = [run for run in self._history.runs if start <= run.started < end]
        runs = [run for run in days_runs if run.agent in self._sharing[agent]]
        trusted = [account for account in ledger.accounts.values() if not account.doubt]
        doubted = [account for account in ledger.accounts.values() if account.doubt]
        is_known = is_whole and self._context.now() - start < _OPENCLAW_REMEMBERS
        if not (is_known or runs or ledger.accounts):
            return
        # A run that names no agent may have been this one's.
        is_idle = is_known and not ledger.accounts and all(run.agent for run in days_runs)

        def verified(place: JournalWriter) -> str | None:
            if lines := lines_for(options, trusted, runs, place.told_elsewhere()):
                return page(options, day, lines)
            return page(options, day, [], NO_WORK) if is_idle and not place.has_other_notes else None

        if not self._job.dry_run:
            ledger.save()
        if unverified := lines_for(options, doubted, [], []):
            counts["unverified"] += len(doubted)
            counts["written"] += self._file(agent, folder, day, lambda _: page(options, day, unverified, UNVERIFIED))
        counts["written"] += self._file(agent, agent.workspace, day, verified)

    def _file(self, agent: Agent, root: Path, day: date, compose: Callable[[JournalWriter], str | None]) -> bool:
        """Whether a journal was written."""
        if root == agent.workspace and not root.is_dir():
            return False  # OpenClaw sets a workspace up at the agent's first turn.
        for _ in range(_TRIES):
            place = JournalWriter(root, day)
            journal = compose(place)
            if place.holds(journal):
                self._job.progress(Text(f"{agent.id}: nothing new for {day}", f"{agent.id}：{day} 没有新内容"))
                return False
            with suppress(FileChanged):
                if not self._job.dry_run:
                    place.put(journal)
                self._job.progress(Text(f"{agent.id}: {root / place.name}", f"{agent.id}：{root / place.name}"))
                return bool(journal)
        raise UserError(Text(f"the notes of {day} keep changing; try again", f"{day} 的笔记一直在变；请稍后再试"))

    def _run_history(self) -> RunHistory:
        if not self._job.dry_run:
            return run_history(self._context, self._start, self._span(self._job.days[-1])[1])
        try:  # `run_history` would store what it fetches.
            return RunHistory(tuple(runs_since(self._context.openclaw, self._start)))
        except UserError as problem:
            return RunHistory(missing=problem.text)

    def _span(self, day: date) -> tuple[datetime, datetime]:
        zone = self._context.options.timezone
        return datetime.combine(day, time(), zone), datetime.combine(day + timedelta(1), time(), zone)


def _leaving_time_to_write(deadline: Deadline) -> Deadline:
    return replace(deadline, started=deadline.started - deadline.seconds * _SHARE_KEPT_FOR_WRITING)

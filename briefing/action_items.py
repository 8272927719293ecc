"""Finds what needs the owner, and weighs it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from itertools import islice

from sqlalchemy import Connection

from briefing.report import QUIET, ActionItem
from knowledge.learnings.entries import entries_in
from knowledge.notes.earlier import DAYS_SEARCHED, TOO_LONG, last_report_before, overdue
from knowledge.notes.files import NoteFolder
from knowledge.notes.model import DayNotes, DayStatus, ItemKind
from knowledge.run_history import has_failed
from relay.agents.openclaw.runs import Run, RunOutcome, cause_of
from relay.agents.team import Agent, all_agents
from relay.base.address import Chat
from relay.base.redaction import masked
from relay.base.text import Text, shortened
from relay.context import Context
from relay.messaging.outbox import Outbox
from relay.rules.rule import fingerprint
from relay.sync.deliveries import DeliveryState, load_deliveries

_FAILED_JOB, _UNDELIVERED_RULES, _BLOCKER, _OUR_FAULT, _LOST_RESULT = 90, 85, 80, 75, 70
_LOGGED_ERROR, _SILENCE, _CARRIED, _RECOVERED_JOB, _LONG_SILENCE = 60, 55, 50, 30, 20
# Each further need of one kind from one agent weighs less, so that one bad day does not fill the list.
_STEP, _MOST_OF_A_KIND = 22, 3
_SETTLED = ("resolved", "fixed", "done", "closed", "promoted", "wont_fix", "已解决", "已修复")
_COUNTER = re.compile(
    r"\bday [0-9]+|(?<![0-9])[0-9]++(?:(?:st|nd|rd|th)?\+? ?(?:(?:days?|hours?|times?)\b|[天次]|小时)|:[0-9:]+)",
    re.IGNORECASE | re.ASCII,
)


def failed_jobs(runs: Sequence[Run], private_runs: Collection[str]) -> Iterator[ActionItem]:
    by_job: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        by_job[run.agent, run.job_id].append(run)
    for (agent_id, job_id), tries in by_job.items():
        agents, name = tuple(filter(None, [agent_id])), shortened(tries[-1].job, 40)
        private = any(run.id in private_runs for run in tries)
        if failures := list(filter(has_failed, tries)):
            times, cause = _times(len(failures)), cause_of(failures[-1])
            recovered = any(run.outcome is RunOutcome.OK and run.started > failures[-1].started for run in tries)
            since = Text(", then worked", "，之后恢复") if recovered else Text("", "")
            words = Text(f'"{name}" failed{times.en}{since.en}', f"「{name}」失败{times.zh}{since.zh}").noting([cause])
            # The same job failing for a new reason is a new need.
            subject = f"{job_id} {re.sub(r'[0-9]+', '', fingerprint(cause.en))[:60]}"
            yield ActionItem(
                "job", agents, subject, words, _RECOVERED_JOB if recovered else _FAILED_JOB, private=private
            )
        if lost := sum(run.delivery_failed and not has_failed(run) for run in tries):
            times = _times(lost)
            words = Text(
                f'"{name}" ran, but its result was not delivered{times.en}',
                f"「{name}」跑完了，但结果没有送达{times.zh}",
            )
            yield ActionItem("delivery", agents, job_id, words, _LOST_RESULT, private=private)


def _times(count: int) -> Text:
    return Text("", "") if count == 1 else Text(" twice" if count == 2 else f" {count} times", f" {count} 次")


def in_notes(agent: Agent, notebook: NoteFolder, day: date, notes: DayNotes) -> Iterator[ActionItem]:
    who = (agent.id,)
    problems = (item for item in notes.items if item.kind is ItemKind.problem)
    for rank, item in enumerate(islice(problems, _MOST_OF_A_KIND)):
        yield ActionItem("blocker", who, _subject(item.text), Text.verbatim(item.text), _BLOCKER - rank * _STEP, item)
    for rank, (item, days) in enumerate(islice(overdue(notebook, day, notes.items), _MOST_OF_A_KIND)):
        age = f"{days}{'+' if days > DAYS_SEARCHED else ''}"
        words = Text(f"to do for {age} days: {item.text}", f"拖了 {age} 天：{item.text}")
        yield ActionItem("todo", who, _subject(item.text), words, _CARRIED - rank * _STEP, item)
    logged = (
        one for one in entries_in(agent.workspace, "ERRORS.md") if one.logged == day and one.status not in _SETTLED
    )
    for rank, entry in enumerate(islice(logged, _MOST_OF_A_KIND)):
        whole = masked(entry.summary, bare_codes=True)
        summary = shortened(whole, 200)
        words = Text(f"logged an error: {summary}", f"记录了错误：{summary}")
        yield ActionItem("error", who, fingerprint(summary), words, _LOGGED_ERROR - rank * _STEP, whole=whole)
    if notes.standing is DayStatus.no_notes and not notes.skipped:
        yield _silence(agent, last_report_before(notebook, day), day)


def _subject(text: str) -> str:
    """What was dismissed on "day 11" is no news on "day 12"."""
    return fingerprint(_COUNTER.sub("", text))


def _silence(agent: Agent, last: date | None, day: date) -> ActionItem:
    """Weightless until it has lasted, but there all the same, so that the owner can put an idle agent aside."""
    days = (day - last).days if last else 0
    weight = 0 if days < TOO_LONG.days else _SILENCE if days <= 14 else _LONG_SILENCE
    return ActionItem(QUIET, (agent.id,), str(last), Text(f"no notes for {days} days", f"{days} 天没写笔记了"), weight)


def our_own(context: Context, db: Connection, targets: Collection[Chat]) -> Iterator[ActionItem]:
    labels = {(agent.host, agent.id): agent.label for agent in all_agents(db)}
    behind = defaultdict[Text, list[str]](list)
    for (host, agent_id, _), delivery in sorted(load_deliveries(db).items(), key=lambda entry: entry[0]):
        if (
            (label := labels.get((host, agent_id)))
            and delivery.state is not DeliveryState.DELIVERED
            and delivery.remark
        ):
            behind[delivery.remark] += [] if label in behind[delivery.remark] else [label]
    for cause, agent_ids in behind.items():
        words = Text(f"rules not delivered: {cause.en}", f"规则没有送达：{cause.zh}")
        yield ActionItem("rules", tuple(agent_ids), cause.en, words, _UNDELIVERED_RULES)
    for letter in Outbox(db).troubled(context.now() - timedelta(days=7)):
        if letter.chat in targets and letter.problem:
            words = Text(
                f"the briefing is not reaching {letter.chat}: {letter.problem.en}",
                f"简报发不到 {letter.chat}：{letter.problem.zh}",
            )
            yield ActionItem("target", (), str(letter.chat), words, _OUR_FAULT)


def team_problems(context: Context) -> Iterator[ActionItem]:
    yield from (ActionItem("team", (), problem.en, problem, _OUR_FAULT) for problem in context.team.problems)

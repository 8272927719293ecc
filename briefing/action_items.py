"""Finds the action items for the owner, each with a weight that sets its place in the briefing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice

from sqlalchemy import Connection, func, select

from briefing.day_summary import DaySummary
from briefing.highlights import open_asks
from briefing.report import BLOCKER, FINDING, QUIET, ActionItem, AgentDay
from knowledge.notes.earlier import last_report_before
from knowledge.notes.files import NoteFolder
from relay.agents.team import all_agents
from relay.base import Chat, Text, counted
from relay.bus.job_results import last_results
from relay.context import Context
from relay.messaging.chat_names import format_chat, format_platform, spaced
from relay.messaging.outbox import Outbox
from relay.rules.rule import fingerprint
from relay.store.model_meter import usage_on
from relay.store.tables.jobs import job_runs
from relay.sync.deliveries import DeliveryState, load_deliveries

_UNDELIVERED_RULES_WEIGHT = 85
_BLOCKER_WEIGHT = 80
RELAY_FAULT_WEIGHT = 75
_UPKEEP_FAILURE_WEIGHT = 72
_SILENCE_WEIGHT = 55
_FINDING_COUNT_WEIGHT = 45
_FINDING_WEIGHT = 44
_LONG_SILENCE_WEIGHT = 20
# Each further item from one agent weighs less, so that one bad day does not fill the list.
_WEIGHT_STEP = 22
_MAX_BLOCKERS = 2
_MIN_SILENT_DAYS = 3
_MAX_UPKEEP_AGE = timedelta(days=8)
_COUNTER = re.compile(
    r"\bday [0-9]+|(?<![0-9])[0-9]++(?:(?:st|nd|rd|th)?\+? ?(?:(?:days?|hours?|times?)\b|[天次]|小时)|:[0-9:]+)",
    re.IGNORECASE | re.ASCII,
)


def in_notes(agent: AgentDay, folder: NoteFolder, day: date) -> Iterator[ActionItem]:
    """What the model found for the owner to do, or with none, what the agent puts to them."""
    found = _needs(agent) if agent.summary or agent.private_summary else _blockers(agent)
    for rank, action in enumerate(found):
        yield replace(action, weight=_BLOCKER_WEIGHT - rank * _WEIGHT_STEP)
    if not (agent.has_reported or agent.notes.skipped):
        yield _silence(agent, last_report_before(folder, day), day)


def _needs(agent: AgentDay) -> Iterator[ActionItem]:
    """Those in its notes that no conversation has settled, and in private those that one has added."""
    shared = {need.subject: need for need in agent.summary.needs} if agent.summary else {}
    private = agent.private_summary or DaySummary(None)
    still_open = (need for need in shared.values() if need.subject not in private.settled)
    for need in (*still_open, *(need for need in private.needs if need.subject not in shared)):
        yield ActionItem(
            BLOCKER,
            (agent.id,),
            need.subject,
            need.sentence.words,
            0,
            private=need.subject not in shared,
            whole=need.sentence.whole,
            version=need.version,
            sources=need.sentence.sources,
        )


def _blockers(agent: AgentDay) -> Iterator[ActionItem]:
    for item in islice(open_asks(agent.notes.items), _MAX_BLOCKERS):
        words = Text.verbatim(item.text)
        yield ActionItem(BLOCKER, (agent.id,), _subject(item.text), words, 0, item, sources=(item.source,))


def _subject(text: str) -> str:
    """Ignores counters, so that an item dismissed on "day 11" stays dismissed on "day 12"."""
    return fingerprint(_COUNTER.sub("", text))


def _silence(agent: AgentDay, last: date | None, day: date) -> ActionItem:
    """A short silence has weight 0 and is not raised. It is still an item, so that the owner can snooze it."""
    days = (day - last).days if last else 0
    weight = 0 if days < _MIN_SILENT_DAYS else _SILENCE_WEIGHT if days <= 14 else _LONG_SILENCE_WEIGHT
    return ActionItem(QUIET, (agent.id,), str(last), Text(f"no notes for {days} days", f"{days} 天没写笔记了"), weight)


def delivery_problems(context: Context, db: Connection, targets: Collection[Chat]) -> Iterator[ActionItem]:
    labels = {(agent.host, agent.id): agent.label for agent in all_agents(db)}
    undelivered = defaultdict[Text, list[str]](list)
    for (host, agent_id, _), delivery in sorted(load_deliveries(db).items(), key=lambda entry: entry[0]):
        label = labels.get((host, agent_id))
        if label and delivery.state is not DeliveryState.DELIVERED and delivery.remark:
            undelivered[delivery.remark] += [] if label in undelivered[delivery.remark] else [label]
    for cause, agent_ids in undelivered.items():
        words = Text(f"rules not delivered: {cause.en}", f"规则没有送达：{cause.zh}")
        yield ActionItem("rules", tuple(agent_ids), cause.en, words, _UNDELIVERED_RULES_WEIGHT)
    for message in Outbox(db).recent_failures(context.now() - timedelta(days=7)):
        if message.chat in targets and message.problem:
            yield from _not_reaching(message.chat, format_chat(db, message.chat), message.problem)


def _not_reaching(chat: Chat, name: Text, problem: Text) -> Iterator[ActionItem]:
    """A group is not told another chat's name."""

    def item(where: Text) -> ActionItem:
        en, zh = f"the briefing is not reaching {where.en}: {problem.en}", f"简报发不到{spaced(where).zh}：{problem.zh}"
        return ActionItem("target", (), str(chat), Text(en, zh), RELAY_FAULT_WEIGHT)

    is_named, platform = name.en != str(chat), format_platform(chat)
    yield replace(item(name), private=is_named)
    if is_named:
        unnamed = Text(f"a chat on {platform.en}", f"{platform.zh} 的一个聊天")
        yield replace(item(unnamed), subject=f"unnamed {chat}", for_groups=True)


def model_cap(db: Connection, day: date) -> Iterator[ActionItem]:
    if (usage := usage_on(db, day)).capped:
        words = Text(
            f"the model reached its daily cap ({counted(usage.calls, 'call')}), so some work waited or was done "
            "without it; raise `model.daily_calls`",
            f"模型调用达到每日上限（{usage.calls} 次），部分工作被推迟或没有用模型；可调高 `model.daily_calls`",
        )
        yield ActionItem("model", (), "cap", words, RELAY_FAULT_WEIGHT)


def upkeep_results(db: Connection, day_end: datetime, now: datetime, *, reaches_owner: bool) -> Iterator[ActionItem]:
    """Upkeep jobs whose last run failed, and their findings since the previous briefing.

    A group is told that there are findings only if no private chat reaches an owner.
    """
    earlier = select(func.max(job_runs.c.finished_at)).where(job_runs.c.job == "briefing", job_runs.c.slot < day_end)
    reported_until = db.execute(earlier).scalar() or now - _MAX_UPKEEP_AGE
    for result in last_results(db):
        if now - result.finished_at < _MAX_UPKEEP_AGE:
            for cause, agent_ids in result.failures_by_cause().items():
                words = Text(f"{result.job} failed: {cause.en}", f"{result.job} 失败：{cause.zh}")
                who, subject = tuple(filter(None, agent_ids)), f"{result.job} {cause.en}"
                names_a_page = result.job == "wiki" and not who
                yield ActionItem("upkeep", who, subject, words, _UPKEEP_FAILURE_WEIGHT, private=names_a_page)
        if result.findings and result.finished_at > reported_until:
            count = len(result.findings)
            words = Text(
                f"{result.job} found {counted(count, 'thing')}; `sayonce run {result.job} --dry-run` lists them",
                f"{result.job} 发现 {count} 处需要留意；可运行 `sayonce run {result.job} --dry-run` 查看",
            )
            subject = f"{result.job} {result.finished_at:%F}"
            if not reaches_owner:
                yield ActionItem("upkeep", (), subject, words, _FINDING_COUNT_WEIGHT, for_groups=True)
            # They name pages and customers, which are as private as the notes they came from.
            for finding in result.findings:
                who, words = _split_agent(db, finding)
                yield ActionItem(FINDING, who, finding.en, words, _FINDING_WEIGHT, private=True)


def _split_agent(db: Connection, finding: Text) -> tuple[tuple[str, ...], Text]:
    """A finding that opens with one agent's id is that agent's item, so that an answer reaches it."""
    name, _, rest = finding.en.partition(": ")
    labels = tuple(agent.label for agent in all_agents(db) if agent.id == name)
    return (labels, Text(rest, finding.zh.removeprefix(f"{name}："))) if len(labels) == 1 else ((), finding)

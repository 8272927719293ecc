"""The /brief, /dismiss and /snooze commands."""

import re
from datetime import datetime
from functools import partial

from briefing.day_and_agent import day_and_agent
from briefing.item_store import FOREVER, ItemStore
from briefing.recipients import record_briefing_request
from briefing.subscriptions import format_time, next_briefing, subscribe
from relay.base import API, Text, UsageError, half_width, listed
from relay.commands.command import Answer, Command, Request
from relay.messaging.outbox import DeferredReply
from relay.nlp.dates import DAY, parse_day, parse_deadline

_HERE = "here|on|这里|這裡|这儿|订阅|訂閱"
_OFF = "off|stop|关闭|關閉|停止|取消"
_ITEM_IDS = r"n ?[0-9]{1,9}(?:[\s,、]+n ?[0-9]{1,9}){0,50}"


def _brief(schedule: str, request: Request) -> Answer:
    asked = half_width(request.argument).lower().strip(" .。!")
    if re.fullmatch(f"{_HERE}|{_OFF}", asked):
        return _subscribe(schedule, request, wanted=bool(re.fullmatch(_HERE, asked)))
    day, agent = day_and_agent(request.argument, request.names)
    request.names.scope_of(filter(None, [agent]))  # An unknown name is refused now, not after the report is built.
    when, chat = parse_day(day, request.context.local_now().date()), str(request.message.chat)
    arguments = {"day": str(when), "chat": chat, "audience": request.audience.value, "agent": agent}
    record_briefing_request(request.db, request.message.chat, request.context.now())
    return DeferredReply("briefing", arguments)


def _subscribe(schedule: str, request: Request, *, wanted: bool) -> Answer:
    if wanted and request.message.chat.platform == API:
        raise UsageError(Text("The API can only answer. Send that in a chat.", "接口只能回应请求，请在聊天里发这条。"))
    subscribe(request.db, request.message.chat, wanted=wanted, private=request.message.private)
    if not wanted:
        return request.reply(Text("✓ No more briefings here.", "✓ 这里不再推送简报。"))
    when = format_time(next_briefing(request.db, [request.message.chat], schedule, request.context.local_now()))
    return request.reply(
        Text(
            f"✓ The briefing will be posted here once a day, next on {when.en}. /brief off stops it.",
            f"✓ 简报每天会推送到这里一次，下一次是 {when.zh}。发「简报 关闭」可停止。",
        )
    )


def snooze(default_span: str, request: Request) -> Answer:
    argument = half_width(request.argument).strip(" .。")
    what, _, span = argument.partition(" ")
    if not what:
        raise UsageError(
            Text("Name an item, such as N3, or an idle agent.", "请写条目编号（例如 N3），或闲置的 Agent。")
        )
    numbered = None if request.names.knows(what) else re.match(rf"(?i)(?:{_ITEM_IDS}|[0-9]{{1,9}})(?=\s|$)", argument)
    if numbered:
        what, span = numbered[0], argument[numbered.end() :]
    span = span.strip().removeprefix("for ").removeprefix("until ") or default_span
    until = _deadline(span, request)
    store = ItemStore(request.db, request.context.now())
    if numbered:
        numbers = [int(number) for number in re.findall("[0-9]+", what)]
        store.snooze_items(numbers, until)
        ids = listed(f"N{number}" for number in numbers)
        subject = Text(ids.en, f"{ids.zh} ")
    else:
        agent_ids = request.names.scope_of([what])
        store.snooze_agents(agent_ids, until)
        subject = Text(f"The silence of {listed(agent_ids).en}", f"{listed(agent_ids).zh} 没写笔记的事")
    if until is None:
        return request.reply(Text(f"✓ {subject.en} will be raised again.", f"✓ {subject.zh}会重新提醒。"))
    end = Text("again", "以后") if until is FOREVER else Text(f"before {until:%F}", f"在 {until:%F} 之前")
    return request.reply(
        Text(
            f"✓ {subject.en} will not be raised {end.en}. To take that back: /snooze {what} off",
            f"✓ {subject.zh}{end.zh}不再提醒。要恢复：暂缓 {what} 取消",
        )
    )


def _deadline(span: str, request: Request) -> datetime | None:
    if re.fullmatch(_OFF, span, re.IGNORECASE):
        return None
    return parse_deadline(span, request.context.local_now()) if span else FOREVER


def briefing_commands(schedule: str) -> list[Command]:
    return [
        Command(
            "brief",
            ("简报", "簡報"),
            Text("[date | agent | here | off]", "[日期｜Agent｜这里｜关闭]"),
            Text("Show the briefing, or start or stop it here", "查看简报，或在这里开始、停止每日推送"),
            partial(_brief, schedule),
            bare=rf"(?:\S+\s+)?(?:{DAY})|{_HERE}|{_OFF}",
            takes_agent=True,
        ),
        Command(
            "dismiss",
            ("不再提醒",),
            Text("N3 | agent", "N3｜Agent"),
            Text("Stop raising an item or an idle agent", "不再提醒某一项或闲置的 Agent"),
            partial(snooze, ""),
            bare=_ITEM_IDS,
            takes_agent=True,
        ),
        Command(
            "snooze",
            ("暂缓", "暫緩"),
            Text("N3 | agent [7d]", "N3｜Agent [7天]"),
            Text("Put one off, for a week by default", "暂缓提醒，默认一周"),
            partial(snooze, "7d"),
            bare=rf"{_ITEM_IDS}(?:\s.+)?|\S+\s+(?:[0-9]\S+|{_OFF})",
            takes_agent=True,
        ),
    ]

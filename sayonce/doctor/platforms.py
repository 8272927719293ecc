"""Checks that our bots receive messages and that the briefing can be delivered. Nothing is posted."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import select

from relay.base import OPENCLAW, Chat, Text, UserError, is_locked
from relay.chat.adapter import Examinable
from relay.context import Context
from relay.messaging.chat_names import format_chat
from relay.messaging.outbox import Outbox
from relay.messaging.routing import chats_of_other_hosts
from relay.server.connections import AdapterPool
from relay.store.hosts import all_hosts
from relay.store.tables.chats import connections
from sayonce.doctor.causes import Cause

CHECK_TIMEOUT_SECONDS = 15
_MAX_FAILURE_AGE = timedelta(days=35)  # A briefing can be monthly.

_STOPPED = Text(
    "sayonce is not running, so no chat is heard and no briefing is posted; start it with `sayonce serve`",
    "sayonce 没有在运行，收不到聊天消息，也不会发简报；请执行 `sayonce serve`",
)
_NO_BOT = Text("No bot of ours is set up; `sayonce init` adds one", "还没有配置我们自己的机器人；可运行 `sayonce init`")
_TIMED_OUT = Text(
    "no answer in time; check the network, and this platform's `proxy` in config.toml",
    "没有及时响应；请检查网络，以及 config.toml 中该平台的 `proxy`",
)


async def platform_causes(context: Context, adapters: AdapterPool, targets: Sequence[Chat]) -> list[Cause]:
    with context.database.read() as db:
        on_other_hosts = chats_of_other_hosts(db, targets, context.options.host, adapters.platforms)
        labels = {str(chat): format_chat(db, chat) for chat in targets}
    targets = [chat for chat in targets if chat not in on_other_hosts]
    platforms = dict.fromkeys((*context.options.platforms, *(chat.platform for chat in targets)))
    platforms.pop(OPENCLAW, None)  # Its channels cannot be asked without a post.
    try:
        answers = await asyncio.gather(*(_check_platform(adapters, platform, targets) for platform in platforms))
    finally:
        await adapters.close()
    causes = [cause for answer in answers for cause in answer]
    explained = {cause.subject for cause in causes if cause.broken}
    causes += [cause for cause in _recorded_failures(context, targets) if cause.subject not in explained]
    return [replace(cause, label=labels.get(cause.subject)) for cause in causes]


async def _check_platform(adapters: AdapterPool, platform: str, targets: Sequence[Chat]) -> list[Cause]:
    chats = [chat for chat in targets if chat.platform == platform]
    try:
        adapter = await adapters.get(platform)
        async with asyncio.timeout(CHECK_TIMEOUT_SECONDS):
            flaws = await adapter.examine(chats) if isinstance(adapter, Examinable) else []
    except (UserError, TimeoutError) as error:
        text = error.text if isinstance(error, UserError) else _TIMED_OUT
        return [Cause("platform", text, subject) for subject in (platform, *map(str, chats))]
    return [Cause(flaw.code, flaw.text, str(flaw.chat or platform), broken=flaw.broken) for flaw in flaws]


def _recorded_failures(context: Context, targets: Sequence[Chat]) -> Iterator[Cause]:
    """Failures that the relay recorded, which only a real connection or post can show."""
    with context.database.read() as db:
        down = db.execute(select(connections).filter_by(host=context.options.host, up=False)).all()
        elsewhere = {one for host in all_hosts(db) if host.id != context.options.host for one in host.running_platforms}
        failed = Outbox(db).recent_failures(context.now() - _MAX_FAILURE_AGE)
    if is_locked(context.options.serve_lock):
        ours = (row for row in down if row.platform in {*context.options.platforms} - elsewhere and row.remark)
        yield from (Cause("disconnected", Text(**row.remark), row.platform) for row in ours)
    else:
        yield Cause("not_serving", _STOPPED, broken=False)
    if not (context.options.platforms or elsewhere):
        yield Cause("no_bot", _NO_BOT, broken=False)
    for message in failed:
        if message.chat in targets and (why := message.problem):
            text = Text(
                f"the last post failed. {why.en} Once that is mended, `sayonce brief --send` tries again",
                f"上一次发送失败。{why.zh}修好后可运行 `sayonce brief --send` 重试",
            )
            yield Cause("target", text, str(message.chat))

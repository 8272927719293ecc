"""`sayonce brief`: prints a briefing, and sends it with or without a running relay."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from uuid import uuid4

import typer

from bots.openclaw.sender import TIMEOUT_SECONDS, OpenClawSender
from briefing.archive import as_markdown
from briefing.service import NO_SUBSCRIBERS
from relay.base import OPENCLAW, Chat, Text, UserError
from relay.base.privacy import Audience
from relay.bus.status import marked
from relay.messaging.chat_names import format_chat, spaced
from relay.messaging.outbox import SENT, WAITING, Outbox, OutboxMessage
from relay.messaging.routing import chats_of_other_hosts
from relay.nlp.dates import parse_day
from relay.server.connections import AdapterPool
from relay.server.dispatcher import Dispatcher
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.app import App
from sayonce.wiring.platforms import all_builders

_SEND_TIMEOUT_SECONDS = 20
# Giving up on `openclaw` does not stop it, and the relay would then send the same again.
_OPENCLAW_SEND_TIMEOUT_SECONDS = TIMEOUT_SECONDS + 5
_STILL_QUEUED = Text(
    "It stays in the outbox, and `sayonce serve` keeps trying.", "消息仍在发件箱，`sayonce serve` 会继续重试。"
)


def print_briefing(terminal: Terminal, written_day: str, agent: str, *, send: bool, as_json: bool) -> None:
    app, renderer, occasion = terminal.app, terminal.app.briefing_service.renderer, uuid4().hex
    day = parse_day(written_day, renderer.today())
    only = terminal.run(lambda request: request.names.listed_in(agent))
    report = renderer.report_for_posting(occasion, day) if send else renderer.report(day)
    if as_json:
        terminal.print_json(report.seen_by(Audience.OWNER, only or None).as_json(terminal.language))
    else:
        typer.echo(as_markdown(renderer.in_full(report, only)), nl=False)
    if send:
        keys = app.briefing_service.post(occasion, day)
        if not keys:
            raise UserError(NO_SUBSCRIBERS)
        messages = asyncio.run(_deliver_all(app, keys))
        with app.context.database.read() as db:
            terminal.say(*(_format_outcome(one, spaced(format_chat(db, one.chat))) for one in messages), err=True)
        if any(message.state != SENT for message in messages):
            raise typer.Exit(1)


async def _deliver_all(app: App, keys: Mapping[Chat, str]) -> list[OutboxMessage]:
    adapters = AdapterPool(all_builders(app.settings) | {OPENCLAW: lambda: OpenClawSender(app.bus)})
    dispatcher, model = Dispatcher(app.bus, adapters.get), app.context.model

    with app.context.database.read() as db:
        on_other_hosts = chats_of_other_hosts(db, keys, app.context.options.host, adapters.platforms)

    def queued(chat: Chat) -> OutboxMessage:
        with app.context.database.read() as db:
            found = Outbox(db).find(keys[chat])
        assert found is not None
        return found

    async def deliver(chat: Chat) -> None:
        with suppress(UserError):
            await adapters.get(chat.platform)  # Importing an SDK is slow, and no fault of the platform's.
        timeout = _OPENCLAW_SEND_TIMEOUT_SECONDS if chat.platform == OPENCLAW else _SEND_TIMEOUT_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout + model.longest_wait):
                while queued(chat).state == WAITING:  # A running relay may hold its lease.
                    if chat not in on_other_hosts:
                        await dispatcher.empty(str(chat))
                    await asyncio.sleep(0.05)

    try:
        await asyncio.gather(*map(deliver, keys))
    finally:
        await dispatcher.let_go()
        await adapters.close()
    return [queued(chat) for chat in keys]


def _format_outcome(message: OutboxMessage, chat: Text) -> Text:
    if message.state == SENT:
        return marked(Text(f"Sent to {chat.en}.", f"已发往{chat.zh}。"), well=True)
    cause = message.problem or Text("No answer yet.", "还没有响应。")
    next_step = _STILL_QUEUED if message.state == WAITING else Text("", "")
    text = Text(f"To {chat.en}: {cause.en} {next_step.en}".strip(), f"发往{chat.zh}：{cause.zh}{next_step.zh}")
    return marked(text, well=False)

"""Posts one Outgoing to Discord, falling back to a plainer form or target when it is refused."""

from collections.abc import Container, Iterator
from contextlib import contextmanager

import discord

from bots.discord.errors import UNKNOWN_CHANNEL, translated_errors
from bots.discord.outbound import Body, card_body, plain_body
from bots.discord.rest import RestClient
from relay.base import Chat
from relay.chat.adapter import Outgoing, Undeliverable

CARD_REFUSED = {50006, 50013, 50035}  # Empty once its embed is stripped; no Embed Links; bad body.
TARGET_REFUSED = {10008, 50035, 160002}  # Unknown message; bad reference; no Read Message History.
FOLLOW_UP_REFUSED = {10015, 10062, 40094, 50027}  # Never deferred; unknown; too many follow-ups; expired.


async def try_card(rest: RestClient, outgoing: Outgoing) -> bool:
    with translated_errors(), _falling_back_on(CARD_REFUSED):
        await _post(rest, outgoing, card_body(outgoing.reply))
        return True
    return False


async def send_plain(rest: RestClient, outgoing: Outgoing) -> None:
    with translated_errors():
        await _post(rest, outgoing, plain_body(outgoing.reply))


async def _post(rest: RestClient, outgoing: Outgoing, body: Body) -> None:
    """The reply handle is `message:ID`, `interaction:APPLICATION:TOKEN`, or empty."""
    kind, _, target = outgoing.reply_handle.partition(":")
    if kind == "interaction":
        application, _, token = target.partition(":")
        with _falling_back_on(FOLLOW_UP_REFUSED):
            path = "/webhooks/{webhook_id}/{webhook_token}"
            await rest.request("POST", path, body, webhook_id=application, webhook_token=token)
            return
    path = "/channels/{channel_id}/messages"
    channel = await channel_of(rest, outgoing.chat)
    body = body | {"nonce": outgoing.key, "enforce_nonce": True}
    if kind == "message":
        with _falling_back_on(TARGET_REFUSED):
            reference = {"message_id": target, "fail_if_not_exists": False}
            await rest.request("POST", path, body | {"message_reference": reference}, channel_id=channel)
            return
    await rest.request("POST", path, body, channel_id=channel)


async def channel_of(rest: RestClient, chat: Chat) -> str:
    snowflake = chat.user_id or chat.topic or chat.id  # A thread is a channel of its own.
    if not snowflake.isdecimal():
        raise Undeliverable(UNKNOWN_CHANNEL)
    if chat.user_id:
        return str((await rest.request("POST", "/users/@me/channels", {"recipient_id": snowflake}))["id"])
    return snowflake


@contextmanager
def _falling_back_on(codes: Container[int]) -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        if error.code not in codes:
            raise

"""The Discord adapter."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import discord
from discord.gateway import DiscordWebSocket
from yarl import URL

from bots.common.fallback import PlainFallback
from bots.discord import outbound
from bots.discord.delivery import channel_of, send_plain, try_card
from bots.discord.errors import NO_INTERACTIONS, NO_MESSAGE_CONTENT, translated_errors
from bots.discord.gateway import Gateway
from bots.discord.inbound import PLATFORM
from bots.discord.intake import Intake
from bots.discord.rest import RestClient
from relay.base import Chat, Text, UserError
from relay.chat.adapter import VOICE_NOTE_GONE, Inbox, Outgoing, Rate, SetupFault, TryAgain, Undeliverable
from relay.chat.reply import Reply

# At debug level these two log whole events and URLs, with the interaction tokens in them.
logging.getLogger("discord.gateway").setLevel(logging.WARNING)
logging.getLogger("discord.http").setLevel(logging.WARNING)

DISCORD_GATEWAY = "wss://gateway.discord.gg/"
_MESSAGE_CONTENT_FLAGS = discord.ApplicationFlags(gateway_message_content=True, gateway_message_content_limited=True)
NO_MENU = Text(
    "The slash commands could not be registered; typed commands still work. Restart sayonce to try again.",
    "斜杠命令注册失败，直接输入命令仍然可用。重启 sayonce 即可重试。",
)


class DiscordAdapter:
    """Receives over Discord's gateway, and sends over its HTTP API."""

    platform = PLATFORM

    def __init__(
        self, *, token: str, api_base: str | None = None, gateway_url: str | None = None, proxy: str | None = None
    ) -> None:
        self._rest = RestClient(token, api_base, proxy)
        self._intake = Intake(self._rest)
        self._fallback = PlainFallback(
            partial(try_card, self._rest), partial(send_plain, self._rest), outbound.fits_plain
        )
        self._gateway_url = gateway_url or (None if api_base else DISCORD_GATEWAY)

    async def check(self) -> str:
        with translated_errors():
            return str((await self._rest.request("GET", "/users/@me"))["username"])

    async def examine(self, chats: Sequence[Chat]) -> list[SetupFault]:
        with translated_errors():
            application = await self._rest.request("GET", "/oauth2/applications/@me")
        faults = []
        if not application.get("flags", 0) & _MESSAGE_CONTENT_FLAGS.value:
            faults.append(SetupFault("intent", NO_MESSAGE_CONTENT, broken=False))
        if application.get("interactions_endpoint_url"):
            faults.append(SetupFault("interactions", NO_INTERACTIONS))
        for chat in chats:
            try:
                with translated_errors():
                    channel_id = await channel_of(self._rest, chat)
                    await self._rest.request("GET", "/channels/{channel_id}", channel_id=channel_id)
            except Undeliverable as error:
                faults.append(SetupFault("target", error.text, chat=chat))
        return faults

    async def listen(self, inbox: Inbox) -> None:
        try:
            with translated_errors():
                gateway_url = self._gateway_url or (await self._rest.request("GET", "/gateway"))["url"]
                DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway_url)  # Process-wide, and the only way to choose it.
                caveats = await self._register_commands(inbox)
                with suppress(discord.PrivilegedIntentsRequired):
                    await Gateway(self._rest, self._intake, inbox, caveats, message_content=True).listen()
                caveats = [*caveats, NO_MESSAGE_CONTENT]
                await Gateway(self._rest, self._intake, inbox, caveats, message_content=False).listen()
        except asyncio.CancelledError:
            # After any other ending, commits in progress carry on: nobody would send those messages again.
            await self._intake.stop()
            raise

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return (Rate(50, 1, per_chat=False),)  # The SDK follows each channel's own limit from the headers.

    def fits(self, reply: Reply) -> bool:
        return outbound.fits(reply)

    async def send(self, outgoing: Outgoing) -> None:
        await self._fallback.send(outgoing)

    async def download_voice(self, handle: str) -> bytes:
        channel_id, _, message_id = handle.partition("/")
        with translated_errors(), suppress(discord.NotFound):
            path = "/channels/{channel_id}/messages/{message_id}"
            message = await self._rest.request("GET", path, channel_id=channel_id, message_id=message_id)
            if message["attachments"]:
                return await self._rest.download(message["attachments"][0]["url"])
        raise Undeliverable(VOICE_NOTE_GONE)

    async def close(self) -> None:
        await self._intake.stop()
        await self._rest.close()

    async def _register_commands(self, inbox: Inbox) -> list[Text]:
        """Returns what keeps the commands from working, which is no reason to stop receiving messages."""
        application = await self._rest.request("GET", "/oauth2/applications/@me")
        caveats = [NO_INTERACTIONS] if application.get("interactions_endpoint_url") else []
        commands = outbound.application_commands(inbox.menu)
        try:
            with translated_errors():
                await self._rest.request("PUT", "/applications/{id}/commands", commands, id=application["id"])
        except UserError as error:
            if isinstance(error, TryAgain) and error.after is None:
                raise  # An outage passes. The limit on new commands can last a day.
            caveats += [NO_MENU, error.text]
        return caveats

"""Discord's history of the owners' direct messages, and of every channel and thread that has something new."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import discord
from discord.utils import snowflake_time, time_snowflake

from bots.common.backfill import HistoryEntry, LocatedMessage, with_brief_retries
from bots.discord.errors import translated_errors
from bots.discord.inbound import PLATFORM, chat_of, from_message, locate
from bots.discord.rest import RestClient
from relay.base import Chat, Text
from relay.chat.adapter import Misconfigured, TryAgain, Undeliverable
from relay.chat.history import HistoryChannel, Unread

PAGE_MESSAGES = 100
GUILD_TIMEOUT_SECONDS = 5.0

_SERVER_DOWN = Text("Discord has not loaded one of the bot's servers.", "Discord 还没有加载机器人所在的某个服务器。")

log = logging.getLogger(__name__)


class DiscordHistory:
    """The ChatHistory of one gateway session."""

    def __init__(self, client: discord.Client, rest: RestClient) -> None:
        self._client = client
        self._rest = rest
        self._followed: set[str] = set()

    async def channels(self, unread: Unread) -> dict[HistoryChannel, datetime]:
        # Servers are described one by one, after the session has begun.
        with suppress(TimeoutError):
            async with asyncio.timeout(GUILD_TIMEOUT_SECONDS):
                while any(guild.unavailable for guild in self._client.guilds):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
        bookmarked = {mark.place: mark.read_until for mark in unread.bookmarks}
        self._followed = {place.channel for place in bookmarked}
        channels = (channel for guild in self._client.guilds for channel in (*guild.channels, *guild.threads))
        others = [HistoryChannel(str(channel.id), chat_of(channel), private=False) for channel in channels]
        for owner in filter(str.isdecimal, unread.owners):
            with suppress(Undeliverable):
                opened = await self._request("POST", "/users/@me/channels", {"recipient_id": owner})
                others.append(HistoryChannel(opened["id"], Chat(PLATFORM, opened["id"]), private=True))
        # A server that is missing has no channels to list, so it stands in for them.
        missing = (guild for guild in self._client.guilds if guild.unavailable)
        others += [HistoryChannel(str(guild.id), Chat(PLATFORM, ""), private=False) for guild in missing]
        return bookmarked | {place: unread.elsewhere for place in others if place.channel not in self._followed}

    async def read(self, place: HistoryChannel, since: datetime) -> list[HistoryEntry]:
        if not place.chat.id:
            raise TryAgain(_SERVER_DOWN)
        after = time_snowflake(since) - 1
        if not self._may_have_new_messages(place, after):
            return []
        found: list[HistoryEntry] = []
        while True:
            path = "/channels/{channel_id}/messages?limit={limit}&after={after}"
            page = await self._request("GET", path, channel_id=place.channel, limit=PAGE_MESSAGES, after=after)
            for payload in sorted(page, key=lambda payload: int(payload["id"])):
                after = int(payload["id"])
                load = partial(self._load, place, payload)
                found.append(HistoryEntry(snowflake_time(after), payload["author"]["id"], load))
            if len(page) < PAGE_MESSAGES:
                return found

    def _may_have_new_messages(self, place: HistoryChannel, after: int) -> bool:
        """Judged from the gateway's cache. Refused requests count toward a ban of this machine's address."""
        channel = self._client.get_channel(int(place.channel))
        if channel is None or isinstance(channel, discord.abc.PrivateChannel):
            return True
        if not isinstance(channel, discord.abc.Messageable) or (channel.last_message_id or 0) <= after:
            return False
        if channel.guild.me is None:
            return True
        try:
            permissions = channel.permissions_for(channel.guild.me)
        except discord.ClientException:  # A thread whose channel is not known.
            return True
        # Discord would answer with an empty page, and the bookmark would pass what we could not read.
        if permissions.view_channel and not permissions.read_message_history and place.channel in self._followed:
            raise Misconfigured(
                Text(
                    f"Give the bot Read Message History in #{channel.name}, then restart sayonce.",
                    f"请在 #{channel.name} 授予机器人“阅读消息历史记录”权限，然后重启 sayonce。",
                )
            )
        return permissions.view_channel and permissions.read_message_history

    async def _load(self, place: HistoryChannel, payload: Any) -> LocatedMessage | None:
        client = self._client
        state = client._connection
        channel: Any = client.get_channel(int(place.channel)) or client.get_channel(int(place.chat.id))
        if place.private:
            channel = discord.DMChannel._from_message(state, int(place.channel))
        try:
            channel = channel or client.get_partial_messageable(int(place.channel))
            message = from_message(discord.Message(state=state, channel=channel, data=payload), state.self_id or 0)
        except Exception as error:
            log.warning("Skipped a Discord message that cannot be parsed: %r", error)
            return None
        # An archived thread is not cached.
        return locate(replace(message, chat=place.chat)) if message else None

    async def _request(self, method: str, path: str, body: object = None, **parameters: str | int) -> Any:
        async def once() -> Any:
            with translated_errors():
                return await self._rest.request(method, path, body, **parameters)

        return await with_brief_retries(once)

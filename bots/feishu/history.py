"""Feishu's history of the chats where an owner has spoken. Every page costs a call from the monthly quota."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from bots.common.backfill import HistoryEntry, patiently
from bots.feishu.api import Api, Json
from bots.feishu.errors import GONE, QuotaSpent, Refusal
from bots.feishu.inbound import PLATFORM, EventReader, created_at
from relay.base.address import Chat
from relay.base.clock import system_clock
from relay.base.text import Text
from relay.chat.adapter import Misconfigured, TryAgain, Undeliverable
from relay.chat.history import HistoryChannel, Unread

MOST_CHATS, MOST_THREADS = 10, 5
THREADS_KEPT = timedelta(days=7)
READINGS_AT_ONCE, SECONDS_PER_READING = 10, 3600

_SPARING_QUOTA = Text(
    "After so many tries it is read once an hour, to spare the API quota.",
    "由于尝试次数过多，为节省 API 调用量，改为每小时读取一次。",
)


class CallBudget:
    """A link that keeps dropping must not spend the quota, which OpenClaw needs too."""

    def __init__(self) -> None:
        self._restored_at = -float("inf")

    def spend(self) -> None:
        now = time.monotonic()
        if (wait := self._restored_at - now - (READINGS_AT_ONCE - 1) * SECONDS_PER_READING) > 0:
            raise TryAgain(_SPARING_QUOTA, wait)
        self._restored_at = max(self._restored_at, now) + SECONDS_PER_READING


class FeishuHistory:
    def __init__(self, api: Api, reader: EventReader, identify: Callable[[], Awaitable[None]]) -> None:
        self._api = api
        self._reader = reader
        self._identify = identify
        self._allowance = CallBudget()
        self._threads: set[str] = set()

    async def places(self, unread: Unread) -> dict[HistoryChannel, datetime]:
        try:
            await self._identify()
        except QuotaSpent as problem:
            raise TryAgain(problem.text, SECONDS_PER_READING) from None
        marks = sorted(unread.bookmarks, key=lambda mark: not mark.place.private)
        chats = [mark for mark in marks if not mark.place.chat.topic][:MOST_CHATS]
        lately = system_clock() - THREADS_KEPT
        threads = [mark for mark in marks if mark.place.chat.topic and mark.used_at > lately][:MOST_THREADS]
        if chats:
            self._allowance.spend()
        self._threads = {mark.place.channel for mark in threads}
        return {mark.place: mark.read_until for mark in (*chats, *threads)}

    async def read(self, place: HistoryChannel, since: datetime) -> list[HistoryEntry]:
        items = await self._items(place, since)
        # A group's history holds only the first message of each thread, unless all its messages are in threads.
        whole = {item.get("thread_id") for item in items if item.get("root_id")}
        for item in items[::-1]:
            thread = item.get("thread_id")
            if thread and thread not in whole | self._threads and len(self._threads) < 2 * MOST_THREADS:
                self._threads.add(thread)
                inside = HistoryChannel(thread, Chat(PLATFORM, place.chat.id, item["message_id"]), place.private)
                with suppress(Undeliverable):
                    items += await self._items(inside, since)
        return [
            HistoryEntry(created_at(item), item["sender"]["id"], partial(self._reader.read_item, item, place.private))
            for item in {item["message_id"]: item for item in items}.values()
            if not item.get("deleted") and item.get("sender")
        ]

    async def _items(self, place: HistoryChannel, since: datetime) -> list[Json]:
        # A thread cannot be listed from a given time, so it is read backwards.
        in_thread = bool(place.chat.topic)
        found: list[Json] = []
        token = ""
        while True:
            items, token = await patiently(partial(self._page, place.channel, None if in_thread else since, token))
            recent = [item for item in items if created_at(item) >= since]
            found += recent
            if not token or (in_thread and len(recent) < len(items)):
                return found[::-1] if in_thread else found

    async def _page(self, channel: str, since: datetime | None, token: str) -> tuple[list[Json], str]:
        try:
            return await self._api.history(channel, since, token)
        except Refusal as refusal:
            problem = refusal.problem()
            if isinstance(problem, QuotaSpent):
                raise TryAgain(problem.text, SECONDS_PER_READING) from None
            if isinstance(problem, Undeliverable) and refusal.code not in GONE:
                raise Misconfigured(problem.text) from None  # Keeps the chat's bookmark.
            raise problem from None

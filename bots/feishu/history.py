"""Feishu's history of the chats where an owner has spoken. Every page costs a call from the monthly quota."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from bots.common.backfill import HistoryEntry, with_brief_retries
from bots.feishu.api import Api
from bots.feishu.card import Json
from bots.feishu.errors import GONE, QuotaSpent, Refusal
from bots.feishu.inbound import PLATFORM, EventReader, created_at
from relay.base import Chat, Text, system_clock
from relay.chat.adapter import Misconfigured, TryAgain, Undeliverable
from relay.chat.history import HistoryChannel, Unread

MAX_CHATS = 10
MAX_THREADS = 5
MAX_THREAD_IDLE = timedelta(days=7)
MAX_BURST_READS = 10
READ_INTERVAL_SECONDS = 3600

_SPARING_QUOTA = Text(
    "After so many tries it is read once an hour, to spare the API quota.",
    "由于尝试次数过多，为节省 API 调用量，改为每小时读取一次。",
)


class FeishuHistory:
    def __init__(self, api: Api, reader: EventReader) -> None:
        self._api = api
        self._reader = reader
        self._budget_restored_at = -float("inf")
        self._threads: set[str] = set()

    async def channels(self, unread: Unread) -> dict[HistoryChannel, datetime]:
        try:
            await self._api.ensure_signed_in()
        except QuotaSpent as error:
            raise TryAgain(error.text, READ_INTERVAL_SECONDS) from None
        marks = sorted(unread.bookmarks, key=lambda mark: not mark.place.private)
        chats = [mark for mark in marks if not mark.place.chat.topic][:MAX_CHATS]
        cutoff = system_clock() - MAX_THREAD_IDLE
        threads = [mark for mark in marks if mark.place.chat.topic and mark.used_at > cutoff][:MAX_THREADS]
        if chats:
            self._spend_budget()
        self._threads = {mark.place.channel for mark in threads}
        return {mark.place: mark.read_until for mark in (*chats, *threads)}

    async def read(self, place: HistoryChannel, since: datetime) -> list[HistoryEntry]:
        items = await self._items(place, since)
        # A group's history holds only the first message of each thread, unless all its messages are in threads.
        whole = {item.get("thread_id") for item in items if item.get("root_id")}
        for item in items[::-1]:
            thread = item.get("thread_id")
            if thread and thread not in whole | self._threads and len(self._threads) < 2 * MAX_THREADS:
                self._threads.add(thread)
                inside = HistoryChannel(thread, Chat(PLATFORM, place.chat.id, item["message_id"]), place.private)
                with suppress(Undeliverable):
                    items += await self._items(inside, since)
        return [
            HistoryEntry(created_at(item), item["sender"]["id"], partial(self._reader.read_item, item, place.private))
            for item in {item["message_id"]: item for item in items}.values()
            if not item.get("deleted") and item.get("sender")
        ]

    def _spend_budget(self) -> None:
        """Rate-limits the reads: a link that keeps dropping must not spend the quota, which OpenClaw needs too."""
        now = time.monotonic()
        if (wait := self._budget_restored_at - now - (MAX_BURST_READS - 1) * READ_INTERVAL_SECONDS) > 0:
            raise TryAgain(_SPARING_QUOTA, wait)
        self._budget_restored_at = max(self._budget_restored_at, now) + READ_INTERVAL_SECONDS

    async def _items(self, place: HistoryChannel, since: datetime) -> list[Json]:
        # A thread cannot be listed from a given time, so it is read backwards.
        in_thread = bool(place.chat.topic)
        start = None if in_thread else since
        found: list[Json] = []
        token = ""
        while True:
            items, token = await with_brief_retries(partial(self._page, place.channel, start, token))
            recent = [item for item in items if created_at(item) >= since]
            found += recent
            if not token or (in_thread and len(recent) < len(items)):
                return found[::-1] if in_thread else found

    async def _page(self, channel: str, since: datetime | None, token: str) -> tuple[list[Json], str]:
        try:
            return await self._api.history(channel, since, token)
        except Refusal as refusal:
            error = refusal.to_error()
            if isinstance(error, QuotaSpent):
                raise TryAgain(error.text, READ_INTERVAL_SECONDS) from None
            if isinstance(error, Undeliverable) and refusal.code not in GONE:
                raise Misconfigured(error.text) from None  # Keeps the chat's bookmark.
            raise error from None

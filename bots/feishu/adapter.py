"""The Feishu adapter."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bots.common.backfill import Backfill
from bots.feishu.api import Api
from bots.feishu.card import Json, card, compact, post, within_element_limit
from bots.feishu.checkup import setup_faults
from bots.feishu.errors import BAD_CARD, BAD_PARAMETER, BAD_REPLY_TARGET, CONNECTION_LOST, QuotaSpent, Refusal
from bots.feishu.group_names import GroupNames
from bots.feishu.history import FeishuHistory
from bots.feishu.inbound import PLATFORM, EventReader
from relay.base import Chat
from relay.chat.adapter import Inbox, Outgoing, Rate, SetupFault, TryAgain
from relay.chat.reply import Reply

FLAPPING_SECONDS = 60
MAX_BODY_BYTES = 30_000
_WORST_CASE_ID = "x" * 64


class FeishuAdapter:
    """Receives over Feishu's long connection, and sends over its REST API."""

    platform = PLATFORM

    def __init__(self, *, app_id: str, app_secret: str, api_base: str | None = None, proxy: str | None = None) -> None:
        self._api = Api(app_id, app_secret, api_base, proxy)
        self._reader = EventReader(self._api)
        self._history = FeishuHistory(self._api, self._reader)
        self._backfill = Backfill()
        self._group_names = GroupNames(self._api)
        self._commit_lock = asyncio.Lock()

    async def check(self) -> str:
        await self._api.sign_in()
        return self._api.bot_name

    async def examine(self, chats: Sequence[Chat]) -> list[SetupFault]:
        await self._api.sign_in()
        return await setup_faults(self._api, chats)

    async def listen(self, inbox: Inbox) -> None:
        with suppress(QuotaSpent):  # Receiving is free, so rules can still be taken.
            await self._api.ensure_signed_in()
        await self._backfill.prepare(inbox)
        last_drop = -float("inf")
        while True:
            async with self._api.connection() as connection:
                await inbox.connected()
                self._backfill.begin(self._history, inbox.connected)
                try:
                    await connection.serve(partial(self._commit_in_order, inbox))
                finally:
                    await self._backfill.end()
                    self._backfill.drop_waiting()
            await inbox.disconnected(CONNECTION_LOST)
            # Button presses are lost while nobody is connected, so reconnect at once; if it keeps dropping, back off.
            if time.monotonic() - last_drop < FLAPPING_SECONDS:
                raise TryAgain(CONNECTION_LOST)
            last_drop = time.monotonic()

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return Rate(5, 1), Rate(50, 1, per_chat=False), Rate(1000, 60, per_chat=False)

    def fits(self, reply: Reply) -> bool:
        envelope = {"receive_id": _WORST_CASE_ID, "uuid": _WORST_CASE_ID}
        return all(
            len(json.dumps(body | envelope, ensure_ascii=False).encode()) <= MAX_BODY_BYTES
            and within_element_limit(body["content"])
            for body in _bodies(reply, _WORST_CASE_ID)
        )

    async def send(self, outgoing: Outgoing) -> None:
        chat = outgoing.chat
        bodies = _bodies(outgoing.reply, chat.topic)
        targets = list(dict.fromkeys([*filter(None, (outgoing.reply_handle, chat.topic)), ""]))
        while True:
            try:
                await self._api.send(chat, bodies[0] | {"uuid": outgoing.key}, targets[0])
                return
            except Refusal as refusal:
                if refusal.code in BAD_CARD and len(bodies) > 1:
                    del bodies[0]
                elif refusal.code in {*BAD_REPLY_TARGET, BAD_PARAMETER} and len(targets) > 1:
                    del targets[0]
                else:
                    raise refusal.to_error() from None

    async def download_voice(self, handle: str) -> bytes:
        message_id, _, file_key = handle.partition("/")
        try:
            return await self._api.file(message_id, file_key)
        except Refusal as refusal:
            raise refusal.to_error() from None

    async def close(self) -> None:
        self._group_names.cancel()

    async def _commit_in_order(self, inbox: Inbox, payload: bytes) -> None:
        """Look-ups overlap, so their delays do not add up; commits queue, so an /undo cannot overtake its rule."""
        reading = asyncio.create_task(self._reader.read(payload))
        try:
            async with self._commit_lock:
                if located := await reading:
                    message = self._group_names.named(located.message)
                    # Not for a button press, which may have cost a look-up of its chat already.
                    if await self._backfill.commit(replace(located, message=message)) and located.channels:
                        self._group_names.look_up(message, inbox)
        finally:
            reading.cancel()


def _bodies(reply: Reply, topic: str) -> list[Json]:
    """The message's bodies in order of preference: a card if it needs one, then plain text."""
    plain = {"msg_type": "post", "content": compact(post(reply))}
    if reply.is_card or reply.buttons:
        return [{"msg_type": "interactive", "content": compact(card(reply, topic))}, plain]
    return [plain]

"""Feishu behind the relay's adapter seam."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from bots.common.backfill import Backfill
from bots.feishu import outbound
from bots.feishu.api import Api, Bot
from bots.feishu.checkup import flaws
from bots.feishu.errors import BAD_CARD, BAD_PARAMETER, BAD_REPLY_TARGET, CONNECTION_LOST, QuotaSpent, Refusal
from bots.feishu.history import FeishuHistory
from bots.feishu.inbound import PLATFORM, EventReader
from relay.base.address import Chat
from relay.chat.adapter import Inbox, Misconfigured, Outgoing, Rate, SetupFault, TryAgain, Undeliverable
from relay.chat.reply import Reply

FLAPPING_SECONDS = 60


class FeishuAdapter:
    platform = PLATFORM

    def __init__(self, *, app_id: str, app_secret: str, api_base: str | None = None, proxy: str | None = None) -> None:
        self._api = Api(app_id, app_secret, api_base, proxy)
        self._sent: deque[str] = deque(maxlen=1000)  # Tells a reply to the bot without spending quota.
        self._reader = EventReader(self._api, Bot(app_id, open_id="", name=""), self._sent)
        self._history = FeishuHistory(self._api, self._reader, self._identify)
        self._backfill = Backfill()
        self._turn = asyncio.Lock()

    async def check(self) -> str:
        return (await self._sign_in()).name

    async def examine(self, chats: Sequence[Chat]) -> list[SetupFault]:
        await self._sign_in()
        return await flaws(self._api, chats)

    async def listen(self, inbox: Inbox) -> None:
        with suppress(QuotaSpent):  # Receiving is free, so rules can still be taken.
            await self._identify()
        await self._backfill.prepare(inbox)
        last_drop = -float("inf")
        while True:
            async with self._api.connection() as connection:
                await inbox.connected()
                self._backfill.begin(self._history, inbox.connected)
                try:
                    await connection.serve(self._commit_in_order)
                finally:
                    await self._backfill.end()
                    self._backfill.drop_waiting()
            await inbox.disconnected(CONNECTION_LOST)
            # Button presses are lost while nobody is connected, so redial at once; if it keeps dropping, back off.
            if time.monotonic() - last_drop < FLAPPING_SECONDS:
                raise TryAgain(CONNECTION_LOST)
            last_drop = time.monotonic()

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return Rate(5, 1), Rate(50, 1, per_chat=False), Rate(1000, 60, per_chat=False)

    def fits(self, reply: Reply) -> bool:
        return outbound.fits(reply)

    async def send(self, outgoing: Outgoing) -> None:
        chat = outgoing.chat
        forms = outbound.forms(outgoing.reply, chat.topic)
        targets = list(dict.fromkeys([*filter(None, (outgoing.reply_handle, chat.topic)), ""]))
        while True:
            try:
                self._sent.append(await self._api.send(chat, forms[0] | {"uuid": outgoing.key}, targets[0]))
                return
            except Refusal as refusal:
                if refusal.code in BAD_CARD and len(forms) > 1:
                    del forms[0]
                elif refusal.code in {*BAD_REPLY_TARGET, BAD_PARAMETER} and len(targets) > 1:
                    del targets[0]
                else:
                    raise refusal.problem() from None

    async def close(self) -> None:
        """Nothing stays open outside `listen`."""

    async def _sign_in(self) -> Bot:
        try:
            self._reader.bot = await self._api.sign_in()
        except Refusal as refusal:
            problem = refusal.problem()
            raise (Misconfigured(problem.text) if isinstance(problem, Undeliverable) else problem) from None
        return self._reader.bot

    async def _identify(self) -> None:
        if not self._reader.bot.open_id:
            await self._sign_in()

    async def _commit_in_order(self, payload: bytes) -> None:
        """Look-ups overlap, so their delays do not add up; commits queue, so an /undo cannot overtake its rule."""
        reading = asyncio.create_task(self._reader.read(payload))
        try:
            async with self._turn:
                if heard := await reading:
                    await self._backfill.commit(heard)
        finally:
            reading.cancel()

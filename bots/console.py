"""A chat window inside the process, for the demo: one owner in a private chat."""

import asyncio
from itertools import count

from bots.common.local import LocalSender
from relay.base import Chat, Clock
from relay.chat.adapter import Inbox, Outgoing
from relay.chat.message import Message
from relay.chat.reply import Reply

OWNER = "you"


class ConsoleAdapter(LocalSender):
    platform = "console"

    def __init__(self, clock: Clock) -> None:
        self._now = clock
        self._inbox: asyncio.Future[Inbox] = asyncio.get_running_loop().create_future()
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()
        self._ids = count(1)

    async def ask(self, text: str) -> Reply | None:
        chat, message_id = Chat(self.platform, OWNER), str(next(self._ids))
        message = Message(chat, message_id, OWNER, OWNER, text, self._now(), private=True, addressed=True)
        return await self._replies.get() if await (await self._inbox).accept(message) else None

    async def listen(self, inbox: Inbox) -> None:
        await inbox.connected()
        self._inbox.set_result(inbox)
        await asyncio.Future()

    async def send(self, outgoing: Outgoing) -> None:
        self._replies.put_nowait(outgoing.reply)

    async def close(self) -> None:
        self._inbox.cancel()

"""Hands a reply from the outbox to the HTTP request that is waiting for it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from uuid import uuid4

from relay.chat.adapter import Outgoing
from relay.chat.message import Message
from relay.chat.reply import Reply


class PendingReplies:
    def __init__(self) -> None:
        self._waiting: dict[str, asyncio.Future[Reply]] = {}

    async def ask(self, accept: Callable[[Message], Awaitable[bool]], message: Message, seconds: float) -> Reply | None:
        """Commits the message and awaits its reply, if one will come. A TimeoutError means only a late reply."""
        handle = uuid4().hex
        reply = self._waiting[handle] = asyncio.Future[Reply]()
        try:
            if not await accept(replace(message, awaited=True, reply_handle=handle)):
                return None
            async with asyncio.timeout(seconds):
                return await reply
        finally:
            del self._waiting[handle]

    def resolve(self, outgoing: Outgoing) -> bool:
        """Gives the reply to its request. False if none is waiting."""
        reply = self._waiting.get(outgoing.reply_handle)
        if reply is None or reply.done():
            return False
        reply.set_result(outgoing.reply)
        return True

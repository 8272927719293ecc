"""An adapter listening on its own, for tests of one platform's wire format."""

import asyncio
from contextlib import asynccontextmanager, suppress

from relay.base import Text, system_clock
from relay.chat.adapter import MenuEntry
from relay.chat.history import Unread
from relay.store.database import DatabaseUnavailable
from tests.platforms.base import PATIENCE


def outage():
    return DatabaseUnavailable(Text.verbatim("The disk is full."))


class NoOwnersYet:
    """So there is no history to read."""

    async def unread(self):
        return Unread([], system_clock(), {})

    async def advance(self, moment, except_in):
        pass


class RecordingInbox:
    language = "en"
    menu = (MenuEntry("remember", "Give every agent a rule", "TEXT"), MenuEntry("status", "What is working", ""))

    def __init__(self, bookmarks=None):
        self.bookmarks = bookmarks or NoOwnersYet()
        self.messages = asyncio.Queue()
        self.failures = []  # Raised by accept, one per call, as a failed commit would be.
        self.will_reply = True
        self.up = asyncio.Event()
        self.caveat = None
        self.moves = []

    async def accept(self, message):
        if self.failures:
            raise self.failures.pop(0)
        self.messages.put_nowait(message)
        return self.will_reply

    async def connected(self, caveat=None):
        self.caveat = caveat
        self.up.set()

    async def disconnected(self, cause):
        self.up.clear()

    async def chat_moved(self, old, new_id):
        self.moves.append((old, new_id))

    async def next_message(self):
        return await asyncio.wait_for(self.messages.get(), PATIENCE)


@asynccontextmanager
async def listening(adapter, inbox=None):
    inbox = inbox or RecordingInbox()
    inbox.listener = asyncio.create_task(adapter.listen(inbox))
    try:
        await asyncio.wait_for(inbox.up.wait(), PATIENCE)
        yield inbox
    finally:
        if inbox.listener.cancel():
            with suppress(asyncio.CancelledError):
                await inbox.listener
        await adapter.close()

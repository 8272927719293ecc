import asyncio
import time

import pytest

from relay.base import Chat
from relay.chat.reply import Reply
from relay.messaging.outbox import Outbox
from relay.server.dispatcher import Dispatcher


class Counter:
    """A platform's end of the line, for tests of the dispatcher itself. It drops a repeated key, as Feishu does."""

    platform = "telegram"

    def __init__(self, house):
        self._house = house
        self.limits = ()
        self.taken = {}  # By key.
        self.attempts = []  # When, and what.
        self.faults = []
        self.answering = asyncio.Event()  # While it is clear, a message is taken and the sender is not told so.
        self.answering.set()

    @property
    def texts(self):
        return [outgoing.reply.text for outgoing in self.taken.values()]

    def dispatcher(self):
        async def this(_platform):
            return self

        return Dispatcher(self._house.app.bus, this)

    def post(self, chat, *texts):
        with self._house.app.context.database.write() as db:
            for text in texts:
                Outbox(db).post(f"{text}>{chat}", Chat.parse(chat), Reply(text), self._house.now)

    def rates(self, chat):
        return self.limits

    def fits(self, reply):
        return True

    async def send(self, outgoing):
        self.attempts.append((time.monotonic(), outgoing))
        if self.faults:
            raise self.faults.pop(0)
        self.taken.setdefault(outgoing.key, outgoing)
        await self.answering.wait()


@pytest.fixture
def counter(house, monkeypatch):
    monkeypatch.setattr("relay.server.dispatcher._BURST_GAP_SECONDS", 0.01)
    return Counter(house)

"""What every loopback platform offers, so that one suite can drive all three real SDKs."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web

PATIENCE = 30  # Seconds. Importing lark-oapi alone can take 18 on a cold machine.
LOST_ANSWERS = ("no_answer", "hang_up")


@dataclass
class Sent:
    """A message that the platform accepted from the bot."""

    chat: str  # The chat's id; a send to a user resolves to private_chat(user).
    text: str  # All that a reader sees, title first, with markup rendered and escapes undone.
    buttons: dict = field(default_factory=dict)  # Label to what a press sends back.
    pings: bool = False  # Whether the platform would notify anyone named in it.
    topic: str = ""
    raw: object = None


class LoopbackServer:
    name: str
    tls = None  # A server context, set before it starts, makes it speak https.

    def __init__(self):
        self.app = web.Application(middlewares=[self._link])
        self.sent = asyncio.Queue()
        # One is taken per send: "rate_limit" (asks for 0.2 s where the platform names a wait), "server_error" (503),
        # "kicked", "bad_card" (stays until a card is sent) or None (lets that send through).
        # With "no_answer" or "hang_up" the message is posted, and the sender never learns that.
        self.send_faults = []
        self.down = False  # Every request gets a gateway's 502.
        self._lost_answer = None

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self.tls).start()
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def next_sent(self):
        return await asyncio.wait_for(self.sent.get(), PATIENCE)

    def take_fault(self, *, is_card):
        if self.send_faults and (is_card or self.send_faults[0] != "bad_card"):
            fault = self.send_faults.pop(0)
            if fault not in LOST_ANSWERS:
                return fault
            self._lost_answer = fault
        return None

    @web.middleware
    async def _link(self, request, handler):
        if self.down:
            return web.Response(status=502, text="<h1>Bad Gateway</h1>", content_type="text/html")
        response = await handler(request)
        fault, self._lost_answer = self._lost_answer, None
        if fault == "hang_up":
            request.transport.abort()
        elif fault:
            await asyncio.Future()
        return response


class LoopbackPlatform(LoopbackServer, ABC):
    owner: str  # Three senders' ids, and one group's.
    colleague: str
    stranger: str
    group: str
    _unheard = _loses_recordings = False

    def __init__(self):
        super().__init__()
        self.listening = asyncio.Event()  # Set while the bot can receive.
        self.revoked = False  # The right credentials are refused too.
        self.downloads = 0
        self._recordings = []
        self.history_faults = []  # As send_faults: one is taken for each page of history.

    @contextmanager
    def losing_recordings(self):
        self._loses_recordings = True
        try:
            yield
        finally:
            self._loses_recordings = False

    def keep_recording(self, audio):
        self._recordings.append(audio)
        return str(len(self._recordings) - 1)

    async def serve_recording(self, request):
        self.downloads += 1
        if self._loses_recordings:
            return web.json_response({"code": 234003, "msg": f"Nothing at {request.path}"}, status=404)
        return web.Response(body=self._recordings[int(request.match_info["recording"])], content_type="audio/ogg")

    async def until_listening(self):
        await asyncio.wait_for(self.listening.wait(), PATIENCE)

    @contextmanager
    def unheard(self):
        """Meanwhile, a platform that keeps a history puts messages only there."""
        self._unheard = True
        try:
            yield
        finally:
            self._unheard = False

    async def say_unheard(self, text, **how):
        with self.unheard():
            return await self.say(text, **how)

    async def ask(self, text, **how):
        await self.say(text, **how)
        return await self.next_sent()

    @abstractmethod
    def credentials(self, valid=True):
        """The adapter's keyword arguments, which are also its config keys. Every host in them is this server."""

    @abstractmethod
    def private_chat(self, sender):
        """The id of the bot's private chat with this sender."""

    @abstractmethod
    async def say(self, text, *, sender=None, in_group=False, mention=False, quoting=None, forwarded=False):
        """Deliver a message from the owner (or `sender`) and return its id. `quoting` is another bot's text."""

    @abstractmethod
    async def speak(self, audio, *, seconds=3, sender=None, in_group=False, replying_to=None, forwarded=False):
        """Deliver a voice note. `replying_to` is something that the bot sent."""

    @abstractmethod
    async def redeliver(self, message_id):
        """Deliver that message once more, as the platform does after a lost acknowledgement."""

    @abstractmethod
    async def press(self, sent, label, *, sender=None):
        """Press a button on a message that the bot sent."""

    @abstractmethod
    async def drop_connection(self):
        """Cut the receiving connection and clear `listening`."""

    @abstractmethod
    async def fall_silent(self):
        """Leave the receiving connection open, answer nothing on it, and clear `listening`."""

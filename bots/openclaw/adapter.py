"""OpenClaw's windows as a chat platform. What is said there comes over the HTTP API, or later from the spool."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from bots.common.pending_replies import PendingReplies
from bots.openclaw.folder import PluginFolder
from bots.openclaw.inbound import PluginMessage, message_from
from bots.openclaw.sender import OpenClawSender
from relay.base.text import Text
from relay.bus.bus import Bus
from relay.chat.adapter import Inbox, Misconfigured, Outgoing
from relay.messaging.owners import Owners

# The plugin waits a little longer than this, and then takes us for absent.
_PATIENCE_SECONDS = 20
_LOOK_EVERY = 1.0

_NO_PLUGIN = Text(
    "`sayonce plugin install` adds its chat windows.", "运行 `sayonce plugin install` 可接入它的聊天窗口。"
)
_REPLY_FOLLOWS = Text("Got it. The answer follows in a moment.", "收到，稍后回复。")
_REPLY_UNSEEN = Text(
    'Here OpenClaw hides which message a command replies to. To save that message, reply to it with "remember:".',
    "在这里，OpenClaw 不会告知命令回复的是哪条消息。要保存那条消息，请直接回复它「记住：」。",
)


class OpenClawAdapter(OpenClawSender):
    def __init__(self, bus: Bus) -> None:
        super().__init__(bus)
        self._names = {name for command in bus.commands for name in (command.name, *command.other_names)}
        self._folder = PluginFolder(bus.context.openclaw)
        self._waiting = PendingReplies()
        self._in_order = asyncio.Lock()
        self._card: dict[str, object] = {"url": None, "language": bus.context.options.language, "owners": []}
        self.secret = self._folder.secret

    async def check(self) -> str:
        return self.platform

    async def listen(self, inbox: Inbox) -> None:
        while True:
            if self.secret():
                await self._look(inbox)
                await inbox.connected()
            else:
                await inbox.disconnected(_NO_PLUGIN)
            await asyncio.sleep(_LOOK_EVERY)

    def point_plugin_at(self, url: str | None) -> None:
        self._card["url"] = url
        with suppress(OSError):  # With no plugin there is no folder, and `listen` reports any other cause.
            self._folder.leave_card(self._card)

    async def hear(self, inbox: Inbox, said: PluginMessage) -> str:
        """The answer to a command. Words said to an agent get theirs as a message of its own."""
        await self._take_spooled(inbox)
        if not (message := message_from(said, self._names)):
            return ""
        if not said.command:
            await inbox.accept(message)
            return ""
        try:
            reply = await self._waiting.ask(inbox.accept, message, _PATIENCE_SECONDS)
        except TimeoutError:
            return _REPLY_FOLLOWS[inbox.language]
        if reply and said.channel == "telegram" and message.text.strip() == "/remember" and not message.quoted:
            reply = replace(reply, text=f"{reply.text}\n{_REPLY_UNSEEN[inbox.language]}")
        return self._writer.text_of(reply, said.channel) if reply else ""

    async def send(self, outgoing: Outgoing) -> None:
        if not self._waiting.hand_over(outgoing):
            await super().send(outgoing)

    async def _look(self, inbox: Inbox) -> None:
        try:
            self._card["owners"] = await asyncio.to_thread(self._owners)
            self._folder.leave_card(self._card)
            await self._take_spooled(inbox)
        except OSError as error:
            raise Misconfigured(
                Text(
                    f"{error.filename} cannot be used ({error.strerror}). Run sayonce as the user who runs OpenClaw.",
                    f"无法使用 {error.filename}（{error.strerror}）。请用运行 OpenClaw 的用户来运行 sayonce。",
                )
            ) from None

    def _owners(self) -> list[str]:
        with self._context.database.read() as db:
            return Owners(db, self._context.options).as_openclaw_senders()

    async def _take_spooled(self, inbox: Inbox) -> None:
        """A file goes only after its message is committed, and the bus knows one that comes twice."""
        async with self._in_order:
            for file, message in self._folder.spooled(self._names):
                if message:
                    await inbox.accept(message)
                file.unlink()

"""OpenClaw's windows as a chat platform. What is said there comes over the HTTP API, or later from the spool."""

import asyncio
import json
import logging
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from bots.common.pending_replies import PendingReplies
from bots.openclaw.inbound import PluginMessage, message_from
from bots.openclaw.sender import OpenClawSender
from knowledge.compliance.checked_rules import CurrentRules
from relay.agents.openclaw.plugin import secret_path
from relay.base import Text
from relay.bus.bus import Bus
from relay.chat.adapter import Inbox, Misconfigured, Outgoing
from relay.chat.message import Message
from relay.files.own_files import write_atomically
from relay.messaging.owners import Owners
from relay.server.transactions import transact

# The plugin waits a little longer than this, and then takes us for absent.
_REPLY_TIMEOUT_SECONDS = 20
_POLL_SECONDS = 1.0

_NO_PLUGIN = Text(
    "`sayonce plugin install` adds its chat windows.", "运行 `sayonce plugin install` 可接入它的聊天窗口。"
)
_REPLY_FOLLOWS = Text("Got it. The answer follows in a moment.", "收到，稍后回复。")
_QUOTE_HIDDEN = Text(
    'Here OpenClaw hides which message a command replies to. To save that message, reply to it with "remember:".',
    "在这里，OpenClaw 不会告知命令回复的是哪条消息。要保存那条消息，请直接回复它「记住：」。",
)

log = logging.getLogger(__name__)


class OpenClawAdapter(OpenClawSender):
    """Receives the plugin's messages. It shares a folder with the plugin: its secret, our relay.json and the spool."""

    def __init__(self, bus: Bus, rules: CurrentRules) -> None:
        super().__init__(bus)
        self._rules = rules
        self._command_names = {name for command in bus.commands for name in (command.name, *command.other_names)}
        self._secret_file = secret_path(bus.context.openclaw)
        self._pending = PendingReplies()
        self._spool_lock = asyncio.Lock()
        self._relay_info: dict[str, object] = {"url": None, "language": bus.context.options.language, "owners": []}
        self._relay_info["hasModel"] = bool(bus.context.model)

    def secret(self) -> str:
        """Empty while the plugin is not installed."""
        try:
            return self._secret_file.read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            return ""

    async def listen(self, inbox: Inbox) -> None:
        while True:
            if self.secret():
                await self._poll(inbox)
                await inbox.connected()
            else:
                await inbox.disconnected(_NO_PLUGIN)
            await asyncio.sleep(_POLL_SECONDS)

    def point_plugin_at(self, url: str | None) -> None:
        self._relay_info["url"] = url
        with suppress(OSError):  # With no plugin there is no folder, and `listen` reports any other cause.
            self._write_relay_info()

    async def receive(self, inbox: Inbox, event: PluginMessage) -> dict[str, object]:
        """Commits a message. `text` is a command's answer, and `replies` says that a message of our own will follow."""
        await self._drain_spool(inbox)
        if not (message := message_from(event, self._command_names)):
            return {"text": ""}
        if not event.command:
            return {"text": "", "replies": await inbox.accept(message)}
        return {"text": await self._answer(inbox, event, message)}

    async def _answer(self, inbox: Inbox, event: PluginMessage, message: Message) -> str:
        try:
            reply = await self._pending.ask(inbox.accept, message, _REPLY_TIMEOUT_SECONDS)
        except TimeoutError:
            return _REPLY_FOLLOWS[inbox.language]
        if reply and event.channel == "telegram" and message.text.strip() == "/remember" and not message.quoted:
            reply = replace(reply, text=f"{reply.text}\n{_QUOTE_HIDDEN[inbox.language]}")
        return self._formatter.format(reply, event.channel) if reply else ""

    async def send(self, outgoing: Outgoing) -> None:
        if not self._pending.resolve(outgoing):
            await super().send(outgoing)

    async def _poll(self, inbox: Inbox) -> None:
        try:
            self._relay_info |= await transact(self._context.database.read, self._stored_info)
            self._write_relay_info()
            await self._drain_spool(inbox)
        except OSError as error:
            raise Misconfigured(
                Text(
                    f"{error.filename} cannot be used ({error.strerror}). Run sayonce as the user who runs OpenClaw.",
                    f"无法使用 {error.filename}（{error.strerror}）。请用运行 OpenClaw 的用户来运行 sayonce。",
                )
            ) from None

    def _stored_info(self, db: Connection) -> dict[str, object]:
        rules = self._rules.seen_from(db)
        return {
            "owners": Owners(db, self._context.options).as_openclaw_senders(),
            "watches": bool(rules.watched if self._context.model else rules.with_checks),
            "enforcesTools": rules.enforces(tools=True),
            "enforcesText": rules.enforces(tools=False),
        }

    def _write_relay_info(self) -> None:
        """Writes what the plugin must know of us, even while we are not running."""
        file = self._secret_file.with_name("relay.json")
        content = json.dumps(self._relay_info).encode()
        with suppress(FileNotFoundError):
            if file.read_bytes() == content:
                return
        write_atomically(file, content)

    async def _drain_spool(self, inbox: Inbox) -> None:
        """Commits each spooled message, oldest first, and only then deletes its file. The bus drops a repeat."""
        async with self._spool_lock:
            for file in sorted(self._secret_file.with_name("spool").glob("*.json")):
                content = file.read_bytes()
                try:
                    message = message_from(PluginMessage.model_validate_json(content), self._command_names)
                except Exception as error:  # It would fail again, and block all behind it.
                    log.warning("%s could not be read (%s), and was set aside", file, type(error).__name__)
                    file.replace(file.with_suffix(".damaged"))
                    continue
                if message:
                    await inbox.accept(message)
                file.unlink()

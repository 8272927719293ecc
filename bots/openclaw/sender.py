"""Sends to an OpenClaw chat window, through our plugin, or else the `openclaw` program."""

import asyncio
import json
import re
import threading
import time
from collections import Counter
from uuid import uuid4

from bots.common.local import LocalSender
from bots.openclaw.outbound import ReplyFormatter
from bots.openclaw.window import ACCOUNT_MARK, AFTER_TURN_PREFIX, TICKET_MARK, TOPIC_MARK
from relay.agents.openclaw.plugin import GatewayBusy, Plugin, PluginUnreachable
from relay.agents.openclaw.plugin_install import plugin_installed
from relay.agents.openclaw.program import Program
from relay.base import OPENCLAW, WEB_CHAT, Chat, Text, UserError
from relay.bus.bus import Bus
from relay.chat.adapter import Outgoing, TryAgain, Undeliverable
from relay.chat.reply import Reply

# `openclaw message` loads every plugin first, which takes over a minute on a small, busy machine.
TIMEOUT_SECONDS = 120
# A turn may never end. What can fail one is a message that lands as it starts.
_TURN_TIMEOUT_SECONDS = 120.0
_TURN_POLL_SECONDS = 0.5
# OpenClaw cuts a message to each channel's limit. This keeps one argument under the system's, 128 KB.
_MAX_MESSAGE_CHARS = 16_000
# A retried message holds up its chat's replies, so only a fault known to be transient is retried for long.
_MAX_UNKNOWN_FAILURES = 3
_MAX_PROCESSES = 4  # Each `openclaw` is a whole Node program, and a briefing may go to many chats at once.
_TRANSIENT = re.compile(
    r"not running|no answer|time[d ]*out|network|fetch failed|socket|unavailable|starting|too many|rate.?limit"
    r"|another OpenClaw process|\bE(?:CONN|NET|HOST|AI_|NOTFOUND|PIPE)|\b(?:429|50[0-9])\b",
    re.IGNORECASE,
)


class OpenClawSender(LocalSender):
    """Sends a message once the agent's current turn is over. It needs no running relay."""

    platform = OPENCLAW

    def __init__(self, bus: Bus) -> None:
        self._context = bus.context
        self._formatter = ReplyFormatter(bus.commands)
        self._failures: Counter[str] = Counter()
        self._needs_agent_id = False
        self._processes = threading.Semaphore(_MAX_PROCESSES)

    def fits(self, reply: Reply) -> bool:
        return len(reply.plain()) <= _MAX_MESSAGE_CHARS

    async def send(self, outgoing: Outgoing) -> None:
        failures = self._failures.pop(outgoing.key, 0)
        try:
            await self._send_after_turn(outgoing)
        except UserError as error:
            failure = Text(
                f"OpenClaw did not send it: {error.text.en}. Check with `openclaw channels status`.",
                f"OpenClaw 没能发出：{error.text.zh}。请用 `openclaw channels status` 检查。",
            )
            failures += not _is_transient(error)
            if failures == _MAX_UNKNOWN_FAILURES:
                raise Undeliverable(failure) from None
            self._failures[outgoing.key] = failures
            raise TryAgain(failure) from None

    async def _send_after_turn(self, outgoing: Outgoing) -> None:
        chat, handle = outgoing.chat, outgoing.reply_handle
        text = self._formatter.format(outgoing.reply, chat.id)
        asked_in = handle.removeprefix(AFTER_TURN_PREFIX) if handle.startswith(AFTER_TURN_PREFIX) else ""
        asked_in, _, ticket = asked_in.partition(TICKET_MARK)
        session = chat.topic if chat.id == WEB_CHAT else asked_in
        deadline = time.monotonic() + _TURN_TIMEOUT_SECONDS
        while not await self._context.threads.run_slow(self._send, chat, text, session, ticket):
            await asyncio.sleep(_TURN_POLL_SECONDS)
            if time.monotonic() > deadline:
                session = ""

    def _send(self, chat: Chat, text: str, after: str, ticket: str) -> bool:
        """False if a turn is under way in the session `after`."""
        target, _, account = chat.topic.partition(ACCOUNT_MARK)
        # Telegram's channel takes a topic as part of the target.
        target, _, thread = target.partition(TOPIC_MARK) if chat.id == "feishu" else (target, "", "")
        if plugin_installed(self._context.openclaw):
            message = {"channel": chat.id, "to": target, "accountId": account, "threadId": thread}
            message |= {"after": after, "ticket": ticket}
            try:
                return Plugin(self._context.openclaw).send(_without_empty(message) | {"text": text})
            except GatewayBusy:
                raise
            except PluginUnreachable:
                pass  # The program needs neither a gateway nor a recent plugin.
            except UserError as error:
                if _is_transient(error):  # Otherwise the target may be a name, which only the program looks up.
                    raise
        self._send_with_program(chat.id, target, account, thread, text)
        return True

    def _send_with_program(self, channel: str, target: str, account: str, thread: str, text: str) -> None:
        if channel == WEB_CHAT:  # It is no channel, so its messages go straight into the session.
            self._call("chat.inject", sessionKey=target, message=text, label="sayonce")
            return
        if not self._needs_agent_id:
            try:
                where = {"channel": channel, "target": target, "account": account, "thread-id": thread}
                self._run("message", "send", **where, message=text)
                return
            except UserError as error:
                # A team with no `systemAgent` cannot use that command, and the gateway's own call takes an agent.
                if "no explicit owner" not in error.text.en:
                    raise
                self._needs_agent_id = True
        agent_id = next((agent.id for agent in self._context.team.in_openclaw), "")
        # The gateway answers a key that it knows with the earlier outcome, be that a failure.
        route = {"channel": channel, "to": target, "accountId": account, "threadId": thread, "agentId": agent_id}
        self._call("send", **route, message=text, idempotencyKey=uuid4().hex)

    def _call(self, method: str, **parameters: str) -> None:
        given = json.dumps(_without_empty(parameters), ensure_ascii=False)
        self._run("gateway", "call", method, params=given, timeout=str((TIMEOUT_SECONDS - 15) * 1000))

    def _run(self, *command: str, **options: str) -> None:
        # Each value is joined to its option, so that none can be read as an option itself.
        joined = [f"--{name}={value}" for name, value in options.items() if value]
        with self._processes:
            Program(self._context.openclaw).run(*command, *joined, "--json", seconds=TIMEOUT_SECONDS)


def _is_transient(error: UserError) -> bool:
    return isinstance(error, GatewayBusy) or bool(_TRANSIENT.search(error.text.en))


def _without_empty(fields: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}

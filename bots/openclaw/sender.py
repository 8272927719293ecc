"""Speaks first in an OpenClaw window, through the `openclaw` program."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Sequence
from uuid import uuid4

from bots.openclaw.outbound import Writer
from bots.openclaw.window import ACCOUNT_MARK
from relay.bus import Bus
from relay.chat.adapter import Outgoing, Rate, TryAgain, Undeliverable
from relay.chat.message import OPENCLAW, WEB_CHAT, Chat
from relay.chat.reply import Reply
from relay.openclaw.program import Program
from relay.text import Problem, Text

# `openclaw message` loads every plugin first, which takes over a minute on a small, busy machine.
TIMEOUT_SECONDS = 120
# OpenClaw cuts a message to each channel's limit. This keeps one argument under the system's, 128 KB.
_MOST_CHARACTERS = 16_000
# A retried letter holds up its chat's replies, so only what is known to pass is retried for long.
_TRIES_WHEN_IN_DOUBT = 3
_PASSING = re.compile(
    r"not running|no answer|time[d ]*out|network|fetch failed|socket|unavailable|starting|too many|rate.?limit"
    r"|another OpenClaw process|\bE(?:CONN|NET|HOST|AI_|NOTFOUND|PIPE)|\b(?:429|50[0-9])\b",
    re.IGNORECASE,
)


class OpenClawSender:
    platform = OPENCLAW

    def __init__(self, bus: Bus) -> None:
        self._relay = bus.relay
        self._writer = Writer(bus.commands)
        self._failures: Counter[str] = Counter()
        self._must_name_an_agent = False

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return ()

    def fits(self, reply: Reply) -> bool:
        return len(reply.plain()) <= _MOST_CHARACTERS

    async def send(self, outgoing: Outgoing) -> None:
        failures = self._failures.pop(outgoing.key, 0)
        try:
            await asyncio.to_thread(self._send, outgoing)
        except Problem as problem:
            cause = problem.text
            failure = Text(
                f"OpenClaw did not send it: {cause.en}. Check with `openclaw channels status`.",
                f"OpenClaw 没能发出：{cause.zh}。请用 `openclaw channels status` 检查。",
            )
            failures += not _PASSING.search(cause.en)
            if failures == _TRIES_WHEN_IN_DOUBT:
                raise Undeliverable(failure) from None
            self._failures[outgoing.key] = failures
            raise TryAgain(failure) from None

    async def close(self) -> None:
        """Each send is a process of its own."""

    def _send(self, outgoing: Outgoing) -> None:
        channel, text = outgoing.chat.id, self._writer.text_of(outgoing.reply)
        if channel == WEB_CHAT:  # It is no channel, so its messages go straight into the session.
            self._call("chat.inject", sessionKey=outgoing.chat.topic, message=text, label="sayonce")
            return
        target, _, account = outgoing.chat.topic.partition(ACCOUNT_MARK)
        if not self._must_name_an_agent:
            try:
                self._run("message", "send", channel=channel, target=target, account=account, message=text)
                return
            except Problem as problem:
                # A team with no `systemAgent` cannot use that command, and the gateway's own call takes an agent.
                if "no explicit owner" not in problem.text.en:
                    raise
                self._must_name_an_agent = True
        agent_id = next((agent.id for agent in self._relay.team.agents if agent.in_openclaw), "")
        # The gateway answers a key that it knows with the earlier outcome, be that a failure.
        route = {"channel": channel, "to": target, "accountId": account, "agentId": agent_id}
        self._call("send", **route, message=text, idempotencyKey=uuid4().hex)

    def _call(self, method: str, **parameters: str) -> None:
        given = json.dumps({name: value for name, value in parameters.items() if value}, ensure_ascii=False)
        self._run("gateway", "call", method, params=given, timeout=str((TIMEOUT_SECONDS - 15) * 1000))

    def _run(self, *command: str, **options: str) -> None:
        # Each value is joined to its option, so that none can be read as an option itself.
        joined = [f"--{name}={value}" for name, value in options.items() if value]
        Program(self._relay.openclaw).run(*command, *joined, "--json", seconds=TIMEOUT_SECONDS)

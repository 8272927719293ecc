"""Speaks first in an OpenClaw window, through the `openclaw` program."""

import asyncio
import json
import re

from bots.openclaw.outbound import Writer
from bots.openclaw.window import ACCOUNT_MARK
from relay.bus import Bus
from relay.chat.adapter import Outgoing, TryAgain, Undeliverable
from relay.chat.message import OPENCLAW, WEB_CHAT, Chat
from relay.chat.reply import Reply
from relay.openclaw.program import Program
from relay.text import Problem, Text

TIMEOUT_SECONDS = 60
# OpenClaw cuts a message to each channel's limit. This keeps one argument well under the system's, 128 KB.
_MOST_CHARACTERS = 16_000
# A retried letter holds up the chat's replies, so only what is known to pass is retried.
_PASSING = re.compile(
    r"not running|no answer|time[d ]*out|network|fetch failed|socket|closed|unavailable|starting|too many|rate.?limit"
    r"|\bE(?:CONN|NET|HOST|AI_|NOTFOUND|PIPE)|\b(?:429|50[0-9])\b",
    re.IGNORECASE,
)


class OpenClawSender:
    platform = OPENCLAW

    def __init__(self, bus: Bus) -> None:
        self._openclaw = bus.relay.openclaw
        self._writer = Writer(bus.commands)

    def fits(self, reply: Reply) -> bool:
        return len(reply.plain()) <= _MOST_CHARACTERS

    async def send(self, outgoing: Outgoing) -> None:
        try:
            await asyncio.to_thread(self._send, outgoing.chat, self._writer.text_of(outgoing.reply))
        except Problem as problem:
            cause = problem.text
            failure = Text(
                f"OpenClaw did not send it: {cause.en}. Check with `openclaw channels status`.",
                f"OpenClaw 没能发出：{cause.zh}。请用 `openclaw channels status` 检查。",
            )
            raise (TryAgain if _PASSING.search(cause.en) else Undeliverable)(failure) from None

    async def close(self) -> None:
        """Each send is a process of its own."""

    def _send(self, chat: Chat, text: str) -> None:
        # Each value is joined to its option, so that none can be read as an option itself.
        if chat.id == WEB_CHAT:  # It is no channel, so its messages go straight into the session.
            note = json.dumps({"sessionKey": chat.topic, "message": text, "label": "sayonce"}, ensure_ascii=False)
            arguments = ["gateway", "call", "chat.inject", f"--params={note}"]
        else:
            target, _, account = chat.topic.partition(ACCOUNT_MARK)
            arguments = ["message", "send", f"--channel={chat.id}", f"--target={target}", f"--message={text}"]
            arguments += [f"--account={account}"] if account else []
        Program(self._openclaw).run(*arguments, "--json", seconds=TIMEOUT_SECONDS)

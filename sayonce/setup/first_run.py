"""The first real correction and a test briefing."""

import re
from contextlib import suppress

import typer

from relay.base import Text, UserError
from sayonce.terminal.briefing import print_briefing
from sayonce.terminal.prompts import ask, can_ask, wait_or_skip
from sayonce.terminal.terminal import Terminal

_REMEMBER_PREFIX = re.compile(r"^(?:[/／]remember\s|remember\s*[:：]|[记記]住\s*[:：])", re.IGNORECASE)
_SAY_IT_IN_CHAT = Text(
    "\nNow give your first correction in that chat, such as:\n  /remember no emoji in anything we publish",
    "\n现在在那个聊天里发第一条纠正，以「记住：」开头，比如：\n  记住：对外发布的内容不要用表情",
)
_TYPE_IT = Text("Your first correction, for every agent", "给所有 Agent 的第一条纠正，比如「记住：报价一律用美元」")
_SUBSCRIBE = Text(
    "\nSend /brief here in the chat that should get the morning briefing.",
    "\n想在哪个聊天里收每日简报，就在那里发 /brief here（对 sayonce 自己的机器人也可以说「简报 这里」）。",
)


def first_correction(terminal: Terminal, rule: str, *, in_chat: bool) -> bool:
    """Asks for a first rule. Returns whether one was given now."""
    if rule:
        return _remember(terminal, rule)
    if terminal.findings()["rules"].data or not can_ask():
        return False
    if in_chat:
        terminal.say(_SAY_IT_IN_CHAT)
        if wait_or_skip(terminal, lambda: bool(terminal.findings()["rules"].data)):
            terminal.context.sync.run()
            terminal.say(*terminal.findings()["agents"].lines)
            return True
    while rule := ask(terminal, _TYPE_IT):
        try:
            return _remember(terminal, rule)
        except UserError as error:
            terminal.failure(error.text)
    return False


def first_briefing(terminal: Terminal, *, in_chat: bool) -> None:
    def has_subscribers() -> bool:
        return bool(terminal.findings()["briefing"].data["to"])

    if not has_subscribers() and in_chat and can_ask():
        terminal.say(_SUBSCRIBE)
        wait_or_skip(terminal, has_subscribers)
    terminal.say(Text("\nA test briefing, of yesterday:\n", "\n试发一份昨天的简报：\n"))
    with suppress(typer.Exit):  # It has said which chat it did not reach, and set-up goes on.
        print_briefing(terminal, "", "", send=has_subscribers(), as_json=False)
    terminal.say(*terminal.findings()["briefing"].lines)


def _remember(terminal: Terminal, rule: str) -> bool:
    with suppress(typer.Exit):  # The receipt has said what is pending.
        terminal.remember(_REMEMBER_PREFIX.sub("", rule), (), private=False)
    return True

"""Finds the command in a message, as people really type it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from relay.base import half_width
from relay.chat.message import Message
from relay.commands.command import Command

_OPENS_WITH_A_COLON = re.compile(r"\s+(?=:[!-~])")  # As in "/remember :wq saves and quits".


@dataclass(frozen=True)
class ParsedCommand:
    command: Command
    argument: str
    slashed: bool = False


class CommandParser:
    """Matches the start of a message against the commands' names, with or without a slash."""

    def __init__(self, commands: Iterable[Command]) -> None:
        self._by_name = {name: command for command in commands for name in (command.name, *command.other_names)}
        names = "|".join(map(re.escape, sorted(self._by_name, key=len, reverse=True)))
        self._opening = re.compile(
            rf"[\s\u200b\ufeff]*(?P<slash>/)?(?:请|請|please\s+)?(?P<name>(?a:{names}))(?:(?<![a-z])|(?![a-z0-9_/'’-]))"
            rf"(?P<gap>\s*(?P<colon>:)\s*|[\s,]*)",
            re.IGNORECASE,
        )

    def parse(self, message: Message, is_agent: Callable[[str], bool]) -> ParsedCommand | None:
        found = self._opening.match(half_width(message.text))
        if not found or message.forwarded:
            return None
        command, argument = self._by_name[found["name"].lower()], message.text[found.end() :].strip()
        if found["slash"]:
            if attached := _OPENS_WITH_A_COLON.match(message.text, found.end("name")):
                argument = message.text[attached.end() :].strip()
            return ParsedCommand(command, argument, slashed=True)
        # Many a message that is not for us opens with "Private:".
        if command.takes_text and found["colon"] and (message.addressed or found["name"].lower() != "private"):
            return ParsedCommand(command, argument)
        if not message.addressed:
            return None
        # 记住 with a pause after it is an order; 记住了 and "remember when" are not.
        paused = found["gap"] or (command.name == "private" and not argument.startswith(("了", "吗", "嗎")))
        if command.takes_text and paused and not found["name"].isascii() and not argument.endswith(("?", "？")):
            return ParsedCommand(command, argument)
        # 请问 opens any polite question.
        if command.opens_with_agent and not found["name"].isascii() and not re.search("[请請]", found[0]):
            named = re.match(r"([^\s,:]+)[\s,:]+\S", half_width(argument))
            if named and is_agent(named[1]):
                return ParsedCommand(command, argument)
        rest = half_width(argument).rstrip(" .。!?~")
        if not rest or (command.takes_agent and is_agent(rest)):
            return ParsedCommand(command, rest)
        if found["gap"].isspace() and not found["name"].isascii() and re.fullmatch(command.after_a_space, rest):
            return ParsedCommand(command, rest)
        return ParsedCommand(command, argument) if re.fullmatch(command.bare, rest, re.IGNORECASE) else None

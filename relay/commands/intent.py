"""Decides what a message asks of us, without touching the database."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from relay.agents.names import AgentNames
from relay.chat.message import Message
from relay.commands.command import Answer, Command, Request
from relay.commands.detection import Detection, detect, propose, take_correction, withdraw_proposals
from relay.commands.help import hint
from relay.commands.parser import CommandParser
from relay.context import Context
from relay.nlp.corrections.classifier import Verdict


@dataclass(frozen=True)
class Intent:
    """The handler to run for a message, with its argument."""

    run: Callable[[Request], Answer]
    argument: str = ""
    scope: tuple[str, ...] = ()
    is_explicit: bool = False
    """Only then is a stranger told no. Whatever else they say in a group is none of our business."""
    for_strangers: bool = False
    handles_edits: bool = False
    """The handler accepts an edit of a message that has already changed the rules."""
    dedup_action: str = ""
    """Names a change that must not be made again when another bot in the group receives it too."""


class Interpreter:
    """Turns a message into an Intent: a command, a correction in plain words, or a hint."""

    def __init__(self, context: Context, commands: Iterable[Command]) -> None:
        self._context = context
        self._parser = CommandParser(commands)

    def intent_of(self, message: Message) -> Intent | None:
        names = self._names()
        if command := self._command_in(message, names):
            return command
        found = detect(message, names)
        if found.verdict is Verdict.CORRECTION:
            # An overheard one only proposes, and a repeated proposal is dropped anyway.
            action = "remember" if message.addressed else ""
            return Intent(
                take_correction, found.words, found.scope, message.addressed, handles_edits=True, dedup_action=action
            )
        if message.addressed:
            return Intent(hint, is_explicit=True, handles_edits=True)
        return Intent(withdraw_proposals) if message.edited_at else None

    def unclear_detection(self, message: Message) -> Detection | None:
        names = self._names()
        found = detect(message, names)
        return found if found.verdict is Verdict.UNCLEAR and not self._command_in(message, names) else None

    def _names(self) -> AgentNames:
        return AgentNames(self._context.team.everyone, self._context.options.groups)

    def _command_in(self, message: Message, names: AgentNames) -> Intent | None:
        scope: tuple[str, ...] = ()
        parsed = self._parser.parse(message, names.knows)
        if parsed is None:  # 小创，记住：…
            scope, words = names.called(message.text)
            parsed = self._parser.parse(replace(message, text=words), names.knows) if scope else None
        if parsed is None or (scope and not parsed.command.takes_text):
            return None
        gives_rules = parsed.command.takes_text
        if gives_rules and message.for_someone_else and not (parsed.slashed or scope):
            # "Remember: …" in reply to a colleague may well be meant for them.
            return Intent(propose, parsed.argument) if parsed.command.name == "remember" else None
        for_us = message.addressed or (gives_rules and parsed.slashed)
        command = parsed.command
        action = command.name if gives_rules or command.name == "undo" else ""
        return Intent(command.run, parsed.argument, scope, for_us, command.for_strangers, gives_rules, action)

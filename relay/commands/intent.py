"""Decides what a message asks of us, without touching the database."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from relay.agents.names import AgentNames
from relay.chat.message import Message
from relay.commands.command import Answer, Command, Request
from relay.commands.detection import Detection, detect, propose, take_correction, withdraw
from relay.commands.help import hint
from relay.commands.parser import CommandParser
from relay.context import Context
from relay.nlp.corrections.classifier import Verdict


@dataclass(frozen=True)
class Intent:
    run: Callable[[Request], Answer]
    argument: str = ""
    scope: tuple[str, ...] = ()
    plainly_for_us: bool = False
    """Only then is a stranger told no. Whatever else they say in a group is none of our business."""
    for_strangers: bool = False
    revises: bool = False
    """It knows what to do when a message that has already changed the rules is edited."""
    deed: str = ""
    """Names a change that must not be made again when another bot in the group hears it too."""


class Interpreter:
    def __init__(self, context: Context, commands: Iterable[Command]) -> None:
        self._context = context
        self._grammar = CommandParser(commands)

    def intent_of(self, message: Message) -> Intent | None:
        names = self._names()
        if command := self._command_in(message, names):
            return command
        heard = detect(message, names)
        if heard.verdict is Verdict.CORRECTION:
            # An overheard one only proposes, and a repeated proposal is dropped anyway.
            for_us = message.addressed
            return Intent(
                take_correction, heard.words, heard.scope, for_us, revises=True, deed="remember" if for_us else ""
            )
        if message.addressed:
            return Intent(hint, plainly_for_us=True, revises=True)
        return Intent(withdraw) if message.edited_at else None

    def doubt_about(self, message: Message) -> Detection | None:
        names = self._names()
        heard = detect(message, names)
        return heard if heard.verdict is Verdict.UNCLEAR and not self._command_in(message, names) else None

    def _names(self) -> AgentNames:
        return AgentNames(self._context.team.everyone, self._context.options.groups)

    def _command_in(self, message: Message, names: AgentNames) -> Intent | None:
        scope: tuple[str, ...] = ()
        call = self._grammar.parse(message, names.knows)
        if call is None:  # 小创，记住：…
            scope, words = names.called(message.text)
            call = self._grammar.parse(replace(message, text=words), names.knows) if scope else None
        if call is None or (scope and not call.command.takes_text):
            return None
        gives_rules = call.command.takes_text
        if gives_rules and message.for_someone_else and not (call.slashed or scope):
            # "Remember: …" in reply to a colleague may well be meant for them.
            return Intent(propose, call.argument) if call.command.name == "remember" else None
        for_us = message.addressed or (gives_rules and call.slashed)
        command = call.command
        deed = command.name if gives_rules or command.name == "undo" else ""
        return Intent(command.run, call.argument, scope, for_us, command.for_strangers, gives_rules, deed)

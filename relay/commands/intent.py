"""Decides what a message asks of us, without writing to the database."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from relay.agents.names import AgentNames
from relay.chat.message import Message
from relay.commands.command import Answer, Command, Request
from relay.commands.last_action import run_as_action
from relay.commands.parser import CommandParser
from relay.commands.remember import propose_rule
from relay.commands.talk.talk import Talk
from relay.commands.voice import parse_speech, propose_speech, take_voice_note
from relay.context import Context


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
    may_be_suggested: bool = False
    """From a non-owner it is a suggestion, in a chat that takes them."""


Recogniser = Callable[[Message], Intent | None]


class Interpreter:
    """Turns a message into an Intent: a command, a voice note, or plain words said to us."""

    def __init__(self, context: Context, commands: Sequence[Command], recognisers: Sequence[Recogniser] = ()) -> None:
        self._context = context
        self._parser = CommandParser(commands)
        self._recognisers = recognisers
        self.talk = Talk(context, commands)

    def intent_of(self, message: Message) -> Intent | None:
        names = self._context.agent_names
        if message.voice and message.addressed and not (message.text or message.forwarded or message.edited_at):
            return Intent(take_voice_note, is_explicit=True)
        if message.spoken and parse_speech(message.text, names).is_order:
            return Intent(propose_speech)
        if not message.spoken and (command := self._command_in(message, names)):
            return command
        for recognise in () if message.spoken or message.forwarded else self._recognisers:
            if intent := recognise(message):
                return replace(intent, run=partial(run_as_action, intent.run))
        if message.addressed:
            scope, words = names.called(message.text)
            return Intent(self.talk.answer, words, scope, is_explicit=True, handles_edits=True, dedup_action="remember")
        return None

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
            is_shared = parsed.command.name == "remember"
            return Intent(propose_rule, parsed.argument, may_be_suggested=True) if is_shared else None
        for_us = message.addressed or (gives_rules and parsed.slashed)
        command = parsed.command
        action = command.name if gives_rules or command.name in ("undo", "ask") else ""
        intent = Intent(command.run, parsed.argument, scope, for_us, command.for_strangers, gives_rules, action)
        return replace(intent, may_be_suggested=command.name == "remember")

"""Chooses the answer to an owner's plain words: at once where they are clear, else with the model's help."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection

from relay.base import Chat, Text, UserError
from relay.base.redaction import masked
from relay.chat.message import Message
from relay.chat.reply import Reply, fits_a_button
from relay.commands.command import Answer, Command, Request
from relay.commands.help import hint
from relay.commands.proposing import source_of, withdraw_proposals
from relay.commands.receipts import quoted
from relay.commands.talk import clarity, corrections, dismissals, second_thoughts
from relay.commands.talk.meaning import CHANGES, Meaning, private_texts, proposals_from, query_for
from relay.commands.talk.questions import Lookup, lookup_for
from relay.commands.undo import offer_undo
from relay.context import Context
from relay.messaging.outbox import DeferredReply, Outbox
from relay.rules.rule import MAX_RULE_CHARS, Rule

Compose = Callable[[Reply | DeferredReply], Reply]

_MAX_STORED_QUOTE_CHARS = 8_000
_WHAT_IS_MEANT = Text(
    "What do you mean? I changed nothing. To drop an item of the briefing: /dismiss N3. To remove a rule: /forget R12. "
    "To give one: /remember TEXT",
    "你指的是什么？我没有做任何改动。不再提醒简报里的某一项：不再提醒 N3；删除规则：忘掉 R12；记下规则：记住：内容",
)


class Talk:
    """The handler for a message that is addressed to us and is no command, and the composers of its replies."""

    def __init__(self, context: Context, commands: Sequence[Command]) -> None:
        self._context = context
        self._commands = {command.name: command for command in commands}

    def composers(self, compose: Compose) -> dict[str, Callable[..., Reply]]:
        """`compose` finishes the reply of whichever command turns out to be meant."""
        return {"meaning": partial(self._compose_meaning, compose)}

    def answer(self, request: Request) -> Answer:
        message, words = request.message, request.argument.strip()
        if message.forwarded or not words or words.startswith(("/", "／")):
            return hint(request)
        is_short = len(words) <= MAX_RULE_CHARS
        if is_short and not request.edits_earlier_change and (answer := self._about_earlier_talk(request)):
            return answer
        revision = _revision_in(request) if is_short and not request.edits_earlier_change else None
        if not revision and corrections.is_clear_correction(request):
            return corrections.save_correction(request)
        if request.edits_earlier_change or not is_short:
            return hint(request)
        if message.edited_at:
            withdraw_proposals(request)
        if revision and (revision.is_sure or revision.old.private):
            return corrections.revise(request, revision)
        return _ask_the_model(request) or self._without_a_model(request)

    def _about_earlier_talk(self, request: Request) -> Answer:
        words = request.argument.strip()
        if second_thoughts.is_retraction(words):
            first = Outbox(request.db).first_in_line(str(request.message.chat))
            is_reading = first and isinstance(first.body, DeferredReply) and first.body.composer == "meaning"
            return second_thoughts.retract(request, self._commands["undo"], still_reading=bool(is_reading))
        if (items := dismissals.dismissed_items(words)) and "dismiss" in self._commands:
            return self._run(request, "dismiss", " ".join(items))
        if dismissals.stops_briefings(words):
            return self._offer(request, "brief", "off")
        if rule_id := dismissals.dismissed_rule(words):
            return self._offer(request, "forget", rule_id)
        return None

    def _without_a_model(self, request: Request) -> Answer:
        """The answer by word lists. It changes nothing but proposals, so a composer may run it twice."""
        words = request.argument
        if revision := _revision_in(request):
            return corrections.revise(request, revision)
        if clarity.is_remark(words):
            return None if request.message.edited_at else request.reply(_WHAT_IS_MEANT)
        if answer := corrections.doubtful_correction(request):
            return answer
        lookup = None if request.message.edited_at else lookup_for(words, request.names)
        return (lookup and self._look_up(request, lookup)) or hint(request)

    def _run(self, request: Request, name: str, argument: str) -> Answer:
        return self._commands[name].run(replace(request, argument=argument, scope=()))

    def _look_up(self, request: Request, lookup: Lookup) -> Answer:
        if lookup.command not in self._commands or not lookup.only_reads(request.names):
            return None
        return self._run(request, lookup.command, lookup.argument)

    def _offer(self, request: Request, name: str, argument: str) -> Answer:
        """A button for a command that would change something. None unless it is well formed."""
        if name == "undo":
            return offer_undo(request)
        command, typed = self._commands.get(name), f"/{name} {argument}"
        if not command or name not in CHANGES or not fits_a_button(typed):
            return None
        if not (re.fullmatch(command.bare, argument, re.IGNORECASE) and re.fullmatch(r"[\w ,-]+", argument)):
            return None
        rules = (request.book.get(int(number)) for number in re.findall(r"(?i)\br ?([0-9]{1,9})\b", argument))
        question = Text(
            f"Nothing is changed yet. If this is what you mean, send {typed}\n({command.summary.en})",
            f"还没有改动。如果是这个意思，请发 {typed}\n（{command.summary.zh}）",
        )
        names = [quoted(rule, request.audience) for rule in rules if rule]
        return request.reply(Text.lines([question, *names]), (Text.verbatim(typed), typed))

    def _compose_meaning(self, compose: Compose, said: Mapping[str, Any], change_id: int | None) -> Reply:
        with self._context.database.read() as db:
            query = query_for(_request_from(self._context, db, said), change_id)
        meaning = query.ask()
        with self._context.database.write() as db:
            request = _request_from(self._context, db, said)
            if request.book.history.made_by(request.origin):  # It has been edited into a rule meanwhile.
                return Reply()
            answer = (meaning and self._as_meant(request, meaning, query.rules)) or self._without_a_model(request)
        return compose(answer) if answer else Reply()

    def _as_meant(self, request: Request, meaning: Meaning, shown: Sequence[Rule]) -> Answer:
        """None if the model's answer does not hold up."""
        name, argument = meaning.command.lstrip("/"), meaning.argument.strip()
        if meaning.kind == "rules":
            proposals = list(proposals_from(request, meaning, shown, source_of(request.message)))
            return corrections.propose(request, proposals) if proposals else None
        if meaning.kind == "unclear":
            is_pointing = clarity.points_elsewhere(request.argument) and not clarity.is_remark(request.argument)
            return request.reply(corrections.SAY_IT_IN_FULL if is_pointing else _WHAT_IS_MEANT)
        if meaning.kind == "change":
            return self._offer(request, name, argument)
        if meaning.kind == "other":
            return hint(request)
        try:
            return self._look_up(request, Lookup(name, argument))
        except UserError:
            return None


def _revision_in(request: Request) -> second_thoughts.Revision | None:
    """The revision, unless the words are confided: those must not take the place of a shared rule."""
    return None if corrections.sounds_private(request) else second_thoughts.revision_in(request)


def _ask_the_model(request: Request) -> DeferredReply | None:
    """None if there is no model, or the words hold a credential or something private."""
    message, words = request.message, request.argument
    if not request.context.model or masked(words) != words:
        return None
    if corrections.sounds_private(request) or private_texts(request).are_repeated_in(words):
        return None
    said = {
        "chat": str(message.chat),
        "id": message.id,
        "sender_id": message.sender_id,
        "words": words,
        "scope": list(request.scope),
        "quoted": masked(message.quoted)[:_MAX_STORED_QUOTE_CHARS],
        "sent_at": message.sent_at.isoformat(),
        "private": message.private,
        "edited": bool(message.edited_at),
    }
    change = request.book.history.last_for(request.origin)
    is_own = change and change.origin.sender == request.origin.sender
    return DeferredReply("meaning", {"said": said, "change_id": change.id if change and is_own else None})


def _request_from(context: Context, db: Connection, said: Mapping[str, Any]) -> Request:
    sent_at = datetime.fromisoformat(said["sent_at"])
    message = Message(
        Chat.parse(said["chat"]),
        said["id"],
        said["sender_id"],
        "",
        said["words"],
        sent_at,
        private=said["private"],
        addressed=True,
        quoted=said["quoted"],
        edited_at=sent_at if said["edited"] else None,
    )
    return Request(context, db, message, said["words"], tuple(said["scope"]))

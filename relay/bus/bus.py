"""The bus: a message, its effects and its reply are committed together, once."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from relay.base import UNEXPECTED, Chat, Text, UserError, encodable
from relay.base.redaction import masked
from relay.bus.events import RulesSynced, SendFailed
from relay.bus.feature import Feature
from relay.bus.status import Finding, format_findings, relay_findings
from relay.chat.adapter import MenuEntry
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands import pairing
from relay.commands.command import Answer, Command, Request
from relay.commands.help import help_command, reply_to_duplicate, reply_to_late_edit
from relay.commands.intent import Intent, Interpreter
from relay.commands.registry import commands_with, composers
from relay.commands.suggestions import suggest, takes_suggestions
from relay.context import Context
from relay.detection.intake import overheard_intent, record_turn
from relay.detection.reader import READER_THREADS, Reader
from relay.messaging.chat_names import record_chat_name
from relay.messaging.deduplication import Deduplicator, key_of
from relay.messaging.outbox import DeferredReply, Outbox, OutboxMessage
from relay.messaging.owners import Owners
from relay.store.database import DatabaseUnavailable

KEPT_FOR = timedelta(days=30)
_PRUNE_EVERY = timedelta(hours=1)

log = logging.getLogger(__name__)


class Bus:
    """Takes every incoming message to its command, and holds what the features have registered."""

    def __init__(self, context: Context, features: Sequence[Feature] = ()) -> None:
        self.context = context
        self._features = features
        self.jobs = [job for feature in features for job in feature.jobs]
        self.model_tasks: list[Callable[[], None]] = [
            *[Reader(context, self._publish).run] * READER_THREADS,
            *(task for one in features for task in one.model_tasks),
        ]
        self.routes = [route for feature in features for route in feature.routes]
        self._composers = composers(context)
        commands = commands_with([command for feature in features for command in feature.commands])
        for feature in features:
            self._composers |= feature.composers
        status = Command("status", ("状态", "狀態"), None, Text("See what is working", "查看运行状态"), self._status)
        commands += [status, pairing.PAIR]
        self.commands = [*commands, help_command(commands)]
        recognisers = [one for feature in features for one in feature.recognisers]
        self._interpreter = Interpreter(context, self.commands, recognisers)
        self._composers |= self._interpreter.talk.composers(self.compose)
        self._pruned_at: datetime | None = None

    @property
    def menu(self) -> list[MenuEntry]:
        language = self.context.options.language
        return [
            MenuEntry(command.name, command.summary[language], command.argument[language] if command.argument else "")
            for command in self.commands
            if command.in_menu
        ]

    def accept(self, message: Message) -> bool:
        """Commit the message and say whether a reply will follow.

        Only an outage raises, and then nothing was stored. Any other fault would recur, and block all that follows.
        """
        message = _storable(message)
        try:
            if message.turn:
                record_turn(self.context, message)
                return False
            intent = self._interpreter.intent_of(message) or overheard_intent(self.context, message)
            return intent is not None and self._commit(message, intent, key_of(message))
        except DatabaseUnavailable:
            raise
        except Exception as error:
            return self._skip(message, self._error_reply(error))

    def compose(self, body: Reply | DeferredReply) -> Reply:
        """Everything for a chat passes here. A rule may have been stored before its credential was known for one."""
        try:
            reply = body if isinstance(body, Reply) else self._composers[body.composer](**body.arguments)
            return reply.reworded(partial(masked, certain=True))
        except DatabaseUnavailable:
            raise
        except Exception as error:
            return self._error_reply(error)

    def finish(self, db: Connection, message: OutboxMessage, failure: Text | None) -> None:
        Outbox(db).finished(message, failure)
        if failure:
            self._publish(SendFailed(db, message, failure))

    def follow_up(self) -> None:
        """The writes that a change of rules calls for, and that its receipt does not wait for."""
        self.context.sync.write_overflow()
        self._publish(RulesSynced())

    def run_periodic_tasks(self) -> None:
        self.follow_up()
        for feature in self._features:
            for task in feature.periodic_tasks:
                task()
        self._prune()

    def findings(self, db: Connection) -> list[Finding]:
        return [*relay_findings(self.context, db), *(find(db) for one in self._features for find in one.findings)]

    def _publish(self, event: object) -> None:
        for feature in self._features:
            for subscription in feature.subscriptions:
                if isinstance(event, subscription.event):
                    subscription.handle(event)

    def _prune(self) -> None:
        now = self.context.now()
        if self._pruned_at is None or abs(now - self._pruned_at) >= _PRUNE_EVERY:
            with self.context.database.write() as db:
                Deduplicator(db, now).prune(now - KEPT_FOR)
                Outbox(db).prune(now - KEPT_FOR)
            self._pruned_at = now

    def _commit(self, message: Message, intent: Intent, key: str) -> bool:
        now = self.context.now()
        with self.context.database.write() as db:
            owners, deduplicator = Owners(db, self.context.options), Deduplicator(db, now)
            if owners.includes(message):
                owners.record_contact(message, now)
                record_chat_name(db, message)
            elif not intent.for_strangers:
                owners.forget_contact(message)
                if intent.may_be_suggested and takes_suggestions(db, message):
                    intent = Intent(suggest, intent.argument, intent.scope, dedup_action="suggest")
                elif intent.is_explicit:
                    intent = Intent(pairing.refuse)
                else:
                    return False
            if not deduplicator.is_new(message, key):
                return False
            if intent.dedup_action and deduplicator.is_cross_bot_duplicate(
                message, f"{intent.dedup_action} {intent.scope} {intent.argument}"
            ):
                intent = Intent(reply_to_duplicate)
            answer = self._answer(Request(self.context, db, message, intent.argument, intent.scope), intent)
            if isinstance(answer, DeferredReply) and message.awaited:
                answer = replace(answer, in_a_burst="")
            if answer:
                Outbox(db).post(f"reply:{key}", message.chat, answer, now, message.reply_handle)
            return answer is not None

    def _skip(self, message: Message, apology: Reply) -> bool:
        """Put a message that broke us behind us, with an apology if it was said to us."""
        try:
            return message.addressed and self._commit(message, Intent(lambda _: apology), key_of(message))
        except DatabaseUnavailable:
            raise
        except Exception:
            log.exception("Could not answer a message in %s", message.chat)
            return False

    def _answer(self, request: Request, intent: Intent) -> Answer:
        if request.edits_earlier_change and not intent.handles_edits:
            return reply_to_late_edit(request)
        request.db.exec_driver_sql("SAVEPOINT command")  # SQLAlchemy's own compiles two statements every time.
        try:
            return intent.run(request)
        except Exception as error:
            if self.context.database.is_outage(error):
                raise
            request.db.exec_driver_sql("ROLLBACK TO SAVEPOINT command")
            return self._error_reply(error)

    def _error_reply(self, error: Exception) -> Reply:
        if isinstance(error, UserError):
            return self.context.notifier.reply(error.text)
        log.error("A message could not be handled", exc_info=error)
        return self.context.notifier.reply(UNEXPECTED)

    def _status(self, request: Request) -> Reply:
        return request.reply(Text.lines(format_findings(self.findings(request.db), request.audience)))


def _storable(message: Message) -> Message:
    """JSON can carry half of a surrogate pair, and no database or file can."""

    def whole(record: Message | Chat) -> dict[str, Any]:
        texts = ((name, value) for name, value in vars(record).items() if isinstance(value, str))
        return {name: encodable(value) for name, value in texts}

    turn = message.turn and message.turn.reworded(encodable)
    return replace(message, chat=Chat(**whole(message.chat)), turn=turn, **whole(message))

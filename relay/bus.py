"""The bus: a message, its effects and its reply are committed together, once."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from sqlalchemy import Connection, bindparam, select

from relay.chat.adapter import MenuEntry
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands import changing, listing, pairing
from relay.commands.command import Answer, Command, Request
from relay.commands.grammar import Call, Grammar
from relay.commands.guidance import help_command, hint
from relay.commands.receipts import compose_receipt
from relay.commands.scope import Names
from relay.outbox.letters import Later, Outbox
from relay.owners import Owners
from relay.parts import Relay
from relay.schedule import Job
from relay.status import Finding, relay_findings
from relay.store.database import DatabaseUnavailable, is_outage
from relay.store.schema import messages
from relay.text import UNEXPECTED, Problem, Text

log = logging.getLogger(__name__)

_RECEIVED = messages.insert()
_SEEN = select(messages.c.key).where(messages.c.key == bindparam("wanted"))


@dataclass(frozen=True)
class Feature:
    """What another package hands to the bus."""

    commands: Sequence[Command] = ()
    composers: Mapping[str, Callable[..., Reply]] = field(default_factory=dict)
    jobs: Sequence[Job] = ()
    findings: Sequence[Callable[[Connection], Finding]] = ()


class Bus:
    def __init__(self, relay: Relay, features: Sequence[Feature] = ()) -> None:
        self.relay = relay
        self._features = features
        self.jobs = [job for feature in features for job in feature.jobs]
        self._composers: dict[str, Callable[..., Reply]] = {"receipt": partial(compose_receipt, relay)}
        commands = [changing.REMEMBER, changing.PRIVATE, listing.RULES, changing.FORGET, changing.UNDO]
        for feature in features:
            commands += feature.commands
            self._composers |= feature.composers
        status = Command("status", ("状态", "狀態"), None, Text("See what is working", "查看运行状态"), self._status)
        commands += [status, pairing.PAIR]
        self.commands = [*commands, help_command(commands)]
        self._grammar = Grammar(self.commands)

    @property
    def menu(self) -> list[MenuEntry]:
        language = self.relay.options.language
        return [
            MenuEntry(command.name, command.summary[language], command.argument[language] if command.argument else "")
            for command in self.commands
        ]

    def accept(self, message: Message) -> bool:
        """Commit the message and say whether a reply will follow. If this raises, nothing was stored."""
        message = _storable(message)
        call = self._grammar.parse(message, lambda name: Names(self.relay.team.agents).knows(name))
        if call is None and not message.addressed:
            return False
        key, now = f"{message.chat.platform}:{message.chat.id}:{message.id}", self.relay.now()
        with self.relay.database.write() as db:
            if db.execute(_SEEN, {"wanted": key}).first():
                return False
            db.execute(_RECEIVED, {"key": key, "received_at": now})
            answer = self._answer(Request(self.relay, db, message, call.argument if call else ""), call)
            if answer:
                Outbox(db).post(f"reply:{key}", message.chat, answer, now, message.reply_handle)
            return answer is not None

    def compose(self, body: Reply | Later) -> Reply:
        if isinstance(body, Reply):
            return body
        try:
            return self._composers[body.composer](**body.arguments)
        except DatabaseUnavailable:
            raise
        except Exception as error:
            return self._apology(error)

    def findings(self, db: Connection) -> list[Finding]:
        return [*relay_findings(self.relay, db), *(find(db) for one in self._features for find in one.findings)]

    def _answer(self, request: Request, call: Call | None) -> Answer:
        run = call.command.run if call else hint
        if not (call and call.command.for_strangers) and not Owners(request.db, self.relay.options).includes(
            request.message
        ):
            # Unless it is our own /remember, what a stranger says in a group is none of our business.
            meant_for_us = request.message.addressed or (call and call.command.takes_text and _slashed(request.message))
            return pairing.refuse(request) if meant_for_us else None
        request.db.exec_driver_sql("SAVEPOINT command")  # SQLAlchemy's own compiles two statements every time.
        try:
            return run(request)
        except Exception as error:
            if is_outage(error):
                raise
            request.db.exec_driver_sql("ROLLBACK TO SAVEPOINT command")
            return self._apology(error)

    def _apology(self, error: Exception) -> Reply:
        """A message that breaks us is answered and put behind us, or it would block all that follow it."""
        if isinstance(error, Problem):
            return self.relay.voice.reply(error.text)
        log.error("A command failed", exc_info=error)
        return self.relay.voice.reply(UNEXPECTED)

    def _status(self, request: Request) -> Reply:
        return self.relay.voice.reply(
            Text.lines(line for finding in self.findings(request.db) for line in finding.lines)
        )


def _slashed(message: Message) -> bool:
    return message.text.lstrip().startswith(("/", "／"))


def _storable(message: Message) -> Message:
    """JSON can carry half of a surrogate pair, and no database or file can."""
    fields = {
        name: getattr(message, name).encode(errors="replace").decode() for name in ("text", "quoted", "sender_name")
    }
    return replace(message, **fields)

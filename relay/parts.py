"""The relay's long-lived parts, put together."""

from collections.abc import Iterable

from sqlalchemy import Connection

from relay.chat.message import Chat
from relay.chat.reply import Button, Reply
from relay.clock import Clock, system_clock
from relay.openclaw.installation import OpenClaw
from relay.options import Options
from relay.outbox.letters import Outbox
from relay.owners import Owners
from relay.store.database import Database
from relay.text import Text
from relay.workspace.identity import create_identity
from relay.workspace.sync import Sync
from relay.workspace.team import Agent, Team
from relay.workspace.writer import BlockWriter

Choice = tuple[Text, str]
"""A button's label and the command that it stands for."""


class Relay:
    def __init__(self, database: Database, options: Options, openclaw: OpenClaw, clock: Clock = system_clock) -> None:
        self.database = database
        self.options = options
        self.openclaw = openclaw
        self.now = clock
        self.team = Team(database, options, openclaw)
        self.sync = Sync(database, options, self.team, BlockWriter(openclaw), self._warn_about)
        with database.write() as db:
            create_identity(db)
        self.team.refresh()

    def reply(self, text: Text, *choices: Choice) -> Reply:
        language = self.options.language
        return Reply(text[language], buttons=tuple(Button(label[language], command) for label, command in choices))

    def tell_owners(self, db: Connection, key: str, text: Text, *choices: Choice) -> None:
        self.tell(db, Owners(db, self.options).private_chats(), key, text, *choices)

    def tell(self, db: Connection, chats: Iterable[Chat], key: str, text: Text, *choices: Choice) -> None:
        """Speak first, and only once for each key."""
        for chat in chats:
            Outbox(db).post(f"{key}>{chat}", chat, self.reply(text, *choices), self.now())

    def close(self) -> None:
        self.sync.close()
        self.database.close()

    def _warn_about(self, db: Connection, agent: Agent, warning: Text) -> None:
        text = Text(f"⚠ {agent.id}: {warning.en}.", f"⚠ {agent.id}：{warning.zh}。")
        self.tell_owners(db, f"warning:{agent.host}:{agent.id}:{warning.en}", text)

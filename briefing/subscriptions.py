"""Which chats get the daily briefing: those in the settings, as amended from the chats themselves."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from relay.chat.message import Chat
from relay.outbox.letters import Outbox
from relay.store.database import put
from relay.store.schema import subscriptions


def subscribe(db: Connection, chat: Chat, *, wanted: bool, private: bool) -> None:
    put(db, subscriptions, [{"chat": str(chat), "wanted": wanted, "private": private}])


def subscribed_chats(db: Connection, configured: Iterable[Chat]) -> list[Chat]:
    current = Outbox(db).current_address
    asked = [(Chat.parse(row.chat), row.wanted) for row in db.execute(select(subscriptions))]
    # What was asked under a group's present id outranks what was asked before it changed.
    asked.sort(key=lambda entry: current(entry[0]) == entry[0])
    wanted = {current(chat): True for chat in configured} | {current(chat): wish for chat, wish in asked}
    return [chat for chat, wish in wanted.items() if wish]

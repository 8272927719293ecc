"""Tells an answer to the briefing from ordinary chat, such as "N95 masks are out"."""

from datetime import timedelta

from sqlalchemy import Connection

from briefing.ask.parsing import item_ids_in, opening_item
from briefing.item_store import ItemStore, StoredItem
from briefing.recipients import was_briefed
from relay.agents.team import agent_id_of
from relay.chat.message import Message
from relay.context import Context
from relay.rules.rule import fingerprint

_RECENT = timedelta(days=14)
_BRIEFED_WITHIN = timedelta(days=3)
# An unknown number this close to the last one is a typo. One further off is more likely a name, such as N95.
_MAX_MISTYPED_GAP = 10
_QUOTED_WORDS_CHARS = 12
_MAX_QUOTED_CHARS = 8_000


def answer_in(context: Context, message: Message) -> tuple[tuple[str, ...], str] | None:
    """The agents called and the words, if "N1 …" was said to us, in reply to a briefing, or privately after one."""
    if not item_ids_in(message.text[:200]) or message.for_someone_else:
        return None
    names = context.agent_names
    called, words = names.called(message.text)
    if (number := opening_item(words)) is None:
        return None
    with context.database.read() as db:
        quoted = _items_quoted(context, db, message.quoted)
        if message.addressed or quoted:
            is_answer = (
                number in quoted or is_item(context, db, number) or number in mistyped_numbers(context, db, message)
            )
        else:
            is_briefed = message.private and was_briefed(db, message.chat, context.now() - _BRIEFED_WITHIN)
            is_answer = (
                is_briefed and is_item(context, db, number) and opening_item(words, may_be_spaced=False) == number
            )
    return (called, words) if is_answer else None


def is_recent(context: Context, item: StoredItem | None) -> bool:
    return item is not None and context.local_now().date() - item.day <= _RECENT


def is_item(context: Context, db: Connection, number: int) -> bool:
    return is_recent(context, ItemStore(db, context.now()).find(number))


def mistyped_numbers(context: Context, db: Connection, message: Message) -> range:
    """The unknown numbers that count as mistyped items. There are none in what may be meant for a window's agent."""
    last = ItemStore(db, context.now()).last_number()
    is_for_us = message.addressed or _items_quoted(context, db, message.quoted)
    return range(last + 1, last + _MAX_MISTYPED_GAP + 1) if last and is_for_us else range(0)


def _items_quoted(context: Context, db: Connection, quoted: str) -> set[int]:
    """The items that the quoted message names on one line with their agent or their words, as our messages do."""
    store, found = ItemStore(db, context.now()), set()
    for line in quoted[:_MAX_QUOTED_CHARS].split("\n"):
        for item in filter(None, map(store.find, set(item_ids_in(line)))):
            ids = set(map(agent_id_of, item.agents))
            signs = [name for agent in context.team.everyone if agent.id in ids for name in agent.names]
            signs += [one[:_QUOTED_WORDS_CHARS] for one in (item.words.en, item.words.zh)] if item.words else []
            if any(fingerprint(sign) in fingerprint(line) for sign in signs):
                found.add(item.number)
    return found

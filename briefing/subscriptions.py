"""Which chats get the daily briefing: those in the settings, as amended from the chats themselves."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta

from sqlalchemy import Connection, select

from briefing.options import Target
from relay.base import Chat, Text
from relay.bus.scheduler import next_slot
from relay.messaging.outbox import PREMATURE, Outbox
from relay.store.database import put
from relay.store.tables.briefing import subscriptions


def subscribe(db: Connection, chat: Chat, *, wanted: bool, private: bool) -> None:
    put(db, subscriptions, [{"chat": str(chat), "wanted": wanted, "private": private}])


def outbox_key(occasion: str, chat: Chat) -> str:
    return f"briefing:{occasion}>{chat}"


def daily_occasion(db: Connection, day: date, chats: Collection[Chat]) -> str:
    """The id under which a day's scheduled briefing is posted. It changes if a wrong clock posted too soon."""
    occasion = str(day)
    while any((one := Outbox(db).find(outbox_key(occasion, chat))) and one.state == PREMATURE for chat in chats):
        occasion += "+"
    return occasion


def next_briefing(db: Connection, chats: Collection[Chat], schedule: str, now: datetime) -> datetime | None:
    """The next slot at which some chat has not had that day's briefing yet. `now` is in the configured zone."""
    zone = now.tzinfo
    assert zone is not None
    while (slot := next_slot(schedule, now, zone)) and chats:
        occasion = daily_occasion(db, slot.date() - timedelta(1), chats)
        if not all(Outbox(db).find(outbox_key(occasion, chat)) for chat in chats):
            break
        now = datetime.combine(slot.date(), time(23, 59, 59), zone)
    return slot


def subscribed_chats(db: Connection, configured: Iterable[Target]) -> dict[Chat, bool]:
    """The chats, each with whether an owner subscribed it as their private chat."""
    current = Outbox(db).current_address
    asked = [(Chat.parse(row.chat), row) for row in db.execute(select(subscriptions))]
    # What was asked under a group's present id outranks what was asked before it changed.
    asked.sort(key=lambda entry: current(entry[0]) == entry[0])
    chats = {current(target.chat): False for target in configured}
    for chat, row in asked:
        chats.pop(current(chat), None)
        chats |= {current(chat): row.private} if row.wanted else {}
    return chats


def format_time(when: datetime | None) -> Text:
    if when is None:
        return Text("no date in the schedule", "计划里没有的日期")
    return Text.verbatim(f"{when:%F %R} ({when.tzinfo})")

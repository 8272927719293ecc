"""The briefing as the relay sees it: commands, a daily job and a line in the status."""

import threading
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from briefing.commands import briefing_commands
from briefing.options import BriefingOptions
from briefing.subscriptions import daily_occasion, letter_key, moment, next_briefing, subscribed_chats
from relay.base.address import OPENCLAW, Chat
from relay.base.privacy import Audience
from relay.base.text import Text, listed
from relay.bus.feature import Feature
from relay.bus.scheduler import Job, Slot
from relay.bus.status import Finding
from relay.context import Relay
from relay.messaging.outbox import Later, Letter, Outbox
from relay.messaging.owners import Owners
from relay.messaging.routing import claim_window, host_of_window, only_others_reach

if TYPE_CHECKING:
    from briefing.renderer import Editor

NOWHERE = Text(
    "No chat gets the briefing yet. Send /brief here in the one that should, or set `to` under [briefing].",
    "还没有聊天订阅简报。请在想接收的聊天里发 /brief here，或在 [briefing] 下设置 `to`。",
)


class Desk:
    def __init__(self, relay: Relay, options: BriefingOptions) -> None:
        self._relay = relay
        self._options = options
        self._editor: Editor | None = None
        self._hiring = threading.Lock()

    @property
    def editor(self) -> "Editor":
        from briefing.renderer import Editor  # The note reader is slow to import, and most commands read no note.

        with self._hiring:
            self._editor = self._editor or Editor(self._relay, self._options)
            return self._editor

    @property
    def feature(self) -> Feature:
        return Feature(
            commands=briefing_commands(self._options.schedule),
            composers={"briefing": lambda **edition: self.editor.compose(**edition)},
            jobs=[Job("briefing", self._options.schedule, self._post_daily, on_clock_set_back=self._retract)],
            findings=[self._finding],
            chores=[self._publishing()] if self._relay.database.shared else [],
            on_giving_up=[self._report_failure],
        )

    def post(self, occasion: str, day: date, slot: Slot | None = None) -> dict[Chat, str]:
        """Put the briefing in the outbox, once for each occasion and chat, and return the letters' keys."""
        keys, late = {}, bool(slot and slot.late)
        with self._relay.database.write() as db:
            owners = Owners(db, self._relay.options)
            chats = subscribed_chats(db, self._options.targets)
            theirs = self._left_to_others(db, chats)
            for chat, private in chats.items():
                if slot and chat in theirs:
                    continue
                audience = Audience.of_chat(private=private or owners.is_own_chat(chat)).value
                edition = {"day": str(day), "chat": str(chat), "audience": audience, "occasion": occasion, "late": late}
                keys[chat] = letter_key(occasion, chat)
                Outbox(db).post(keys[chat], chat, Later("briefing", edition), self._relay.now())
        return keys

    def _publishing(self) -> Callable[[], None]:
        from briefing.host_days import Publisher

        return Publisher(self._relay, self._options).publish

    def _left_to_others(self, db: Connection, chats: Iterable[Chat]) -> set[Chat]:
        """The host that reaches a chat posts there by its own schedule."""
        options, configured = self._relay.options, {target.chat for target in self._options.targets}
        for chat in configured:
            if chat.platform == OPENCLAW and host_of_window(db, chat) is None:
                claim_window(db, chat, options.host)
        return only_others_reach(db, chats, options.host, options.platforms) - configured

    def _post_daily(self, slot: Slot) -> None:
        yesterday = slot.due.date() - timedelta(1)
        with self._relay.database.read() as db:
            occasion = daily_occasion(db, yesterday, subscribed_chats(db, self._options.targets))
        if occasion != str(yesterday) and slot.late and self._is_as_archived(occasion, yesterday):
            return  # The clock was behind for a while, and had been right before.
        if not self.post(occasion, yesterday, slot) or self._relay.database.shared:
            self.editor.for_posting(occasion, yesterday)  # This host may send none, but its archive goes on.

    def _is_as_archived(self, occasion: str, day: date) -> bool:
        before = self.editor.archive.read(day)
        self.editor.for_posting(occasion, day)
        return before is not None and self.editor.archive.read(day) == before

    def _retract(self, db: Connection, slots: Sequence[datetime]) -> None:
        """A briefing of a day that is not over is not that day's briefing."""
        today = self._relay.now().astimezone(self._relay.options.timezone).date()
        for day in {slot.date() - timedelta(1) for slot in slots if slot.date() > today}:
            Outbox(db).mark_premature(f"briefing:{day}")

    def _report_failure(self, db: Connection, letter: Letter, cause: Text) -> None:
        if letter.key.startswith("briefing:"):
            alert = Text(
                f"⚠ The briefing did not reach {letter.chat}: {cause.en}", f"⚠ 简报没能发到 {letter.chat}：{cause.zh}"
            )
            self._relay.voice.tell_owners(db, f"unreached:{letter.chat}:{self._relay.now():%G-%V}", alert)

    def _finding(self, db: Connection) -> Finding:
        subscribed = subscribed_chats(db, self._options.targets)
        now = self._relay.now().astimezone(self._relay.options.timezone)
        upcoming, chats = next_briefing(db, subscribed, self._options.schedule, now), list(map(str, subscribed))
        when, names = moment(upcoming), listed(chats)
        line = (
            Text(f"Next briefing: {when.en}, to {names.en}.", f"下一次简报：{when.zh}，发往 {names.zh}。")
            if chats
            else NOWHERE
        )
        last = Outbox(db).last_sent("briefing:")
        data = {"next": upcoming and upcoming.isoformat(), "last": last and last.astimezone(now.tzinfo).isoformat()}
        return Finding("briefing", data | {"to": chats}, [line], private=True)

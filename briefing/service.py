"""The briefing feature: its commands, daily job and status line."""

import threading
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from briefing.commands import briefing_commands
from briefing.options import BriefingOptions
from briefing.subscriptions import daily_occasion, format_time, next_briefing, outbox_key, subscribed_chats
from relay.base import OPENCLAW, Chat, Text, format_cause, listed
from relay.base.privacy import Audience
from relay.bus.events import SendFailed, Subscription
from relay.bus.feature import Feature
from relay.bus.job_results import last_results
from relay.bus.scheduler import Job, Slot, next_slot
from relay.bus.status import Finding
from relay.context import Context
from relay.messaging.chat_names import format_chat, spaced
from relay.messaging.outbox import DeferredReply, Outbox
from relay.messaging.owners import Owners
from relay.messaging.routing import chats_of_other_hosts, claim_window, host_of_window

if TYPE_CHECKING:
    from briefing.renderer import Renderer

# Three looks, so that a model which was down gets another try. A day that has not changed costs no further call.
_PREPARE_AHEAD = timedelta(minutes=45)
_PREPARE_INTERVAL = timedelta(minutes=15)

NO_SUBSCRIBERS = Text(
    "No chat gets the briefing yet. Send /brief here in the one that should, or set `to` under [briefing].",
    "还没有聊天订阅简报。请在想接收的聊天里发 /brief here，或在 [briefing] 下设置 `to`。",
)


class BriefingService:
    """Posts the briefing to the subscribed chats, on schedule or on request."""

    def __init__(self, context: Context, options: BriefingOptions) -> None:
        self._context = context
        self._options = options
        self._renderer: Renderer | None = None
        self._renderer_lock = threading.Lock()
        self._next_look: tuple[datetime, datetime] | None = None

    @property
    def renderer(self) -> "Renderer":
        from briefing.renderer import Renderer  # The note reader is slow to import, and most commands read no note.

        with self._renderer_lock:
            self._renderer = self._renderer or Renderer(self._context, self._options)
            return self._renderer

    @property
    def feature(self) -> Feature:
        return Feature(
            commands=briefing_commands(self._options.schedule),
            composers={"briefing": lambda **params: self.renderer.compose(**params)},
            jobs=[Job("briefing", self._options.schedule, self._post_daily, on_clock_set_back=self._mark_premature)],
            findings=[self._finding],
            periodic_tasks=[self._publisher_task()] if self._context.database.shared else [],
            model_tasks=[self._prepare] if self._context.model or self._context.model.borrows else [],
            subscriptions=[Subscription(SendFailed, self._report_failure)],
        )

    def post(self, occasion: str, day: date, slot: Slot | None = None) -> dict[Chat, str]:
        """Put the briefing in the outbox, once for each occasion and chat, and return the messages' keys."""
        keys, late = {}, bool(slot and slot.late)
        with self._context.database.write() as db:
            owners = Owners(db, self._context.options)
            chats = subscribed_chats(db, self._options.targets)
            theirs = self._other_hosts_chats(db, chats)
            for chat, private in chats.items():
                if slot and chat in theirs:
                    continue
                audience = Audience.of_chat(private=private or owners.is_own_chat(chat)).value
                params = {"day": str(day), "chat": str(chat), "audience": audience, "occasion": occasion, "late": late}
                keys[chat] = outbox_key(occasion, chat)
                Outbox(db).post(keys[chat], chat, DeferredReply("briefing", params), self._context.now())
        return keys

    def _prepare(self) -> None:
        """Has the day summed up ahead of its briefing, so that a slow model does not make that late."""
        context, now = self._context, self._context.local_now()
        if self._next_look and self._next_look[0] <= now < self._next_look[1]:
            return
        self._next_look = (now, now + _PREPARE_INTERVAL)
        slot = next_slot(self._options.schedule, now, context.options.timezone)
        if slot is None or slot - now > _PREPARE_AHEAD or slot.date() != now.date():
            return
        with context.database.read() as db:
            is_wanted = context.database.shared or subscribed_chats(db, self._options.targets)
        if is_wanted:
            from briefing.host_days import local_part

            local_part(context, self._options, now.date() - timedelta(1), model_seconds=(slot - now).total_seconds())

    def _publisher_task(self) -> Callable[[], None]:
        from briefing.host_days import Publisher

        return Publisher(self._context, self._options).publish

    def _other_hosts_chats(self, db: Connection, chats: Iterable[Chat]) -> set[Chat]:
        """The chats that only another host reaches. That host posts there by its own schedule."""
        options, configured = self._context.options, {target.chat for target in self._options.targets}
        for chat in configured:
            if chat.platform == OPENCLAW and host_of_window(db, chat) is None:
                claim_window(db, chat, options.host)
        return chats_of_other_hosts(db, chats, options.host, options.platforms) - configured

    def _post_daily(self, slot: Slot) -> None:
        yesterday = slot.due.date() - timedelta(1)
        with self._context.database.read() as db:
            occasion = daily_occasion(db, yesterday, subscribed_chats(db, self._options.targets))
        if occasion != str(yesterday) and slot.late and self._is_as_archived(occasion, yesterday):
            return  # The clock was behind for a while, and had been right before.
        if not self.post(occasion, yesterday, slot) or self._context.database.shared:
            self.renderer.report_for_posting(occasion, yesterday)  # This host may send none, but its archive goes on.
        self._send_findings_privately(occasion, yesterday)

    def _send_findings_privately(self, occasion: str, day: date) -> None:
        """Upkeep's findings are private, so they need a message of their own if only groups get the briefing."""
        context = self._context
        with context.database.read() as db:
            chats, owners = subscribed_chats(db, self._options.targets), Owners(db, context.options)
            is_only_for_groups = chats and not any(private or owners.is_own_chat(one) for one, private in chats.items())
            if not (is_only_for_groups and any(result.findings for result in last_results(db))):
                return
        from briefing.report import FINDING  # Imported on use, as the renderer is.

        report = self.renderer.report_for_posting(occasion, day)
        lines = [
            Text.verbatim(one.id).then(format_cause(one.agents, one.words) if one.agents else one.words, " ")
            for one in report.action_items
            if one.kind == FINDING and one.key not in report.told_before
        ]
        if lines:
            opening = Text("Needs you (left out of the group's briefing):", "需要你处理（群里的简报不含这些）：")
            with context.database.write() as db:
                context.notifier.tell_owners(db, f"findings:{occasion}", Text.lines([opening, *lines]))

    def _is_as_archived(self, occasion: str, day: date) -> bool:
        before = self.renderer.archive.read(day)
        self.renderer.report_for_posting(occasion, day)
        return before is not None and self.renderer.archive.read(day) == before

    def _mark_premature(self, db: Connection, slots: Sequence[datetime]) -> None:
        """Marks briefings that a wrong clock posted before their day was over, so they are posted again."""
        today = self._context.local_now().date()
        for day in {slot.date() - timedelta(1) for slot in slots if slot.date() > today}:
            Outbox(db).mark_premature(f"briefing:{day}")

    def _report_failure(self, failed: SendFailed) -> None:
        chat, cause = failed.message.chat, failed.cause
        if failed.message.key.startswith("briefing:"):
            name = spaced(format_chat(failed.db, chat))
            alert = Text(f"⚠ The briefing did not reach {name.en}: {cause.en}", f"⚠ 简报没能发到{name.zh}：{cause.zh}")
            self._context.notifier.tell_owners(failed.db, f"unreached:{chat}:{self._context.now():%G-%V}", alert)

    def _finding(self, db: Connection) -> Finding:
        subscribed = subscribed_chats(db, self._options.targets)
        now = self._context.local_now()
        upcoming, chats = next_briefing(db, subscribed, self._options.schedule, now), list(map(str, subscribed))
        when, named = format_time(upcoming), [format_chat(db, chat) for chat in subscribed]
        names = Text(listed(one.en for one in named).en, listed(one.zh for one in named).zh)
        scheduled = Text(
            f"Next briefing: {when.en}, to {names.en}.", f"下一次简报：{when.zh}，发往{spaced(names).zh}。"
        )
        line = scheduled if chats else NO_SUBSCRIBERS
        last = Outbox(db).last_sent("briefing:")
        data = {"next": upcoming and upcoming.isoformat(), "last": last and last.astimezone(now.tzinfo).isoformat()}
        return Finding("briefing", data | {"to": chats}, [line], private=True, health={"last_briefing": data["last"]})

"""The briefing as the relay sees it: a command, a daily job and a line in the status."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Connection

from briefing.layout import lay_out
from briefing.report import build_report
from briefing.subscriptions import subscribe, subscribed_chats
from relay.bus import Feature
from relay.chat.message import Chat
from relay.chat.reply import Reply
from relay.commands.command import Answer, Command, Request
from relay.dates import DAY, day_meant
from relay.outbox.letters import Later, Outbox
from relay.parts import Relay
from relay.schedule import Job, Slot, next_slot
from relay.status import Finding
from relay.text import Text, half_width, listed

_HERE = "here|on|这里|這裡|这儿|订阅|訂閱"
_OFF = "off|stop|关闭|關閉|停止|取消"


@dataclass(frozen=True)
class BriefingOptions:
    schedule: str = "0 6 * * *"
    to: tuple[Chat, ...] = ()


class Desk:
    def __init__(self, relay: Relay, options: BriefingOptions) -> None:
        self._relay = relay
        self._options = options

    @property
    def feature(self) -> Feature:
        command = Command(
            "brief",
            ("简报", "簡報"),
            Text("[date | here | off]", "[日期｜这里｜关闭]"),
            Text("Show the briefing, or start or stop it here", "查看简报，或在这里开始、停止每日推送"),
            self._answer,
            bare=f"{DAY}|{_HERE}|{_OFF}",
        )
        job = Job("briefing", self._options.schedule, self._post_daily)
        return Feature([command], {"briefing": self.compose}, [job], [self._finding])

    def today(self) -> date:
        return self._relay.now().astimezone(self._relay.options.timezone).date()

    def compose(self, day: str, late: bool = False) -> Reply:
        report = build_report(self._relay, date.fromisoformat(day))
        return lay_out(report, self._relay.options.language, self.today(), late=late)

    def post(self, occasion: str, day: date, *, late: bool = False) -> dict[Chat, str]:
        """Put the briefing in the outbox, once for each occasion and chat, and return the letters' keys."""
        with self._relay.database.write() as db:
            keys = {chat: f"briefing:{occasion}>{chat}" for chat in subscribed_chats(db, self._options.to)}
            for chat, key in keys.items():
                Outbox(db).post(key, chat, Later("briefing", {"day": day.isoformat(), "late": late}), self._relay.now())
        return keys

    def _post_daily(self, slot: Slot) -> None:
        yesterday = slot.due.date() - timedelta(1)
        self.post(yesterday.isoformat(), yesterday, late=slot.late)

    def _answer(self, request: Request) -> Answer:
        asked, message = half_width(request.argument).lower().rstrip(" .。!"), request.message
        if not re.fullmatch(f"{_HERE}|{_OFF}", asked):
            return Later("briefing", {"day": day_meant(asked, self.today()).isoformat()})
        wanted = bool(re.fullmatch(_HERE, asked))
        subscribe(request.db, message.chat, wanted=wanted, private=message.private)
        if not wanted:
            return self._relay.voice.reply(Text("✓ No more briefings here.", "✓ 这里不再推送简报。"))
        when = self._next_time()
        return self._relay.voice.reply(
            Text(
                f"✓ The briefing will be posted here, next on {when}. /brief off stops it.",
                f"✓ 简报会推送到这里，下一次是 {when}。发「简报 关闭」可停止。",
            )
        )

    def _next_time(self) -> str:
        zone = self._relay.options.timezone
        return f"{next_slot(self._options.schedule, self._relay.now(), zone):%Y-%m-%d %H:%M} ({zone})"

    def _finding(self, db: Connection) -> Finding:
        chats = [str(chat) for chat in subscribed_chats(db, self._options.to)]
        upcoming = next_slot(self._options.schedule, self._relay.now(), self._relay.options.timezone)
        names, when = listed(chats), self._next_time()
        line = Text(f"Next briefing: {when}, to {names.en}.", f"下一次简报：{when}，发往 {names.zh}。")
        return Finding(
            "briefing",
            {"next": upcoming and upcoming.isoformat(), "to": chats},
            [line if chats else NOWHERE],
            private=True,
        )


NOWHERE = Text(
    "No chat gets the briefing yet. Send /brief here in the one that should, or set `to` under [briefing].",
    "还没有聊天订阅简报。请在想接收的聊天里发 /brief here，或在 [briefing] 下设置 `to`。",
)

"""Queues the receipt for a change to the rules, and an announcement to the owners if it was not made in chat."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from relay.base import API, TERMINAL, Text
from relay.chat.reply import Reply
from relay.commands.command import Request
from relay.commands.listing import rule_summary
from relay.commands.receipts import undo_button
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.rules.history import Change, Origin, RuleHistory
from relay.rules.rule import Rule, format_id_ranges

_MAX_RULES_ANNOUNCED = 10
_UNATTENDED = {TERMINAL: Text("from the command line", "通过命令行"), API: Text("over the HTTP API", "通过 HTTP 接口")}
_IN_WEB_CHAT = Text("in OpenClaw's web chat", "在 OpenClaw 网页聊天里")
_MAY_BE_ALTERED = Text(
    "⚠ OpenClaw may have changed these words on their way to me. Check them, and /undo if they are not yours.",
    "⚠ 这些文字经过 OpenClaw 时可能被改动过。请核对，不对就发「撤销」。",
)


def wording_warnings(request: Request) -> list[Text]:
    """Notes for the receipt of a change that stores words from the message."""
    return [_MAY_BE_ALTERED] if request.message.may_be_altered else []


def is_unattended(origin: Origin) -> bool:
    """Whether an agent could be behind it: agents can run our command line and OpenClaw's, and call the API."""
    return origin.platform in _UNATTENDED or origin.chat.startswith("openclaw:webchat")


def changed(request: Request, kind: str, rules: Iterable[Rule], *, notes: Sequence[Text] = ()) -> DeferredReply:
    return acknowledge(request, request.book.record(kind, request.origin, rules), notes=notes)


def acknowledge(request: Request, change: Change, *, notes: Sequence[Text] = ()) -> DeferredReply:
    if is_unattended(change.origin):
        about = {"change_id": change.id, "platform": change.origin.platform}
        news = DeferredReply("announcement", about, "announcements")
        request.context.notifier.tell_owners(request.db, f"change:{change.id}", news)
    arguments = {"change_id": change.id, "audience": request.audience.value}
    in_a_burst = "receipts" if change.kind == "remember" and _MAY_BE_ALTERED not in notes else ""
    return DeferredReply("receipt", {**arguments, "notes": [[note.en, note.zh] for note in notes]}, in_a_burst)


def compose_announcement(context: Context, change_id: int, platform: str) -> Reply:
    return context.notifier.reply(_format_announcement(context, {change_id: platform}), undo_button(change_id))


def compose_burst_announcement(context: Context, each: Sequence[Mapping[str, Any]]) -> Reply:
    return context.notifier.reply(_format_announcement(context, {one["change_id"]: one["platform"] for one in each}))


def _format_announcement(context: Context, platform_by_change: Mapping[int, str]) -> Text:
    with context.database.read() as db:
        versions = RuleHistory(db).rules_changed_by(list(platform_by_change))
    rules = list({rule.number: rule for _, rule in versions}.values())
    ways = dict.fromkeys(_UNATTENDED.get(platform, _IN_WEB_CHAT) for platform in platform_by_change.values())
    en, zh = " and ".join(way.en for way in ways), "、".join(way.zh for way in ways)
    lines = [Text(f"Changed {en}:", f"有人{zh}改动了规则：")]
    for rule in rules[:_MAX_RULES_ANNOUNCED]:
        summary = rule_summary(rule, context.options.timezone)
        lines.append(summary if rule.active else Text(f"Removed: {summary.en}", f"已删除：{summary.zh}"))
    if more := rules[_MAX_RULES_ANNOUNCED:]:
        ids = format_id_ranges(rule.number for rule in more)
        lines.append(
            Text(f"… and {len(more)} more ({ids.en}): /rules", f"……另有 {len(more)} 条（{ids.zh}）：发「规则」查看")
        )
    return Text.lines(lines)

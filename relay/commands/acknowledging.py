"""What follows every change to the rules: a receipt, and a word to the owners if they did not make it in chat."""

from collections.abc import Iterable, Sequence

from relay.chat.message import API, TERMINAL
from relay.commands.command import Request
from relay.commands.listing import rule_summary
from relay.commands.receipts import undo_button
from relay.outbox.letters import Later
from relay.rules.history import Change
from relay.rules.rule import Rule
from relay.text import Text

_MOST_RULES_ANNOUNCED = 10
_UNATTENDED = {TERMINAL: Text("from the command line", "通过命令行"), API: Text("over the HTTP API", "通过 HTTP 接口")}


def changed(request: Request, kind: str, rules: Iterable[Rule], *, notes: Sequence[Text] = ()) -> Later:
    return acknowledged(request, request.book.record(kind, request.origin, rules), notes=notes)


def acknowledged(request: Request, change: Change, *, echo: bool = True, notes: Sequence[Text] = ()) -> Later:
    """With `echo` the receipt repeats each rule, for when the owner did not just type exactly that."""
    if change.origin.platform in _UNATTENDED or change.origin.chat.startswith("openclaw:webchat"):
        _announce(request, change)
    arguments = {"change_id": change.id, "audience": request.audience.value, "echo": echo}
    return Later("receipt", {**arguments, "notes": [[note.en, note.zh] for note in notes]})


def _announce(request: Request, change: Change) -> None:
    """Agents can run our command line and OpenClaw's, and call the API."""
    way = _UNATTENDED.get(change.origin.platform, Text("in OpenClaw's web chat", "在 OpenClaw 网页聊天里"))
    lines = [Text(f"Changed {way.en}:", f"有人{way.zh}改动了规则：")]
    for rule in change.rules[:_MOST_RULES_ANNOUNCED]:
        summary = rule_summary(rule, request.relay.options.timezone)
        lines.append(summary if rule.active else Text(f"Removed: {summary.en}", f"已删除：{summary.zh}"))
    if more := len(change.rules[_MOST_RULES_ANNOUNCED:]):
        lines.append(Text(f"… and {more} more: /rules", f"……另有 {more} 条：发「规则」查看"))
    voice = request.relay.voice
    voice.tell_owners(request.db, f"change:{change.id}", voice.reply(Text.lines(lines), undo_button(change)))

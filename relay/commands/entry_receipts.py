"""The receipt for a change to distilled entries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from relay.agents.runtime import MEMORY_FILE
from relay.base import Text, format_cause, listed
from relay.chat.reply import Reply
from relay.commands.acknowledgement import is_unattended
from relay.commands.command import Request
from relay.commands.receipts import compose_receipt
from relay.context import Context
from relay.messaging.offers import MAX_OFFERED_PROPOSALS
from relay.messaging.outbox import DeferredReply
from relay.sync.deliveries import load_deliveries
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries
from relay.sync.watched import workspaces_of


def compose_entry_receipt(context: Context, numbers: Sequence[int], rules_receipt: Mapping[str, Any] | None) -> Reply:
    """Quotes no entry, since it may be read in a group."""
    context.sync.run()
    by_outcome: dict[Text, list[str]] = {}
    failures: dict[str, Text] = {}
    with context.database.read() as db:
        entries, read_back = DistilledEntries(db), load_deliveries(db)
        groups = workspaces_of(context.team.agents).values()
        shown = {entry.number for group in groups for entry in entries.shown(group, context.options.budgets)}
        for entry in filter(None, map(entries.get, numbers)):
            delivery = read_back.get((entry.host, entry.agent, MEMORY_FILE))
            if failure := delivery and delivery.remark:
                failures[entry.agent] = failure
            outcome = _format_outcome(entry, fits=entry.number in shown, written=not failure)
            by_outcome.setdefault(outcome, []).append(entry.id)
    lines = [
        Text(f"✓ {listed(ids).en}: ", f"✓ {listed(ids).zh}：").then(outcome) for outcome, ids in by_outcome.items()
    ]
    lines += [format_cause([agent], cause) for agent, cause in failures.items()]
    reply = context.notifier.reply(Text.lines(lines))
    if rules_receipt:
        rules = compose_receipt(context, **rules_receipt)
        return replace(rules, text=f"{rules.text}\n{reply.text}")
    return reply


def _format_outcome(entry: DistilledEntry, *, fits: bool, written: bool) -> Text:
    who = entry.agent
    if entry.state is EntryState.STRUCK:
        if written:
            return Text("struck for good.", "已永久划掉。")
        return Text(f"struck, but not yet out of {who}'s MEMORY.md.", f"已划掉，但还没从 {who} 的 MEMORY.md 中移除。")
    if not fits:
        return Text(
            f"kept for the archive; newer entries fill {who}'s block.", f"{who} 的区块已被较新的记忆占满，将归档。"
        )
    if written:
        return Text(f"in {who}'s MEMORY.md.", f"已写入 {who} 的 MEMORY.md。")
    return Text(f"saved, but not yet in {who}'s MEMORY.md.", f"已保存，但还没写入 {who} 的 MEMORY.md。")


def entries_changed(
    request: Request, entries: Sequence[DistilledEntry], verb: Text, rules_receipt: DeferredReply | None = None
) -> DeferredReply:
    """The receipt for a change to entries. The owners are also told of one that was not made in chat."""
    if is_unattended(request.origin):
        lines = [Text(f"Memory {verb.en} from outside your chats:", f"有人在聊天之外{verb.zh}了记忆：")]
        lines += [
            Text.verbatim(f"{entry.id} {entry.text} ({entry.agent})") for entry in entries[:MAX_OFFERED_PROPOSALS]
        ]
        key = f"entries:{DistilledEntries(request.db).revision()}"
        request.context.notifier.tell_owners(request.db, key, Text.lines(lines))
    numbers = [entry.number for entry in entries]
    return DeferredReply("entries", {"numbers": numbers, "rules_receipt": rules_receipt and rules_receipt.arguments})

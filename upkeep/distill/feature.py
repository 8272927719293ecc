"""What the owner can do to entries: strike them, and hear that a change has reached the files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from relay.base.errors import UsageError, UserError
from relay.base.text import Text, format_cause, half_width, listed
from relay.bus.feature import Feature
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.commands.proposals import ENTRY_RECEIPT, entries_changed
from relay.commands.receipts import compose_receipt
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.sync.deliveries import load_deliveries
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries
from relay.sync.plan import MEMORY_FILE
from relay.sync.watched import workspaces_of
from upkeep.distill.archive import write_months_of
from upkeep.options import UpkeepOptions

_ID = re.compile(r"[mM]?([0-9]{1,9})(?![0-9])[\s,、.。]*")
_IDS = f"(?:{_ID.pattern})+"


def distill_feature(context: Context, _options: UpkeepOptions) -> Feature:
    summary = Text("Remove a distilled memory for good", "永久删除一条提炼出的记忆")
    strike = Command("strike", ("划掉", "劃掉"), Text.verbatim("M12"), summary, _strike, bare=_IDS)
    return Feature([strike], {ENTRY_RECEIPT: partial(_receipt, context)})


def _strike(request: Request) -> DeferredReply:
    written, entries = half_width(request.argument), DistilledEntries(request.db)
    if not re.fullmatch(_IDS, written):
        raise UsageError(
            Text(
                "Name the entry by the id at the end of its line in MEMORY.md, such as M12.",
                "请写记忆的编号（在 MEMORY.md 里那一行的末尾），例如 M12。",
            )
        )
    named = [_entry(entries, number) for number in dict.fromkeys(map(int, _ID.findall(written)))]
    for entry in named:
        entries.move(entry, EntryState.STRUCK)
    write_months_of(
        (entry for entry in named if entry.state is EntryState.ARCHIVED), request.db, request.context.options
    )
    return entries_changed(request, named, Text("struck", "划掉"))


def _entry(entries: DistilledEntries, number: int) -> DistilledEntry:
    entry = entries.get(number)
    if entry is None or entry.state is EntryState.PROPOSED:
        raise UserError(
            Text(
                f"There is no entry M{number}. Each line in MEMORY.md ends with its id.",
                f"没有 M{number} 这条记忆。编号在 MEMORY.md 里每一行的末尾。",
            )
        )
    if entry.state is EntryState.HANDED_OVER:
        raise UserError(
            Text(
                f"M{number} became {entry.agent}'s own text when sayonce was uninstalled. Ask the agent to remove it.",
                f"卸载 sayonce 时，M{number} 已成为 {entry.agent} 自己的文字。请让 Agent 自己删除。",
            )
        )
    return entry


def _receipt(context: Context, numbers: Sequence[int], rules_receipt: Mapping[str, Any] | None) -> Reply:
    """Quotes no entry, since it may be read in a group."""
    context.sync.run()
    by_outcome: dict[Text, list[str]] = {}
    troubles: dict[str, Text] = {}
    with context.database.read() as db:
        entries, read_back, groups = (
            DistilledEntries(db),
            load_deliveries(db),
            workspaces_of(context.team.agents).values(),
        )
        shown = {entry.number for group in groups for entry in entries.shown(group, context.options.budgets)}
        for entry in filter(None, map(entries.get, numbers)):
            delivery = read_back.get((entry.host, entry.agent, MEMORY_FILE))
            if trouble := delivery and delivery.remark:
                troubles[entry.agent] = trouble
            outcome = _outcome(entry, fits=entry.number in shown, written=not trouble)
            by_outcome.setdefault(outcome, []).append(entry.id)
    lines = [
        Text(f"✓ {listed(ids).en}: ", f"✓ {listed(ids).zh}：").then(outcome) for outcome, ids in by_outcome.items()
    ]
    reply = context.notifier.reply(
        Text.lines([*lines, *(format_cause([agent], cause) for agent, cause in troubles.items())])
    )
    if rules_receipt:
        rules = compose_receipt(context, **rules_receipt)
        return replace(rules, text=f"{rules.text}\n{reply.text}")
    return reply


def _outcome(entry: DistilledEntry, *, fits: bool, written: bool) -> Text:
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

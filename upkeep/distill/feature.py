"""/strike: removes a distilled entry for good."""

import re

from relay.base import Text, UsageError, UserError, half_width
from relay.bus.feature import Feature
from relay.commands.command import Command, Request
from relay.commands.entry_receipts import entries_changed
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries
from upkeep.distill.archive import write_archive
from upkeep.options import UpkeepOptions

_ID = re.compile(r"[mM]?([0-9]{1,9})(?![0-9])[\s,、.。]*")
_IDS = f"(?:{_ID.pattern})+"


def distill_feature(_context: Context, _options: UpkeepOptions) -> Feature:
    summary = Text("Remove a distilled memory for good", "永久删除一条提炼出的记忆")
    strike = Command("strike", ("划掉", "劃掉"), Text.verbatim("M12"), summary, _strike, bare=_IDS)
    return Feature([strike])


def _strike(request: Request) -> DeferredReply:
    argument, entries = half_width(request.argument), DistilledEntries(request.db)
    if not re.fullmatch(_IDS, argument):
        raise UsageError(
            Text(
                "Name the entry by the id at the end of its line in MEMORY.md, such as M12.",
                "请写记忆的编号（在 MEMORY.md 里那一行的末尾），例如 M12。",
            )
        )
    named = [_strikable_entry(entries, number) for number in dict.fromkeys(map(int, _ID.findall(argument)))]
    for entry in named:
        entries.move(entry, EntryState.STRUCK)
    archived = [entry for entry in named if entry.state is EntryState.ARCHIVED]
    write_archive(archived, request.db, request.context.options)
    return entries_changed(request, named, Text("struck", "划掉"))


def _strikable_entry(entries: DistilledEntries, number: int) -> DistilledEntry:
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

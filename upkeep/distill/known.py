"""What an agent already knows, or is not to be told again."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from knowledge.notes.lines import DayLine, lines_of, without_private
from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent
from relay.base import UserError, shortened
from relay.context import Context
from relay.files.document import Document
from relay.files.safe_write import read_file
from relay.nlp.similarity import terms
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposals
from relay.sync.distilled.entry import DistilledEntry, EntryState
from relay.sync.distilled.store import DistilledEntries

# OpenClaw itself loads no more than 20,000 characters of MEMORY.md.
_MAX_MEMORY_BYTES = 24_000
_MAX_LIST_BYTES = 3_000
_MAX_LINE_CHARS = 300
_MAX_COMPARED = 3_000
_MAX_PROPOSALS = 200


@dataclass(frozen=True)
class Known:
    """What a model is shown of an agent's memory. It holds no private rule and no unverified proposal."""

    entries: Sequence[DistilledEntry]
    memory: Sequence[str]
    rules: Sequence[str]
    """Those in force, and those that were proposed from this agent's chats or notes."""
    struck: Sequence[str]


def own_memory(agent: Agent) -> list[DayLine]:
    """The agent's own text in MEMORY.md. A file that cannot be read is not written either, and the sync says why."""
    try:
        theirs = Document.parse(read_file(agent.workspace / MEMORY_FILE).content or b"").theirs
    except (UserError, OSError):
        return []
    return list(lines_of(MEMORY_FILE, theirs.decode("utf-8-sig", errors="replace")))[:_MAX_COMPARED]


def known_to(context: Context, sharers: Sequence[Agent], memory: Sequence[DayLine], day: Sequence[DayLine]) -> Known:
    with context.database.read() as db:
        private, store = PrivateTexts(db), DistilledEntries(db)
        entries, struck = store.of(sharers, EntryState.KEPT), store.latest(sharers, EntryState.STRUCK, _MAX_COMPARED)
        rules = _rules(context, db, {agent.id for agent in sharers})
    subject = frozenset[str]().union(*(terms(line.shown) for line in day))

    def shown(texts: Sequence[str], max_bytes: int) -> list[str]:
        return _most_related(
            [shortened(one, _MAX_LINE_CHARS) for one in texts if not private.are_repeated_in(one)], subject, max_bytes
        )

    return Known(
        [entry for entry in entries if not private.are_repeated_in(entry.text)],
        shown([line.text for line in without_private(memory, private)], _MAX_MEMORY_BYTES),
        shown(rules, _MAX_LIST_BYTES),
        shown([entry.text for entry in struck], _MAX_LIST_BYTES),
    )


def _rules(context: Context, db: Connection, agent_ids: set[str]) -> list[str]:
    rules = [rule for rule in RuleBook(db).active() if not rule.private and any(map(rule.applies_to, agent_ids))]
    proposals = Proposals(db, context.now()).latest(_MAX_PROPOSALS)
    offered = [one for one in proposals if one.details.said_to in agent_ids and not one.once_approved.private]
    return [*(rule.text for rule in rules[-_MAX_COMPARED:]), *(one.text for one in offered)]


def _most_related(texts: Sequence[str], subject: frozenset[str], max_bytes: int) -> list[str]:
    """All of them if they fit. Otherwise those that share most with the subject, in their own order."""
    if sum(len(text.encode()) for text in texts) <= max_bytes:
        return list(texts)
    shares = [len((own := terms(text)) & subject) / (len(own) + 2) for text in texts]
    chosen = []
    for index in sorted(range(len(texts)), key=lambda index: -shares[index]):
        if (max_bytes := max_bytes - len(texts[index].encode())) < 0:
            break
        chosen.append(index)
    return [texts[index] for index in sorted(chosen)]

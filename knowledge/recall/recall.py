"""The entry point to recall: searching, choosing notes for a turn, and updating the index."""

import datetime
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from knowledge.recall.access import RecallAudience, is_shareable, unshared_agents
from knowledge.recall.collections import BRIEFING, MEMORY, Collection, FolderCollection, ItemSource, RuleCollection
from knowledge.recall.facts import FactCollection
from knowledge.recall.index import Index, IndexDiscarded, IndexUnavailable
from knowledge.recall.indexer import Indexer
from knowledge.recall.matching import IndexRow, Match, Matcher
from knowledge.recall.turn import MAX_NOTES, TurnContext, TurnNote, format_notes, is_relevant, without_envelope
from relay.base import UserError, encodable
from relay.base.redaction import masked
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts

if TYPE_CHECKING:
    from knowledge.recall.vectors import VectorIndex

DEFAULT_HITS = 10

_PERIODIC_INDEXING_SECONDS = 0.25
_INDEXING_BEFORE_SEARCH_SECONDS = 1.0
_CATCH_UP_EMBEDDING_SECONDS = 5.0
_SEARCH_TIMEOUT_SECONDS = 3.0
_TURN_TIMEOUT_SECONDS = 0.15
_MAX_QUERY_CHARS = 2_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hit:
    text: str
    agent: str
    """Empty for what is no one agent's."""
    date: datetime.date
    source: str
    """`memory/2026-04-07.md:12`, `R12` or `F12`."""
    kind: str

    def as_json(self) -> dict[str, str]:
        return vars(self) | {"date": str(self.date)}


class Recall:
    """Searches the rules and the agents' files, showing each audience only what it may see."""

    def __init__(self, context: Context, sources: Sequence[ItemSource]) -> None:
        self._context = context
        self._index = Index(context.options.home / "recall.db")
        self._indexer = Indexer(context, self._index, sources)
        self._active_turns: list[str] = []
        self._vectors: VectorIndex | None = None
        self.trouble: UserError | None = None
        self.is_current = False

    def search(
        self, query: str, audience: RecallAudience, *, limit: int = DEFAULT_HITS, withheld: Iterable[str] = ()
    ) -> list[Hit]:
        """Leaves out the `withheld` agents' notes. Blocks: call it off the event loop, outside transactions."""
        withheld = () if audience is RecallAudience.OWNER else unshared_agents(self._context).union(withheld)
        with suppress(IndexDiscarded):
            return self._search(query, audience, limit, withheld)
        return self._search(query, audience, limit, withheld)

    def for_turn(
        self, agent_id: str, prompt: str, audience: RecallAudience, withheld: Iterable[str] = ()
    ) -> TurnContext:
        """The notes to add to an agent's turn, from the index as it stands. Empty if it cannot be read."""
        options, unshared = self._context.options.recall, unshared_agents(self._context)
        if not options.automatic or audience is RecallAudience.CLOSED:
            return TurnContext()
        if any(agent.open_to_others for agent in self._context.team.agents if agent.id == agent_id):
            audience = RecallAudience.OPEN  # What it is told in the owner's turn, it may repeat in someone else's.
        withheld = unshared.union(withheld)
        collections = {
            key: one
            for key, one in self._indexer.collections.items()
            if _may_see(audience, one, withheld) and _suits_a_turn(one, agent_id, withheld)
            if agent_id not in unshared or isinstance(one, FactCollection)
        }
        self._active_turns.append(agent_id)
        try:
            matches = self._matches(without_envelope(_clean_query(prompt)), list(collections), MAX_NOTES, for_turn=True)
            rows = {match.row.digest: match.row for match in matches if is_relevant(match)}.values()
            notes = []
            for row in islice(self._visible(audience, list(rows), withheld), 2 * MAX_NOTES):
                hit = self._hit(row, collections[row.collection], audience)
                is_own = hit and hit.agent == agent_id and audience is RecallAudience.OWNER
                if hit and (is_own or (agent_id not in unshared and hit.agent not in withheld)):
                    notes.append(self._note(hit, row, collections[row.collection]))
            return format_notes(notes, options.budget)
        except UserError as error:
            log.warning("%s", error)
            return TurnContext()
        finally:
            self._active_turns.pop()

    def update_briefly(self) -> None:
        """The periodic task. It gives way to a turn, which is in a hurry and needs the same interpreter."""
        in_time = _time_limit(_PERIODIC_INDEXING_SECONDS)
        self._update(lambda: in_time() and not self._active_turns, rescan=True)
        self._embed(0.0)

    def catch_up(self) -> None:
        """Read every change, however long it takes."""
        self._indexer.invalidate()
        self._update(lambda: True)
        self._embed(_CATCH_UP_EMBEDDING_SECONDS)

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()

    def _update(self, may_continue: Callable[[], bool], *, rescan: bool = False) -> None:
        try:
            self.is_current, self.trouble = self._indexer.update(may_continue, rescan=rescan), None
        except IndexUnavailable as error:
            self.is_current, self.trouble = False, error

    def _embed(self, timeout: float) -> None:
        if (endpoint := self._context.options.recall.embeddings) and self.is_current:
            from knowledge.recall.vectors import VectorIndex  # Brings numpy, which most installations never need.

            self._vectors = self._vectors or VectorIndex(self._index, endpoint, self._private_texts)
            self._vectors.update(timeout)

    def _search(self, query: str, audience: RecallAudience, limit: int, withheld: Iterable[str]) -> list[Hit]:
        self._update(_time_limit(_INDEXING_BEFORE_SEARCH_SECONDS))
        collections = {key: one for key, one in self._indexer.collections.items() if _may_see(audience, one, withheld)}
        rows = [match.row for match in self._matches(_clean_query(query), list(collections), limit, for_turn=False)]
        visible = self._visible(audience, rows, withheld)
        hits = (self._hit(row, collections[row.collection], audience) for row in visible)
        allowed = (hit for hit in hits if hit and (hit.kind == RuleCollection.kind or hit.agent not in withheld))
        return list(islice(allowed, max(limit, 0)))

    def _matches(self, query: str, collections: list[int], wanted: int, *, for_turn: bool) -> list[Match]:
        timeout = _TURN_TIMEOUT_SECONDS if for_turn else _SEARCH_TIMEOUT_SECONDS
        vectors = self._vectors if any(map(str.isalnum, query)) else None
        may_embed = vectors and not self._private_texts().are_repeated_in(query)
        wait_for_similarity = vectors.start_query(query, timeout) if vectors and may_embed else dict
        with self._index.opened(timeout=timeout) as db:
            search = Matcher(db, query, collections, literally=not for_turn)
            rows, similarity = search.by_words(wanted), wait_for_similarity()
            return search.ranked(rows + search.by_digest(list(similarity)), similarity)

    def _visible(self, audience: RecallAudience, rows: list[IndexRow], withheld: Iterable[str]) -> Iterator[IndexRow]:
        """A wiki page cites its agents, and does so until the wiki next runs even if one has stopped sharing."""
        fit = (row for row in rows if not any(f"({one}, memory/" in f"{row.text} {row.whole}" for one in withheld))
        if not rows or audience is not RecallAudience.OPEN:
            return fit
        private = self._private_texts(self._context.now())
        return (row for row in fit if is_shareable(private, row.path, row.text, row.whole))

    def _private_texts(self, now: datetime.datetime | None = None) -> PrivateTexts:
        with self._context.database.read() as db:
            return PrivateTexts(db, now)

    def _hit(self, row: IndexRow, collection: Collection, audience: RecallAudience) -> Hit | None:
        if isinstance(collection, FolderCollection):
            day, source = datetime.date.fromisoformat(row.day), audience.redacted(f"{row.path}:{row.line}")
            return Hit(audience.redacted(row.text), ", ".join(collection.agents), day, source, collection.kind)
        if isinstance(collection, FactCollection):
            agent, day = collection.agent_told(row.path), datetime.date.fromisoformat(row.day)
            return None if agent is None else Hit(audience.redacted(row.text), agent, day, row.path, collection.kind)
        with self._context.database.read() as db:  # The index may lag, and a forgotten rule must not.
            book = RuleBook(db)
            rule = book.get(int(row.path))
            if not (rule and rule.active and rule.private == collection.private):
                return None
            day = book.history.first_origin(rule.number).said_at.astimezone(self._context.options.timezone).date()
        return Hit(audience.redacted(rule.text, is_rule=True), ", ".join(rule.scope), day, rule.id, collection.kind)

    def _note(self, hit: Hit, row: IndexRow, collection: Collection) -> TurnNote:
        if isinstance(collection, FolderCollection):
            return TurnNote(f"- [{hit.agent or hit.kind}, {hit.date}] {hit.text}", str(collection.workspace), row.path)
        # The plugin asks OpenClaw about each note's file, and it has no record of this one.
        line = f"- [{hit.source}, the owner to {hit.agent or 'the team'}, {hit.date}] {hit.text}"
        return TurnNote(line, str(self._context.options.home), row.path)


def _may_see(audience: RecallAudience, collection: Collection, withheld: Iterable[str]) -> bool:
    if audience is RecallAudience.OWNER:
        return True
    if isinstance(collection, RuleCollection):
        return not collection.private
    if isinstance(collection, FactCollection):
        return audience is RecallAudience.OPEN and not collection.private
    return audience is RecallAudience.OPEN and _is_shared(collection, withheld)


def _is_shared(collection: FolderCollection, withheld: Iterable[str]) -> bool:
    """A briefing quotes every agent, in lines that were cut before anyone could check them."""
    return collection.kind != BRIEFING and not any(agent_id in withheld for agent_id in collection.agents)


def _suits_a_turn(collection: Collection, agent_id: str, withheld: Iterable[str]) -> bool:
    """An agent has the rules and its own MEMORY.md already."""
    if not isinstance(collection, FolderCollection):
        return isinstance(collection, FactCollection)
    return _is_shared(collection, withheld) and not (collection.kind == MEMORY and agent_id in collection.agents)


def _clean_query(query: str) -> str:
    """A long prompt says what it wants at its start or its end."""
    if len(query) > _MAX_QUERY_CHARS:
        query = f"{query[: _MAX_QUERY_CHARS // 2]}\n{query[-_MAX_QUERY_CHARS // 2 :]}"
    return masked(encodable(query))


def _time_limit(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() < deadline

"""Recall as the rest of sayonce sees it."""

import datetime
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from knowledge.recall.access import RecallAudience, may_leave, unshared_agents
from knowledge.recall.collections import (
    BRIEFING,
    MEMORY,
    RULE,
    Collection,
    FolderCollection,
    ItemSource,
    RuleCollection,
)
from knowledge.recall.index import Index, IndexDiscarded, IndexUnavailable
from knowledge.recall.indexer import Indexer
from knowledge.recall.matching import IndexRow, Match, Matcher
from knowledge.recall.turn import MOST_NOTES, TurnContext, TurnNote, framed, is_relevant, words_said
from relay.base.errors import UserError
from relay.base.redaction import masked
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.private import PrivateTexts

if TYPE_CHECKING:
    from knowledge.recall.vectors import VectorIndex

# In seconds.
_INDEXING_A_CHORE, _INDEXING_BEFORE_A_SEARCH, _EMBEDDING_ON_CATCHING_UP = 0.25, 1.0, 5.0
_SEARCH_PATIENCE, _TURN_PATIENCE = 3.0, 0.15
_LONGEST_QUERY = 2_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hit:
    text: str
    agent: str
    """Empty for what is no one agent's."""
    date: datetime.date
    source: str
    """`memory/2026-04-07.md:12`, or `R12`."""
    kind: str

    def as_json(self) -> dict[str, str]:
        return vars(self) | {"date": str(self.date)}


class Recall:
    def __init__(self, context: Context, sources: Sequence[ItemSource]) -> None:
        self._context = context
        self._index = Index(context.options.home / "recall.db")
        self._keeper = Indexer(context, self._index, sources)
        self._turns: list[str] = []
        self._meanings: VectorIndex | None = None
        self.trouble: UserError | None = None
        self.is_current = False

    def search(
        self, query: str, audience: RecallAudience, *, limit: int = 10, withheld: Iterable[str] = ()
    ) -> list[Hit]:
        """Without the notes of the `withheld` agents. Blocks: call it off the event loop, outside transactions."""
        withheld = () if audience is RecallAudience.OWNER else unshared_agents(self._context).union(withheld)
        with suppress(IndexDiscarded):
            return self._search(query, audience, limit, withheld)
        return self._search(query, audience, limit, withheld)

    def for_turn(
        self, agent_id: str, prompt: str, audience: RecallAudience, withheld: Iterable[str] = ()
    ) -> TurnContext:
        """Reads the index as it stands, and has nothing to say when it cannot."""
        options, unshared = self._context.options.recall, unshared_agents(self._context)
        if not options.automatic or audience is RecallAudience.CLOSED or agent_id in unshared:
            return TurnContext()
        if any(agent.open_to_others for agent in self._context.team.agents if agent.id == agent_id):
            audience = RecallAudience.OPEN  # What it is told in the owner's turn, it may repeat in someone else's.
        withheld = unshared.union(withheld)
        shelves = {
            key: shelf
            for key, shelf in self._keeper.shelves.items()
            if isinstance(shelf, FolderCollection) and _is_given_to(agent_id, shelf, withheld)
        }
        self._turns.append(agent_id)
        try:
            matches = self._matches(words_said(_usable(prompt)), list(shelves), MOST_NOTES, for_turn=True)
            rows = {match.row.digest: match.row for match in matches if is_relevant(match)}.values()
            notes = (_note(row, shelves[row.shelf], audience) for row in self._fit_for(audience, list(rows), withheld))
            return framed(islice(notes, 2 * MOST_NOTES), options.budget)
        except UserError as problem:
            log.warning("%s", problem)
            return TurnContext()
        finally:
            self._turns.pop()

    def keep_up(self) -> None:
        """The chore. It gives way to a turn, which is in a hurry and needs the same interpreter."""
        in_time = _for(_INDEXING_A_CHORE)
        self._update(lambda: in_time() and not self._turns, patrol=True)
        self._embed(0.0)

    def catch_up(self) -> None:
        """Read every change, however long it takes."""
        self._keeper.doubt_everything()
        self._update(lambda: True)
        self._embed(_EMBEDDING_ON_CATCHING_UP)

    def close(self) -> None:
        if self._meanings:
            self._meanings.close()

    def _update(self, may_go_on: Callable[[], bool], *, patrol: bool = False) -> None:
        try:
            self.is_current, self.trouble = self._keeper.update(may_go_on, patrol=patrol), None
        except IndexUnavailable as problem:
            self.is_current, self.trouble = False, problem

    def _embed(self, patience: float) -> None:
        if (endpoint := self._context.options.recall.embeddings) and self.is_current:
            from knowledge.recall.vectors import (
                VectorIndex,  # With it comes numpy, which most installations never need.
            )

            self._meanings = self._meanings or VectorIndex(self._index, endpoint, self._private_matters)
            self._meanings.keep_up(patience)

    def _search(self, query: str, audience: RecallAudience, limit: int, withheld: Iterable[str]) -> list[Hit]:
        in_time = _for(_INDEXING_BEFORE_A_SEARCH)
        self._update(in_time)
        shelves = {key: shelf for key, shelf in self._keeper.shelves.items() if _may_see(audience, shelf, withheld)}
        rows = [match.row for match in self._matches(_usable(query), list(shelves), limit, for_turn=False)]
        hits = (self._hit(row, shelves[row.shelf], audience) for row in self._fit_for(audience, rows, withheld))
        return list(islice(filter(None, hits), max(limit, 0)))

    def _matches(self, query: str, shelves: list[int], wanted: int, *, for_turn: bool) -> list[Match]:
        patience = _TURN_PATIENCE if for_turn else _SEARCH_PATIENCE
        meanings = self._meanings if any(map(str.isalnum, query)) else None
        is_asked = meanings and not self._private_matters().are_repeated_in(query)
        wait_for_meaning = meanings.ask(query, patience) if meanings and is_asked else dict
        with self._index.opened(patience=patience) as db:
            search = Matcher(db, query, shelves, literally=not for_turn)
            rows, closeness = search.by_words(wanted), wait_for_meaning()
            return search.ranked(rows + search.by_digest(list(closeness)), closeness)

    def _fit_for(self, audience: RecallAudience, rows: list[IndexRow], withheld: Iterable[str]) -> Iterator[IndexRow]:
        """A wiki page cites its agents, and does so until the wiki next runs even if one has stopped sharing."""
        fit = (row for row in rows if not any(f"({one}, memory/" in f"{row.text} {row.whole}" for one in withheld))
        if not rows or audience is not RecallAudience.OPEN:
            return fit
        with self._context.database.read() as db:
            private = PrivateTexts(db, self._context.now())
        return (row for row in fit if may_leave(private, row.path, row.text, row.whole))

    def _private_matters(self) -> PrivateTexts:
        with self._context.database.read() as db:
            return PrivateTexts(db)

    def _hit(self, row: IndexRow, shelf: Collection, audience: RecallAudience) -> Hit | None:
        if isinstance(shelf, FolderCollection):
            day, source = datetime.date.fromisoformat(row.day), audience.redacted(f"{row.path}:{row.line}")
            return Hit(audience.redacted(row.text), ", ".join(shelf.agents), day, source, shelf.kind)
        with self._context.database.read() as db:  # The index may lag, and a forgotten rule must not.
            book = RuleBook(db)
            rule = book.get(int(row.path))
            if not (rule and rule.active and rule.private == shelf.private):
                return None
            day = book.history.first_origin(rule.number).said_at.astimezone(self._context.options.timezone).date()
        return Hit(audience.redacted(rule.text, is_rule=True), ", ".join(rule.scope), day, rule.id, RULE)


def _may_see(audience: RecallAudience, shelf: Collection, withheld: Iterable[str]) -> bool:
    if audience is RecallAudience.OWNER:
        return True
    if isinstance(shelf, RuleCollection):
        return not shelf.private
    return audience is RecallAudience.OPEN and _is_shared(shelf, withheld)


def _is_given_to(agent_id: str, shelf: FolderCollection, withheld: Iterable[str]) -> bool:
    has_it = shelf.kind == MEMORY and agent_id in shelf.agents
    return not has_it and _is_shared(shelf, withheld)


def _is_shared(shelf: FolderCollection, withheld: Iterable[str]) -> bool:
    """A briefing quotes every agent, in lines that were cut before anyone could check them."""
    return shelf.kind != BRIEFING and not any(agent_id in withheld for agent_id in shelf.agents)


def _note(row: IndexRow, shelf: FolderCollection, audience: RecallAudience) -> TurnNote:
    line = f"- [{', '.join(shelf.agents) or shelf.kind}, {row.day}] {row.text}"
    return TurnNote(audience.redacted(line), str(shelf.workspace), row.path)


def _usable(query: str) -> str:
    """A long prompt says what it wants at its start or its end."""
    if len(query) > _LONGEST_QUERY:
        query = f"{query[: _LONGEST_QUERY // 2]}\n{query[-_LONGEST_QUERY // 2 :]}"
    return masked(query.encode(errors="replace").decode())


def _for(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() < deadline

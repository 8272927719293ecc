"""The entry point to recall: searching, choosing notes for a turn, and updating the index."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from knowledge.recall.access import RecallAudience, unshared_agents
from knowledge.recall.collections import ItemSource
from knowledge.recall.index import Index, IndexDiscarded, IndexUnavailable
from knowledge.recall.indexer import Indexer, Reporter
from knowledge.recall.matching import Match
from knowledge.recall.memory_bank import BankSearch
from knowledge.recall.progress import Progress, ProgressFile
from knowledge.recall.query import Query, parse_query
from knowledge.recall.search import Search
from knowledge.recall.surroundings import surroundings
from knowledge.recall.time_budget import TimeBudget
from knowledge.recall.turn import MAX_NOTES, TurnContext, TurnRecall
from knowledge.recall.view import Hit, View
from relay.base import Text, UserError
from relay.context import Context
from relay.rules.private import PrivateTexts

if TYPE_CHECKING:
    from knowledge.memory_bank.client import Client
    from knowledge.recall.vectors import VectorIndex

DEFAULT_HITS = 10

_PERIODIC_INDEXING_SECONDS = 0.25
_INDEXING_BEFORE_SEARCH_SECONDS = 1.0
_CATCH_UP_EMBEDDING_SECONDS = 5.0
_SEARCH_TIMEOUT_SECONDS = 3.0
_TURN_TIMEOUT_SECONDS = 0.15

log = logging.getLogger(__name__)


class Recall:
    """Searches the rules and the agents' files, showing each audience only what it may see."""

    def __init__(self, context: Context, sources: Sequence[ItemSource], bank: "Client | None" = None) -> None:
        self._context = context
        self._index = Index(context.options.home / "recall.db")
        self._indexer = Indexer(context, self._index, sources)
        self._progress_file = ProgressFile(context.options.home / "recall.progress")
        self._logged_tenth: int | None = None
        self._bank = bank and BankSearch(context, bank)
        self._active_turns: list[str] = []
        self._vectors: VectorIndex | None = None
        self.trouble: UserError | None = None
        self.is_current = False

    def search(
        self,
        query: str | Query,
        audience: RecallAudience,
        *,
        limit: int = DEFAULT_HITS,
        withheld: Iterable[str] = (),
        warn: Callable[[Text], None] = lambda _: None,
    ) -> list[Hit]:
        """Leaves out the `withheld` agents' notes. Blocks: call it off the event loop, outside transactions.

        `warn` is told why Memory Bank was not searched, when it should have been.
        """
        query = parse_query(self._context, query) if isinstance(query, str) else query
        try:
            hits = self._search(query, audience, limit, withheld)
        except IndexDiscarded:
            hits = self._search(query, audience, limit, withheld)
        # Its memories come from private conversations, and do not say whose.
        if self._bank and audience is RecallAudience.OWNER and limit > 0:
            memories = self._bank.hits(query, warn)
            return [*hits[: limit - min(len(memories), limit // 3)], *memories][:limit]
        return hits

    def around(self, hits: Sequence[Hit], audience: RecallAudience, withheld: Iterable[str] = ()) -> list[Hit]:
        """The lines of the notes around the best of a search's hits. Empty if the index cannot be read."""
        with suppress(UserError), self._index.opened(timeout=_SEARCH_TIMEOUT_SECONDS) as db:
            return surroundings(db, self._view(audience, withheld), hits)
        return []

    def for_turn(
        self, agent_id: str, prompt: str, audience: RecallAudience, withheld: Iterable[str] = ()
    ) -> TurnContext:
        """The notes to add to an agent's turn, from the index as it stands. Empty if it cannot be read."""
        if not self._context.options.recall.automatic or audience is RecallAudience.CLOSED:
            return TurnContext()
        self._active_turns.append(agent_id)
        try:
            turn = TurnRecall(self._context, agent_id, prompt)
            search = turn.search(self._indexer.collections, audience, withheld)
            return (
                turn.notes(search, self._matches(search, MAX_NOTES, _TURN_TIMEOUT_SECONDS)) if search else TurnContext()
            )
        except UserError as error:
            log.warning("%s", error)
            return TurnContext()
        finally:
            self._active_turns.pop()

    def update_briefly(self) -> None:
        """The periodic task. It gives way to turns and messages, which need the same interpreter."""
        self._update(TimeBudget(_PERIODIC_INDEXING_SECONDS, lambda: self._active_turns), self._log, rescan=True)
        self._embed(0.0)

    def catch_up(self, report: Reporter = lambda _: None) -> None:
        """Read every change, however long it takes. If there are many, `report` is told how far it has come."""
        self._indexer.invalidate()
        self._update(TimeBudget(), report)
        self._embed(_CATCH_UP_EMBEDDING_SECONDS)

    def progress(self) -> Progress | None:
        """Of any process that has much to index, or was stopped while it had."""
        return self._progress_file.read()

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()
        self._index.close()

    def _update(self, budget: TimeBudget, report: Reporter, *, rescan: bool = False) -> None:
        def record(progress: Progress) -> None:
            self._progress_file.write(progress)
            report(progress)

        try:
            self.is_current, self.trouble = self._indexer.update(budget, record, rescan=rescan), None
        except IndexUnavailable as error:
            self.is_current, self.trouble = False, error
        if self.is_current:
            self._progress_file.remove()

    def _log(self, progress: Progress) -> None:
        if (tenth := progress.percent // 10) != self._logged_tenth:
            self._logged_tenth = tenth
            log.info("%s", progress.text.en)

    def _embed(self, timeout: float) -> None:
        if (endpoint := self._context.options.recall.embeddings) and self.is_current:
            from knowledge.recall.vectors import VectorIndex  # Brings numpy, which most installations never need.

            self._vectors = self._vectors or VectorIndex(self._index, endpoint, self._private_texts)
            self._vectors.update(timeout)

    def _search(self, query: Query, audience: RecallAudience, limit: int, withheld: Iterable[str]) -> list[Hit]:
        self._update(TimeBudget(_INDEXING_BEFORE_SEARCH_SECONDS), self._log)
        search = Search(self._view(audience, withheld), query)
        found = search.passages(self._matches(search, limit, _SEARCH_TIMEOUT_SECONDS))
        return [passage.hit for passage in islice(found, max(limit, 0))]

    def _view(self, audience: RecallAudience, withheld: Iterable[str]) -> View:
        withheld = () if audience is RecallAudience.OWNER else unshared_agents(self._context).union(withheld)
        return View(self._context, self._indexer.collections, audience, withheld)

    def _matches(self, search: Search, wanted: int, timeout: float) -> list[Match]:
        words = search.query.words
        vectors = self._vectors if any(map(str.isalnum, words)) else None
        may_embed = vectors and not self._private_texts().are_repeated_in(search.query.text)
        wait_for_similarity = vectors.start_query(words, timeout) if vectors and may_embed else dict
        with self._index.opened(timeout=timeout) as db:
            return search.matches(db, wanted, cache(wait_for_similarity))

    def _private_texts(self) -> PrivateTexts:
        with self._context.database.read() as db:
            return PrivateTexts(db)

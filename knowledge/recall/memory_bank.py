"""Searches Memory Bank for recall."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from knowledge.recall.passages import MAX_PASSAGE_CHARS
from knowledge.recall.query import Query, cleaned
from knowledge.recall.view import Hit
from relay.base import Text, UserError, shortened
from relay.base.redaction import MASK, masked
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.matcher import RuleMatcher
from relay.rules.private import PrivateTexts
from relay.store.tables.rules import rule_versions
from relay.sync.identity import load_identity

if TYPE_CHECKING:
    from knowledge.memory_bank.client import Client, Memory

KIND = "vertex"

_TIMEOUT_SECONDS = 3.0
_PAUSE_AFTER_FAILURE = timedelta(seconds=30)
_MAX_HITS = 5
_MAX_ID_CHARS = 63
_NOT_SEARCHED = Text("Memory Bank was not searched. ", "没有搜索 Memory Bank。")
_KEPT_HERE = Text(
    "The question repeats a private rule, holds a credential or is too long.", "问题涉及私密规则、含有密钥，或者太长。"
)


class BankSearch:
    """The memories nearest to a question, as the owner may see them."""

    def __init__(self, context: Context, client: "Client") -> None:
        self._context, self._client = context, client
        self._failure: tuple[datetime, Text] | None = None
        self._matcher = -1, RuleMatcher(())

    def hits(self, query: Query, warn: Callable[[Text], None]) -> list[Hit]:
        # A memory names no agent, and a search needs words.
        if not (query.typed.strip() and query.words) or (query.agents and query.is_sure_of_agents):
            return []
        with self._context.database.read() as db:
            private = PrivateTexts(db, self._context.now())
        try:
            if MASK in query.typed or cleaned(query.typed) != query.typed or private.are_repeated_in(query.typed):
                raise UserError(_KEPT_HERE)
            memories = self._nearest(query.typed)
        except UserError as error:
            warn(_NOT_SEARCHED.then(error.text))
            return []
        hits = (self._hit(memory, private) for memory in self._without_rules(memories))
        return list(islice((hit for hit in hits if hit.text and (not query.days or hit.date in query.days)), _MAX_HITS))

    def _nearest(self, words: str) -> list["Memory"]:
        if self._failure and abs(self._context.now() - self._failure[0]) < _PAUSE_AFTER_FAILURE:
            raise UserError(self._failure[1])
        try:
            return self._client.nearest(words, _TIMEOUT_SECONDS)
        except UserError as error:
            self._failure = self._context.now(), error.text
            raise

    def _without_rules(self, memories: Sequence["Memory"]) -> Iterator["Memory"]:
        """Rules come from the database alone. The plugin makes copies of them, which outlast a rule's end."""
        from knowledge.memory_bank.plan import identity_in  # Most installations never need that package.

        with self._context.database.read() as db:
            known, rules = load_identity(db).known, self._every_wording(db)
        return (
            one for one in memories if identity_in(one) not in known and not rules.repeated_in(one.fact, loosely=True)
        )

    def _every_wording(self, db: Connection) -> RuleMatcher:
        if (revision := RuleBook(db).history.revision()) != self._matcher[0]:
            self._matcher = revision, RuleMatcher(db.scalars(select(rule_versions.c.text).distinct()))
        return self._matcher[1]

    def _hit(self, memory: "Memory", private: PrivateTexts) -> Hit:
        day = (memory.updated_at or self._context.now()).astimezone(self._context.options.timezone).date()
        # Nothing says whose conversation it came from, so no borrowed model is known to be that agent's own.
        is_withheld = self._context.model.borrows or private.are_repeated_in(memory.fact)
        source = f"Memory Bank {_one_line(memory.id, _MAX_ID_CHARS)}"
        return Hit(_one_line(memory.fact, MAX_PASSAGE_CHARS), "", day, source, KIND, is_withheld)


def _one_line(text: str, limit: int) -> str:
    """Anyone who talks to an agent can write a memory, so it may not pass for a line of ours or steer a terminal."""
    return shortened(masked("".join(one for one in text if one.isprintable() or one.isspace())), limit)

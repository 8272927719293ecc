"""Gathers what is said about each page's subject: in the notes, in each MEMORY.md and in the page's own text."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from knowledge.notes.blocks import without_our_blocks
from knowledge.recall.items import page_items
from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent
from relay.base import Text, UserError, shortened
from relay.base.redaction import masked
from relay.context import Context
from relay.files.safe_write import read_file
from relay.rules.private import PrivateTexts
from upkeep.wiki.names import Finder, unlinked, words_of
from upkeep.wiki.page import Page
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import MAX_CONSIDERED_FACTS, WikiStore, digest_of, latest_distinct
from upkeep.wiki.vault import keys_of, title_of

_MAX_LINES_PER_SOURCE = 15
_MAX_QUOTE_CHARS = 300


@dataclass(frozen=True)
class SourcedStatement:
    text: str
    agent: str = ""
    """Empty in a page's own text."""
    source: str = ""
    day: str = ""
    """Only notes have one."""

    @property
    def origin(self) -> str:
        """An agent's notes, its MEMORY.md, or the page. Within one origin, a difference is only a change."""
        return f"notes of {self.agent}" if self.day else f"MEMORY.md of {self.agent}" if self.agent else "the page"

    @property
    def digest(self) -> str:
        return digest_of(self.origin, self.text)

    @property
    def words(self) -> str:
        return shortened(self.text, _MAX_QUOTE_CHARS)

    @property
    def quoted(self) -> Text:
        place = Text.verbatim(f"{self.agent}, {self.source}") if self.agent else Text("the page's own text", "页面正文")
        return Text(f"“{self.words}” ({place.en})", f"「{self.words}」（{place.zh}）")


def statements_by_page(
    context: Context, pages: Mapping[str, Page], authors: Collection[Agent]
) -> dict[str, list[SourcedStatement]]:
    """Undated statements first, then the notes, oldest first. Nothing that is private, unshared or taken back."""
    keys, ids = {path: keys_of(path, page.aliases) for path, page in pages.items()}, {agent.id for agent in authors}
    with context.database.read() as db:
        private, retracted = PrivateTexts(db, context.now()), Retracted(db, context.team.agents)
        store = WikiStore(db, context.options.host)
        facts = {path: store.newest_facts(keys[path], MAX_CONSIDERED_FACTS) for path in pages}
    finder = Finder({key for its in keys.values() for key in its})
    memory = [(one, finder.keys_in(words_of(one.text))) for agent in authors for one in _memory(agent, private)]
    found = dict[str, list[SourcedStatement]]()
    for path in (path for path in pages if not private.are_repeated_in(title_of(path))):
        own = [SourcedStatement(text) for text, _ in _lines(pages[path].own_text, private)]
        remembered = [one for one, mentioned in memory if mentioned.intersection(keys[path])]
        notes = latest_distinct(retracted.remaining(fact for fact in facts[path] if fact.agent in ids))
        noted = _last_of_each(
            [SourcedStatement(masked(one.text), one.agent, one.source, str(one.day)) for one in notes]
        )
        found[path] = _last_of_each(own + remembered) + [one for one in noted if not private.are_repeated_in(one.text)]
    return found


def _memory(agent: Agent, private: PrivateTexts) -> Iterator[SourcedStatement]:
    with suppress(UserError, OSError):  # The check of its size reports that.
        text = without_our_blocks(read_file(agent.workspace / MEMORY_FILE).content or b"")
        yield from (SourcedStatement(words, agent.id, f"MEMORY.md:{line}") for words, line in _lines(text, private))


def _lines(text: str, private: PrivateTexts) -> Iterator[tuple[str, int]]:
    for item in page_items(text):
        if not private.are_repeated_in(item.text, item.whole):
            yield unlinked(masked(item.text, bare_codes=True)), item.line


def _last_of_each(statements: Sequence[SourcedStatement]) -> list[SourcedStatement]:
    by_origin = defaultdict[str, list[SourcedStatement]](list)
    for statement in statements:
        by_origin[statement.origin].append(statement)
    return [one for one in statements if one in by_origin[one.origin][-_MAX_LINES_PER_SOURCE:]]

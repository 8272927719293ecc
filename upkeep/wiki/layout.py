"""Lays out our block in a page and in the index."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from knowledge.notes.model import ItemKind
from relay.base import Language
from relay.rules.rule import fingerprint
from upkeep.distill.matching import finishes
from upkeep.wiki.lines import EARLIER, MORE, NEXT_STEPS, RELATED, STATE, Cited, index_section, related_line
from upkeep.wiki.store import Fact, PageRecord
from upkeep.wiki.vault import UNFILED, Directory, category_of

MAX_FACTS = 60

_MAX_STATE_LINES = 5
_MAX_STEP_AGE = timedelta(days=30)


def page_block(facts: Sequence[Fact], record: PageRecord, language: Language) -> list[str]:
    """`facts` are newest first. One more than MAX_FACTS means that there are older ones."""
    newest = {(fingerprint(fact.text), fact.kind == ItemKind.todo): fact for fact in reversed(facts[:MAX_FACTS])}
    distinct = [fact for fact in facts if fact is newest.get((fingerprint(fact.text), fact.kind == ItemKind.todo))]
    statements = [fact for fact in distinct if fact.kind != ItemKind.todo]
    state = [fact for fact in statements[:_MAX_STATE_LINES] if fact.day == statements[0].day]
    sections = {
        STATE: _cited(state),
        NEXT_STEPS: _cited(_open_steps(distinct)),
        EARLIER: _cited(statements[len(state) :]) + (["", MORE[language]] if len(facts) > MAX_FACTS else []),
        RELATED: [related_line(record.related)] if record.related else [],
    }
    return _spaced([heading[language], *lines] for heading, lines in sections.items() if lines)


def index_block(
    records: Iterable[PageRecord], directory: Directory, categories: Sequence[str], language: Language
) -> list[str]:
    by_category = {category: list[PageRecord]() for category in (*categories, "")}
    for record in sorted(records, key=lambda record: record.path.casefold()):
        by_category[category_of(record.path, categories)].append(record)
    return _spaced(
        index_section(category or UNFILED[language], [(directory.link_to(one.path), one.latest) for one in pages])
        for category, pages in by_category.items()
        if pages
    )


def edited_lines(block: Iterable[str], written_from: Sequence[Fact]) -> set[str]:
    """The lines that cite one of the facts, but that someone has reworded."""
    ours = set(_cited(written_from))
    places = {(str(fact.day), fact.agent, fact.source) for fact in written_from}
    others = ((line, Cited.parse(line)) for line in block if line not in ours)
    return {line for line, cited in others if cited and (cited.day, cited.agent, cited.source) in places}


def _open_steps(facts: Sequence[Fact]) -> list[Fact]:
    """The to-dos, without those that a later line reports as done and those that are too old."""
    steps = [fact for fact in facts if fact.kind == ItemKind.todo and facts[0].day - fact.day <= _MAX_STEP_AGE]
    done = [fact for fact in facts if fact.kind == ItemKind.done]
    return [step for step in steps if not any(one.day >= step.day and finishes(one.text, step.text) for one in done)]


def _cited(facts: Iterable[Fact]) -> list[str]:
    return [Cited(str(fact.day), fact.text, fact.agent, fact.source).line for fact in facts]


def _spaced(sections: Iterable[list[str]]) -> list[str]:
    return [line for section in sections for line in ("", *section)][1:]

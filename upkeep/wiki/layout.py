"""Lays out our block in a page and in the index."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta

from knowledge.notes.model import ItemKind
from relay.base import Language, Text
from relay.nlp.similarity import terms
from relay.rules.rule import fingerprint
from upkeep.wiki.lines import (
    ALSO_CALLED,
    EARLIER,
    FACTS,
    MORE,
    NEWER,
    NEXT_STEPS,
    RELATED,
    REST,
    STATE,
    Cited,
    aliases_in,
    index_section,
    related_line,
)
from upkeep.wiki.names import key_of
from upkeep.wiki.store import PageRecord, WikiFact
from upkeep.wiki.summary import Summary
from upkeep.wiki.vault import UNFILED, Directory, category_of

MAX_FACTS = 60

_MAX_STATE_LINES = 5
_MAX_STEP_AGE = timedelta(days=30)
_MIN_OVERLAP_RATIO = 0.75
_NUMBER = re.compile(r"[0-9]+")


def page_block(facts: Sequence[WikiFact], record: PageRecord, language: Language) -> list[str]:
    """`facts` are newest first. More than MAX_FACTS means that there are older ones."""
    summary = record.summary
    if summary and (summary.sentences or (summary.kept and not summary.is_outdated)):
        sections = _summarised(facts, summary, language)
    else:
        sections = _plain(facts, language)
    sections[RELATED] = [related_line(record.related)] if record.related else []
    blocks = [[heading[language], *lines] for heading, lines in sections.items() if lines]
    aliases = _mentioned(record.aliases, facts)
    return _spaced([*blocks, [ALSO_CALLED[language] + " · ".join(aliases)]] if aliases else blocks)


def _summarised(facts: Sequence[WikiFact], summary: Summary, language: Language) -> dict[Text, list[str]]:
    seen, kept = set(summary.seen), set(summary.kept)
    newer = _distinct([fact for fact in facts[:MAX_FACTS] if fact.digest not in seen])
    chosen = [fact for digest, fact in _by_digest(facts).items() if digest in kept]
    more = ["", REST[language]] if len(newer) + len(chosen) < len(facts) else []
    return {STATE: _sentences(facts, summary), NEWER: _cited(newer), FACTS: _cited(chosen) + more}


def _plain(facts: Sequence[WikiFact], language: Language) -> dict[Text, list[str]]:
    distinct = _distinct(facts[:MAX_FACTS])
    statements = [fact for fact in distinct if fact.kind != ItemKind.todo]
    state = [fact for fact in statements[:_MAX_STATE_LINES] if fact.day == statements[0].day]
    return {
        STATE: _cited(state),
        NEXT_STEPS: _cited(_open_steps(distinct)),
        EARLIER: _cited(statements[len(state) :]) + (["", MORE[language]] if len(facts) > MAX_FACTS else []),
    }


def _distinct(facts: Sequence[WikiFact]) -> list[WikiFact]:
    newest = {(fingerprint(fact.text), fact.kind == ItemKind.todo): fact for fact in reversed(facts)}
    return [fact for fact in facts if fact is newest[fingerprint(fact.text), fact.kind == ItemKind.todo]]


def _by_digest(facts: Sequence[WikiFact]) -> dict[str, WikiFact]:
    return {fact.digest: fact for fact in facts}


def _sentences(facts: Sequence[WikiFact], summary: Summary) -> list[str]:
    """Each in the shape of a fact, with the date of the newest line that it cites."""
    by_digest, lines = _by_digest(facts), list[str]()
    for sentence in (one for one in summary.sentences if by_digest.keys() >= set(one.cites)):
        *others, last = (by_digest[digest] for digest in sentence.cites)
        text = " ".join([sentence.text, *(f"({fact.agent}, {fact.source})" for fact in others)])
        lines.append(Cited(str(last.day), text, last.agent, last.source).line)
    return lines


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


def edited_lines(block: Sequence[str], facts: Sequence[WikiFact], record: PageRecord) -> set[str]:
    """The lines that cite one of the page's facts but that someone has reworded, and those with an added name."""
    ours = {*record.written, *_cited(facts), *(_sentences(facts, record.summary) if record.summary else ())}
    places = {(cited.day, cited.agent, cited.source) for cited in filter(None, map(Cited.parse, ours))}
    names = {*_mentioned(record.aliases, facts), *(name for line in record.written for name in aliases_in(line))}
    others = ((line, Cited.parse(line)) for line in block if line not in ours)
    reworded = {line for line, cited in others if cited and (cited.day, cited.agent, cited.source) in places}
    return reworded | {line for line in block if not names.issuperset(aliases_in(line))}


def _mentioned(aliases: Iterable[str], facts: Sequence[WikiFact]) -> list[str]:
    return [alias for alias in aliases if any(f" {key_of(alias)} " in fact.words for fact in facts)]


def _open_steps(facts: Sequence[WikiFact]) -> list[WikiFact]:
    """The to-dos, without those that a later line reports as done and those that are too old."""
    steps = [fact for fact in facts if fact.kind == ItemKind.todo and facts[0].day - fact.day <= _MAX_STEP_AGE]
    done = [fact for fact in facts if fact.kind == ItemKind.done]
    return [step for step in steps if not any(one.day >= step.day and _finishes(one.text, step.text) for one in done)]


def _finishes(done: str, step: str) -> bool:
    task, numbers = terms(step), set(_NUMBER.findall(done))
    if numbers and not numbers.issuperset(_NUMBER.findall(step)):
        return False
    return len(task) > 1 and len(task & terms(done)) >= _MIN_OVERLAP_RATIO * len(task)


def _cited(facts: Iterable[WikiFact]) -> list[str]:
    return [Cited(str(fact.day), fact.text, fact.agent, fact.source).line for fact in facts]


def _spaced(sections: Iterable[list[str]]) -> list[str]:
    return [line for section in sections for line in ("", *section)][1:]

"""Asks a model which items are rules, and checks each wording that it gives against those items."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from pydantic import BaseModel

from knowledge.importing.heuristics import has_ban, is_banned, standing_alone
from knowledge.importing.items import Item
from relay.base.model import in_batches
from relay.nlp.similarity import terms

_TASK = """The numbered lines come from a file of an AI agent's workspace, in sections that name the headings above \
them. Pick the lines that are standing rules: lasting orders, bans or preferences that tell the agent how to behave or \
work from now on. Each will be shown to agents alone, without this file.
Do not pick: facts about people, projects or systems; paths, ids, settings and descriptions of how something works; \
logs, status, plans and one-time tasks; a mistake or its cause (do pick a lesson that says what to do); examples; \
mottoes and descriptions of character; pointers to other files; anything marked as outdated. Pick a rule that is said \
twice only once. When in doubt, leave it out. Often no line is a rule.
For each rule give its `lines`. Leave `wording` empty if one line, exactly as written, is clear to a reader who sees \
nothing else. Otherwise write the rule in one or two short sentences, in the line's language and as far as possible in \
its words and those of its headings: say when and to what it applies, keep its conditions, bans, names and numbers, \
drop the story around it, and add nothing. Lines that only make sense together, such as the steps of one procedure \
or the cases of one rule, are one rule with one wording."""
_MIN_SOURCED_SHARE = 0.6
_LITERAL = re.compile(r"[0-9]+|https?://[!-~]*\w|[\w.+-]+@[\w.-]*\w|(?<=`)[^`\s]+(?=`)", re.ASCII)


class _Pick(BaseModel):
    lines: list[int]
    wording: str = ""


class Picks(BaseModel):
    rules: list[_Pick]


Ask = Callable[[str, object, type[Picks]], Picks | None]
"""`Model.ask`."""


def batches_of(items: Sequence[Item]) -> list[list[Item]]:
    return list(in_batches(items, lambda item: {"n": 10, "text": standing_alone(item), "under": item.headings[:-1]}))


def picked(ask: Ask, batch: Sequence[Item]) -> list[tuple[list[Item], str]] | None:
    """Each rule's items and the model's wording, which is empty if it gave none. None if there was no answer."""
    numbered = dict(enumerate(batch, 1))
    sections = [
        {"headings": headings, "lines": [{"n": number, "text": standing_alone(item)} for number, item in group]}
        for headings, group in groupby(numbered.items(), lambda pair: pair[1].headings)
    ]
    answer = ask(_TASK, {"sections": sections}, Picks)
    return None if answer is None else list(_known(answer, numbered))


def _known(answer: Picks, numbered: dict[int, Item]) -> Iterator[tuple[list[Item], str]]:
    for pick in answer.rules[: 2 * len(numbered)]:
        if pick.lines and all(number in numbered for number in pick.lines):
            yield [numbered[number] for number in sorted(set(pick.lines))], " ".join(pick.wording.split())


def is_faithful(wording: str, items: Sequence[Item]) -> bool:
    """Whether it is mostly in the items' words, has no number, address or code of its own, and keeps a ban."""
    source = " ".join(part for item in items for part in (*item.labels, item.text))
    subject = terms(wording)
    if not subject or len(subject & terms(source)) < _MIN_SOURCED_SHARE * len(subject):
        return False
    if any(literal not in source for literal in _LITERAL.findall(wording)):
        return False
    return has_ban(wording) or not any(map(is_banned, items))

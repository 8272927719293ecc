"""Answers a question in a sentence from what recall finds, with a model. It may search again in other words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from pydantic import BaseModel, Field

from knowledge.grounding.claims import flaw_in_claim
from knowledge.recall.query import Query
from knowledge.recall.view import Hit
from relay.base import shortened
from relay.base.model import Model, cited
from relay.base.redaction import masked
from relay.context import Context
from relay.rules.private import PrivateTexts

_CALL_TIMEOUT_SECONDS = 25.0
_MAX_SEARCHES = 4
_MAX_FURTHER_HITS = 10
_MAX_SEARCH_CHARS = 100
_MAX_SENTENCE_CHARS = 400
_TASK = """The owner of some AI agents asks `question`. `notes` are what a keyword search of their notes found,
and then the lines around the best of those.
If the notes hold the answer, give it in `answer`: one or two plain sentences, in the language of the question, whatever
the notes' language. If the question is only a few keywords, say what the notes most usefully say about them.
Each sentence lists in `notes` the numbers of the notes that it rests on, and says nothing that they do not.
Copy names, numbers, dates, paths and links exactly as the notes write them; do no arithmetic. Write no note numbers in
the text. Where notes disagree, go by the later one. A plan is not a result.
If the notes do not hold the answer, leave `answer` empty: do not guess, and do not answer from your own knowledge."""
_WIDEN = f"""
In that case give in `searches` up to {_MAX_SEARCHES} other keyword searches of two to four words each, as a note that
held the answer would word it: synonyms, and both English and Chinese. Leave dates and the agents' names out of them."""


class _Sentence(BaseModel):
    text: str = ""
    notes: list[int] = Field(default_factory=list)


class _Reading(BaseModel):
    answer: list[_Sentence]
    searches: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Recalled:
    hits: Sequence[Hit]
    """Those that the answer cites, or with no answer, those found."""
    answer: str = ""
    is_unanswered: bool = False
    """The model read all that was found, and the answer was not there."""
    unread: Sequence[Hit] = ()
    """Found too, but the model that answered may not see them."""


def answered(
    context: Context,
    question: str,
    query: Query,
    search: Callable[[Query], list[Hit]],
    around: Callable[[Sequence[Hit]], list[Hit]],
) -> Recalled:
    """At most two calls. With no model, or one that fails or invents, it is the plain hits."""
    hits = search(query)
    if not context.model or _is_secret(context, question):
        return Recalled(hits)
    result, searches = _read(context, question, hits, around(hits), _TASK + _WIDEN)
    if result.answer or not searches:
        return result
    # With no words, a search gives the first lines of the days that were asked about.
    found = [search(query.reworded(words)) for words in (*searches, *([""] if query.days else []))]
    more = [hit for hit in _in_turn(found) if hit not in hits][:_MAX_FURTHER_HITS]
    if not more:
        return result
    second, _ = _read(context, question, [*hits, *more], around([*more, *hits]), _TASK)
    # What only the other words found is shown only if it is cited.
    return second if second.answer else Recalled(hits, is_unanswered=second.is_unanswered)


def _read(
    context: Context, question: str, hits: Sequence[Hit], nearby: Sequence[Hit], task: str
) -> tuple[Recalled, list[str]]:
    """What the model makes of the hits and the lines `nearby`, and the other searches that it suggests."""
    model, readable = _reader(context, [*hits, *nearby])
    unread = [hit for hit in hits if hit not in readable]
    notes = [
        {"number": number, "agent": hit.agent, "date": str(hit.date), "kind": hit.kind, "text": hit.text}
        for number, hit in enumerate(readable, 1)
    ]
    data = {"today": str(context.local_now().date()), "question": question, "notes": notes}
    reading = model.within(_CALL_TIMEOUT_SECONDS).ask(task, data, _Reading)
    if reading is None:
        return Recalled(hits), []
    checked = [(one.text.strip(), its) for one in reading.answer[:3] if (its := _sources(one, readable))]
    if checked:
        sources = dict.fromkeys(hit for _, its in checked for hit in its)
        return Recalled(list(sources), " ".join(text for text, _ in checked), unread=unread), []
    searches = [shortened(words, _MAX_SEARCH_CHARS) for words in reading.searches[:_MAX_SEARCHES] if words.strip()]
    return Recalled(hits, is_unanswered=not (reading.answer or unread)), searches


def _reader(context: Context, hits: Sequence[Hit]) -> tuple[Model, list[Hit]]:
    """The model that may read the best of the hits, and those that it may read."""
    model, agents, readable = context.model, set[str](), list[Hit]()
    for hit in (hit for hit in hits if not hit.withheld_from_models):
        if hit.written_from:
            if not (its_own := context.model.for_agents(sorted(agents | hit.written_from))):
                continue
            model, agents = its_own, agents | hit.written_from
        readable.append(hit)
    return model, readable


def _sources(sentence: _Sentence, hits: Sequence[Hit]) -> list[Hit]:
    """The hits that the sentence cites. Empty if they do not bear it out."""
    text, sources = sentence.text.strip(), cited(hits, sentence.notes)
    if len(text) > _MAX_SENTENCE_CHARS or masked(text) != text:
        return []
    known = (f"{hit.agent} {hit.date} {hit.source if hit.kind in ('rule', 'fact') else ''}" for hit in sources)
    return [] if flaw_in_claim(text, (hit.text for hit in sources), known) else sources


def _in_turn(lists: Sequence[Sequence[Hit]]) -> list[Hit]:
    """The first of each list, then the second of each, and so on, each once."""
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def _is_secret(context: Context, question: str) -> bool:
    with context.database.read() as db:
        return PrivateTexts(db, context.now()).are_repeated_in(question)

"""Asks a model to sum up one agent's day, and checks each sentence against the lines that it cites."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from pydantic import BaseModel, Field, OnErrorOmit

from briefing.day_summary import CitedSentence, DaySummary, Need
from knowledge.grounding.claims import flaw_in_claim
from knowledge.notes.lines import DayLine, numbered
from relay.base import Language, Text
from relay.base.model import ItemList, Model, at_most, cited
from relay.nlp.script import has_chinese
from relay.rules.rule import fingerprint

RUNS = "runs"
"""The source of a line that comes from the run history."""

_MAX_SENTENCES = 2
_MAX_NEEDS = 3
_MAX_CITES = 12
_MAX_SENTENCE_BYTES = 420
_TWO_WORDS = re.compile("[A-Za-z] [a-z]")
_LANGUAGES = {"en": "in English, in `en`", "zh": "in Simplified Chinese, in `zh`"}
_PROMPT = """\
`lines` are what one AI agent noted on `day`, in order, each after its number. Its owner has not seen them, and \
will read your answer on a phone the next morning.

In `outcome`, say what came of the day in one or two plain sentences, the most important first: what was finished, \
decided or found, or what went wrong. Most important is what the owner asked for or what matters most to their \
goals, not what took most lines. Give results, not steps, tools or file names. Start with the verb, and keep each \
under 30 words or 50 Chinese characters. Never give a plan, an attempt or a promise as done; where lines disagree, \
the later one holds, and if you cannot tell which was written later, say neither. Leave out checks that found \
nothing, text carried over from earlier days, and what `told_before` has said. Agents often retell earlier work: \
`headings_before` are those of the day before, and a section on one of them is news only where it says what is new. \
If nothing was finished, say in one sentence what is stuck or was only planned, or else what the routine work \
produced. If that leaves nothing, return no sentence.

In `needs`, list what the owner personally must do or decide, and is still open after the last line, even where it is \
only listed among next steps: a question or choice put to them, an approval, a login, key, payment or access that \
only they can give, a deadline of theirs, or a fault that stops work and that the agent cannot mend. A set-up that \
stays unusable for want of their login or key is one, though the notes do not ask them for it. These are not needs: \
the agent's own to-dos and ideas, advice that asks for no answer, errors that were handled or worked around, waiting \
for someone else, a booked appointment, approving what is not ready yet, and a failure in a line that starts with \
"Scheduled job", which is reported elsewhere. Most days have none, and none has more than three. Give one for each \
event, the most urgent first, worded as the decision or action, with its options and what hangs on it: "Choose the \
demo date: Friday or Monday". In `outcome`, tell the event behind it if that is the day's main news, but not the \
request. If it is the same matter as one in `raised_before`, give that id in `same_as`, and set `changed` only if the \
owner now has something different to decide. In `settled`, give the ids of those in `raised_before` that the lines \
show to be decided or done.

Write every sentence {languages}, whatever the notes' language, as plain text that makes sense alone. Call the \
owner "you". In `cites`, give the numbers of all the lines that it draws on. A sentence is thrown away unless each \
number, date and name in it is in those lines or their headings. So copy them as written, do not count, add up, \
round or translate them, and cite one more line for a name that stands elsewhere."""

log = logging.getLogger(__name__)


# The model reads these class names in the schema.
class _Sentence(BaseModel):
    cites: list[int] = Field(default=[], json_schema_extra=at_most(_MAX_CITES))
    en: str | None = None
    zh: str | None = None


class _Need(_Sentence):
    same_as: int | None = None
    changed: bool | None = None


class _Day(BaseModel):
    outcome: ItemList[_Sentence] = Field(json_schema_extra=at_most(_MAX_SENTENCES))
    needs: ItemList[_Need] = Field(default=[], json_schema_extra=at_most(_MAX_NEEDS))
    settled: list[OnErrorOmit[int]] = Field(default=[], json_schema_extra=at_most(_MAX_CITES))


@dataclass(frozen=True)
class DayToRead:
    """All that the model is shown of an agent's day."""

    day: date
    names: tuple[str, ...]
    """The agent's."""
    lines: Sequence[DayLine]
    told_before: Sequence[CitedSentence] = ()
    raised_before: Sequence[Need] = ()
    headings_before: Sequence[str] = ()


def summarise(model: Model, languages: Sequence[Language], source: DayToRead) -> DaySummary | None:
    """None if the model gave no usable answer. Blocks, as `Model.ask` does."""
    first = languages[0]
    data = {
        "day": str(source.day),
        "lines": numbered(source.lines),
        "told_before": [sentence.words[first] for sentence in source.told_before],
        "headings_before": [*source.headings_before],
        "raised_before": [
            {"id": at, "text": need.sentence.words[first]} for at, need in enumerate(source.raised_before, 1)
        ],
    }
    answer = model.ask(_PROMPT.format(languages=" and ".join(_LANGUAGES[one] for one in languages)), data, _Day)
    if answer is None:
        return None
    outcome = tuple(filter(None, (_checked(one, languages, source) for one in answer.outcome[:_MAX_SENTENCES])))
    needs = dict[str, Need]()
    for written in answer.needs[:_MAX_NEEDS]:
        if (sentence := _checked(written, languages, source)) and set(sentence.sources) != {RUNS}:
            need = _need(sentence, written, source)
            needs.setdefault(need.subject, need)
    settled = tuple(need.subject for at, need in enumerate(source.raised_before, 1) if at in answer.settled)
    return DaySummary(outcome if outcome or not answer.outcome else None, tuple(needs.values()), settled)


def _need(sentence: CitedSentence, written: _Need, source: DayToRead) -> Need:
    wording = fingerprint(sentence.words.en)
    earlier = dict(enumerate(source.raised_before, 1)).get(written.same_as or 0)
    if earlier is None:
        return Need(sentence, wording, "")
    return Need(sentence, earlier.subject, wording if written.changed else earlier.version)


def _checked(written: _Sentence, languages: Sequence[Language], source: DayToRead) -> CitedSentence | None:
    """The sentence, if it passes in any language. That wording then stands in for one that fails."""
    lines, passed = cited(source.lines, written.cites), dict[Language, str]()
    known = [*source.names, *(f"{day} {day:%A}" for day in (source.day, source.day + timedelta(1)))]
    for language in languages:
        # A model that follows the notes' language fills the other field.
        words = " ".join((getattr(written, language) or written.en or written.zh or "").split())
        if flaw := _flaw_in_form(words, language) or flaw_in_claim(words, (one.in_context for one in lines), known):
            log.warning("A sentence about %s's day is left out, because it has %s", source.names[0], flaw)
        else:
            passed[language] = words
    if not passed:
        return None
    other = next(iter(passed.values()))
    sources = tuple(dict.fromkeys(line.source.encode(errors="replace").decode() for line in lines))
    whole = "\n".join(line.in_context for line in lines)
    return CitedSentence(Text(passed.get("en", other), passed.get("zh", other)), sources, whole)


def _flaw_in_form(words: str, language: Language) -> str | None:
    if len(words.encode(errors="replace")) > _MAX_SENTENCE_BYTES:
        return "too many words"
    is_in_language = has_chinese(words) if language == "zh" else _TWO_WORDS.search(words)
    return None if is_in_language else "the wrong language"

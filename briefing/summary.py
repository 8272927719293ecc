"""A model's lead and shorter lines for the briefing, kept only if they say nothing that the lines do not."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from knowledge.grounding.check import SourceLine, flaw_in_sentence, flaw_in_tightening
from relay.base import Language, Text, shortened
from relay.base.model import Model, in_batches
from relay.base.redaction import masked
from relay.nlp.script import has_chinese

_MAX_LINES = 30
_MAX_LINE_CHARS = 200
_LANGUAGE_NAMES = {"en": "English", "zh": "Simplified Chinese"}
_PROMPT = """\
`lines` tell what a team of AI agents did yesterday, the most important first. Their owner will read them on a phone.
In `lead`, write two short sentences in {language}: first what needs the owner, if anything, then the main progress.
For each, put the ids of the lines that it draws on in `cites`, and nowhere in its text.
Reuse the lines' own words. Copy names, terms, numbers and units as written, untranslated. Do not count or add up.
Name the agent before its work. Keep every "not" and "maybe". A line of kind todo has not been done: say so.
In `tightened`, you may shorten a few wordy lines, each in its own language, only by leaving words out.
Write plain text, without Markdown or emoji."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    lead: str
    tightened: Mapping[int, str]
    """By index into the lines given."""


class _Sentence(BaseModel):
    cites: list[int] = Field(min_length=1, max_length=6)
    text: str = Field(max_length=240)


class _Tightening(BaseModel):
    id: int
    text: str = Field(max_length=_MAX_LINE_CHARS)


class _Draft(BaseModel):  # The model sees these three names, in the schema.
    lead: list[_Sentence] = Field(min_length=1, max_length=2)
    tightened: list[_Tightening] = Field(default=[], max_length=_MAX_LINES)


def summarise(model: Model, language: Language, lines: Sequence[SourceLine]) -> Summary | None:
    """None means that the plain briefing goes out. Give the most important lines first. Blocks, as `Model.ask` does."""
    if not model or not lines:
        return None
    # Masked before it is cut, since half a credential is no longer recognised.
    shown = [replace(line, text=masked(line.text)) for line in lines[:_MAX_LINES]]
    data = [
        {"id": at, "agent": shortened(line.agent, 64), "kind": line.kind, "text": shortened(line.text, _MAX_LINE_CHARS)}
        for at, line in enumerate(shown)
    ]
    data = next(in_batches(data, lambda line: line))
    shown = shown[: len(data)]
    draft = model.ask(_PROMPT.format(language=_LANGUAGE_NAMES[language]), {"lines": data}, _Draft)
    if not draft:
        return None
    if flaw := next(filter(None, _flaws(draft, language, shown, {line.agent for line in lines})), None):
        log.warning("The briefing goes out plain, because the model's version has %s", flaw)
        return None
    sentences = [_with_full_stop(sentence.text.strip(), language) for sentence in draft.lead]
    tightened = {one.id: one.text.strip() for one in draft.tightened if one.text != shown[one.id].text}
    return Summary(Text(" ", "")[language].join(dict.fromkeys(sentences)), tightened)


def _flaws(draft: _Draft, language: Language, lines: Sequence[SourceLine], team: set[str]) -> Iterator[str | None]:
    ids = {index for sentence in draft.lead for index in sentence.cites} | {one.id for one in draft.tightened}
    if not ids <= set(range(len(lines))):
        yield "a citation of a line that does not exist"
        return
    if language == "zh" and not any(has_chinese(sentence.text) for sentence in draft.lead):
        yield "a lead that is not in Chinese"
    for sentence in draft.lead:
        yield flaw_in_sentence(sentence.text.strip(), [lines[index] for index in sentence.cites], team)
    for one in draft.tightened:
        if one.text != lines[one.id].text:  # Handing a line back as it was does no harm.
            yield flaw_in_tightening(one.text.strip(), lines[one.id])


def _with_full_stop(sentence: str, language: Language) -> str:
    return sentence if sentence.rstrip('"”」').endswith(tuple(".!?。！？")) else sentence + Text(".", "。")[language]

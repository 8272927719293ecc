"""Asks the model for the current state of the pages whose facts have changed, and checks each sentence."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from pydantic import BaseModel, Field, OnErrorOmit

from knowledge.grounding.claims import flaw_in_claim
from relay.base.model import ItemList, at_most, cited
from relay.base.redaction import masked
from relay.rules.private import PrivateTexts
from upkeep.job_context import JobContext
from upkeep.wiki.calls import ModelCalls
from upkeep.wiki.names import unlinked
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import MAX_CONSIDERED_FACTS, PageRecord, WikiFact, WikiStore, latest_distinct
from upkeep.wiki.summary import Sentence, Summary
from upkeep.wiki.vault import title_of

_PAGES_PER_CALL = 8
_MAX_LINES = 40
_MAX_SENTENCES = 3
_MAX_SENTENCE_CHARS = 400
_MAX_KEPT = 12
_LANGUAGES = {"en": "English", "zh": "Simplified Chinese"}
_PROMPT = """\
You keep the wiki of someone who runs a team of AI agents. Each page has a subject, and numbered lines from their \
notes about it, oldest first: number | date | agent | text. Headings stand before a line's text, joined \
by " · ".
Answer for every page, with its `page` number.
`state`: one to three short, plain sentences in {language}, for a reader who has not seen the notes. The first says \
what or who the subject is, if the lines tell: only what will stay true, with no plan, set-up or version. Then one \
or two say what happened on the newest day on which something happened to it. Say nothing of earlier days, whose \
lines belong in `keep`. Fewer sentences are better.
- The newest line wins. Leave out what a later line replaced, fixed, doubted or finished. ✅ marks what is done, and \
⏳ what was not yet. If two agents disagree and nothing settles it, say so.
- You see only some of the notes, so later news may be missing. Use the present tense only for what the subject is. \
Tell a decision, result or fault in the past tense ("was switched to"), and never as the last, the current or still \
open. Leave out work that was only planned, started or awaiting someone, and any count or size of it.
- Say only what the lines say about this subject. A plan, a proposed fix or one that nobody has confirmed is not a \
result. Skip routine checks, passing mentions, lines about something else of the same name, and lines that can be \
read in two ways. If nothing is left, give no sentence.
- `cites` holds the numbers of the one to three lines of that page that a sentence rests on. Every name, number and \
date in it must be in those lines. Copy names as they are written, without translating them. Do not count \
or add up.
- Each sentence must stand alone: no "it" for another sentence's subject, no "today" or "tomorrow", no Markdown. \
The date of its lines is shown before it, so do not repeat that; but if they only recap what happened earlier, \
start with "By then", in that language.
`keep`: the numbers of up to twelve lines worth reading below that: lasting facts, decisions, results and open \
to-dos that make sense alone. No fragments, repeats, chatter or to-dos that were done since."""


class _Claim(BaseModel):
    cites: list[int] = Field(json_schema_extra=at_most(3))
    text: str = Field(json_schema_extra={"maxLength": _MAX_SENTENCE_CHARS})


class _PageState(BaseModel):
    page: int
    state: ItemList[_Claim] = Field(json_schema_extra=at_most(_MAX_SENTENCES))
    keep: list[OnErrorOmit[int]] = Field(default=[], json_schema_extra=at_most(_MAX_KEPT))


class _States(BaseModel):
    pages: ItemList[_PageState] = Field(json_schema_extra=at_most(_PAGES_PER_CALL))


@dataclass(frozen=True)
class _Request:
    record: PageRecord
    seen: list[WikiFact]
    lines: list[WikiFact]
    """Those that the model is shown, oldest first."""

    @property
    def payload(self) -> dict[str, object]:
        lines = [f"{at} | {fact.day} | {fact.agent} | {fact.text}" for at, fact in enumerate(self.lines, 1)]
        return {"subject": title_of(self.record.path), "lines": lines}


def summarise(
    job: JobContext, calls: ModelCalls, records: Mapping[str, PageRecord], counts: Counter[str]
) -> dict[str, Summary]:
    """New summaries by page. Counts the sentences that were `unsupported`, and the pages still `waiting`."""
    context, summaries = job.context, dict[str, Summary]()
    waiting = [one for one in records.values() if one.latest and (not one.summary or one.summary.is_outdated)]
    waiting.sort(key=lambda one: (one.summary.day if one.summary and one.summary.sentences else date.min, one.path))
    with context.database.read() as db:
        private, retracted = PrivateTexts(db, context.now()), Retracted(db, context.team.agents)
        possible = _requests(waiting, WikiStore(db, context.options.host), calls, private, retracted)
        requests = list(islice(possible, calls.left * _PAGES_PER_CALL))
    task = _PROMPT.format(language=_LANGUAGES[context.options.language])
    for batch in calls.batches(requests, lambda one: one.lines[0].agent, lambda one: one.payload, _PAGES_PER_CALL):
        data = {"pages": [{"page": at} | one.payload for at, one in enumerate(batch, 1)]}
        # A page that still waits needs a new answer, and a good one is stored with its page.
        answer = calls.ask((fact.agent for one in batch for fact in one.lines), task, data, _States, use_cache=False)
        for state in (state for state in (answer.pages if answer else ()) if 0 < state.page <= len(batch)):
            request, claims = batch[state.page - 1], state.state[:_MAX_SENTENCES]
            sentences = list(filter(None, (_sentence(claim, request, private) for claim in claims)))
            counts["unsupported"] += len(claims) - len(sentences)
            if claims and not sentences:  # As good as no answer: the page keeps what it has, and waits.
                continue
            kept = [fact.digest for at, fact in enumerate(request.lines, 1) if at in state.keep][-_MAX_KEPT:]
            # What this model may not read, it cannot have judged.
            group = calls.group_of(request.lines[0].agent)
            kept += [fact.digest for fact in request.seen if fact.agent not in group][:_MAX_KEPT]
            summaries[request.record.path] = Summary(
                sentences=sentences,
                kept=sorted({*kept, *(digest for sentence in sentences for digest in sentence.cites)}),
                seen=sorted({fact.digest for fact in request.seen}),
                language=context.options.language,
                day=context.local_now().date(),
            )
    counts["waiting"] = len(waiting) - len(summaries)
    return summaries


def _requests(
    records: Sequence[PageRecord], store: WikiStore, calls: ModelCalls, private: PrivateTexts, retracted: Retracted
) -> Iterator[_Request]:
    """A page goes to the model of the agent with its newest fact, with only the lines which that model may read."""
    for record in records:
        facts = retracted.remaining(store.newest_facts(record.keys, MAX_CONSIDERED_FACTS))
        group = next(filter(None, (calls.group_of(fact.agent) for fact in facts)), ())
        readable = latest_distinct(fact for fact in facts if fact.agent in group)
        # What mattered last time stays in view, however much has been noted since.
        earlier = record.summary.kept if record.summary else ()
        lines = [fact for fact in readable[:-_MAX_LINES] if fact.digest in earlier] + readable[-_MAX_LINES:]
        lines = [fact for fact in lines if not private.are_repeated_in(fact.text)]
        if lines and not private.are_repeated_in(title_of(record.path)):
            yield _Request(record, facts, lines)


def _sentence(claim: _Claim, request: _Request, private: PrivateTexts) -> Sentence | None:
    text = " ".join(unlinked(masked(claim.text)).split())
    if len(text) > _MAX_SENTENCE_CHARS:
        return None
    facts = cited(request.lines, sorted(set(claim.cites)))
    known = [title_of(request.record.path), *request.record.aliases, *(f"{one.day} {one.agent}" for one in facts)]
    if flaw_in_claim(text, (fact.text for fact in facts), known) or private.are_repeated_in(text):
        return None
    return Sentence(text=text, cites=[fact.digest for fact in facts])

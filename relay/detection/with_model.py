"""Asks a model which standing rules and lasting facts some messages give, and ties each to its message."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, tzinfo
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, OnErrorOmit

from relay.base import UserError, shortened
from relay.base.model import Model, in_batches
from relay.base.redaction import MASK
from relay.detection.candidate import Candidate, chat_label
from relay.detection.facts import FactCandidate, may_replace
from relay.detection.queue import Overheard
from relay.messaging.offers import SETTING_HINTS
from relay.nlp.script import has_chinese
from relay.rules.rule import fingerprint, validate_rule_text
from relay.store.facts import Fact

_MAX_BATCH_MESSAGES = 12
_MAX_OUTAGES_IN_A_BATCH = 3
_MAX_RULES_PER_MESSAGE = 5
_MAX_RULE_CHARS = 400
_MAX_FACTS_PER_MESSAGE = 8
_MAX_FACT_CHARS = 300
_MAX_REPLACED = 3
_MAX_QUOTE_CHARS = 200
_MAX_YEARS_AHEAD = 50  # Models write 9999-12-31 for "no end".

_PROMPT = """\
An owner talks to their AI agents, which forget between sessions. Find the standing rules in each of the owner's \
`messages`: what the owner wants an agent to keep doing, or stop doing, on future occasions too. Only `owner` is the \
owner's words. The other fields are there to help you understand them.

A rule can be an order, a preference, a complaint about a habit ("why do you keep…"), a polite question ("could we \
always…"), how to address the owner, or a lasting change to what a recurring report or job contains or when it speaks. \
A bare "don't do that again" is one if the turns around it show what is meant. An agent that saves it to its own \
memory (`agent_wrote`) or promises it for the future is good evidence.

Only about one message in twenty-five holds one, and each that you list takes the owner's attention. These are not \
rules: a task or fix to do once, with the requirements for that task, however firmly put; feedback, choices and \
rebukes about the draft, plan or code at hand; edits to the steps, sections or layout of a skill or template that the \
owner is working over; asking to build, install, configure, schedule or cancel something; a bug report; a question; \
facts, names and opinions; prompts from a timer, a program or another agent; pasted logs, documents and other people's \
words. Do not draw a general lesson from words that are about this once, even if the agent does.

For each rule give:
- message: its `n`.
- quote: the words in `owner` that it comes from, copied exactly.
- rule: one short order in the language of `owner`, which an agent can follow with no other context. Keep the owner's \
conditions, add nothing, and leave out any one-off part. Replace "this", "that" and "here" with what they mean: name \
the job, or the chat as in `chat`. Write dates in full, and "the owner" or 主人 for "me". Separate rules are separate \
items. A rule given in two messages is listed for both, in the same words.
- scope: "team" if the owner says it is for all agents, or it is about the owner and would hold for any assistant; \
"chat" or "job" if it holds only there; otherwise "agent".
- sure: true if the owner clearly means it to last. False if the words do reach beyond the task at hand, but may be a \
passing remark. Leave out the rest.
- same_as: the id of an item in `known` that already says the same, if any.
- last_day: YYYY-MM-DD, only if the owner gave it an end.
- setting: "mention" if it is to answer only when mentioned, "quiet_hours" if to send no unprompted checks at certain \
hours, "timezone" if to use the owner's time zone.

Apart from the rules, list in `facts` what the owner states that another assistant would need to know weeks from now: \
who a customer, colleague or relative is, a price, a deadline, a decision, where something is kept, the owner's own \
circumstances and tastes. Most messages hold none. These are not facts: orders and rules, questions, guesses, jokes, \
how a task, a bug or an agent's set-up stands just now, pasted text, what only the agent said, passwords and keys, \
and what `known_facts` says already. If a later message changes a fact, list only the later one.

For each fact give `message` and `quote` as above, and:
- fact: one short statement in the language of `owner`, which makes sense alone: open with whom or what it is about, \
and write "the owner" or 主人 for "me". Use the owner's own words, names and numbers, keep any "maybe", and add \
nothing. Details that could change separately are separate items. \
For "tomorrow" or "next Friday", write YYYY-MM-DD, counted from `date`.
- when: the words in `owner` that such a date stands for, if any.
- replaces: the ids in `known_facts` that it makes untrue. Carry over from them whatever still holds."""


class _Found(BaseModel):
    message: int
    quote: str
    rule: str
    scope: Literal["team", "agent", "chat", "job"]
    sure: bool
    same_as: str | None = None
    last_day: str | None = None
    setting: str | None = None


class _Fact(BaseModel):
    message: int
    quote: str
    fact: str
    when: str | None = None
    replaces: Annotated[list[str], BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids or [])] = []


class _Rules(BaseModel):
    rules: list[_Found]
    # Nothing that is wrong with the facts may cost the rules.
    facts: Annotated[list[OnErrorOmit[_Fact]], BeforeValidator(lambda one: one if isinstance(one, list) else [])] = []


@dataclass(frozen=True)
class Findings:
    """What a model found in one message."""

    rules: list[Candidate]
    facts: list[FactCandidate]


def batches_of(messages: Sequence[Overheard], zone: tzinfo) -> Iterator[list[Overheard]]:
    """One that has failed before goes alone and last, since it may be the cause."""
    failed = [heard for heard in messages if heard.attempts or heard.outages > _MAX_OUTAGES_IN_A_BATCH]
    fresh = (heard for heard in messages if heard not in failed)
    yield from in_batches(fresh, lambda heard: _payload(heard, zone), _MAX_BATCH_MESSAGES)
    yield from ([heard] for heard in sorted(failed, key=lambda heard: heard.outages))


def ask_model(
    model: Model, batch: Sequence[Overheard], known: Mapping[str, str], facts: Mapping[str, Fact], zone: tzinfo
) -> list[Findings]:
    """Each message's findings. `known` holds rules and proposals by id. Blocks and raises as `Model.answer` does."""
    messages = [{"n": number, **_payload(heard, zone)} for number, heard in enumerate(batch, 1)]
    data = {"known": dict(known), "known_facts": {name: one.text for name, one in facts.items()}, "messages": messages}
    answer, findings = model.answer(_PROMPT, data, _Rules), []
    for number, heard in enumerate(batch, 1):
        rules = filter(None, (_checked(one, heard, known) for one in answer.rules if one.message == number))
        stated = filter(None, (_checked_fact(one, heard, facts) for one in answer.facts if one.message == number))
        findings.append(Findings(list(rules)[:_MAX_RULES_PER_MESSAGE], list(stated)[:_MAX_FACTS_PER_MESSAGE]))
    return findings


def _payload(heard: Overheard, zone: tzinfo) -> dict[str, str]:
    message, turn = heard.message, heard.turn
    fields = {
        "date": f"{message.sent_at.astimezone(zone):%F %a}",
        "chat": chat_label(message),
        "agent": ", ".join(heard.agents),
        "agent_before": "" if message.quoted else _ends(turn.before, 200, 300),
        "replying_to": _ends(message.quoted, 400, 100),
        "owner": _ends(message.text, 1_000, 500),
        "agent_after": _ends(turn.reply, 300, 100),
        "agent_wrote": _ends(turn.noted, 400, 0),
    }
    return {name: text for name, text in fields.items() if text}


def _ends(text: str, head: int, tail: int) -> str:
    """Drops the middle of a long text: an owner's own words come before or after what they paste."""
    return text if len(text) <= head + tail else f"{text[:head]} […] {text[len(text) - tail :]}"


def _is_quoted(words: str, heard: Overheard) -> bool:
    return bool(words.strip()) and fingerprint(words) in fingerprint(heard.message.text)


def _supported(written: str, quote: str, heard: Overheard, max_chars: int) -> str:
    """The text to store. Empty unless it rests on the owner's own words, is in their language, and could be saved."""
    try:
        text = validate_rule_text(written)
    except UserError:
        return ""
    is_translated = has_chinese(quote) and not has_chinese(text)
    return "" if is_translated or len(text) > max_chars or MASK in text or not _is_quoted(quote, heard) else text


def _checked_fact(found: _Fact, heard: Overheard, known: Mapping[str, Fact]) -> FactCandidate | None:
    text = _supported(found.fact, found.quote, heard, _MAX_FACT_CHARS)
    is_translated = has_chinese(text) and not has_chinese(heard.message.text + heard.turn.before)
    if not text or is_translated or MASK in found.quote:
        return None
    when = found.when.strip() if found.when and _is_quoted(found.when, heard) else ""
    replaces = tuple(name for name in found.replaces if name in known and may_replace(text, known[name]))
    return FactCandidate(text, when, replaces[:_MAX_REPLACED])


def _checked(found: _Found, heard: Overheard, known: Mapping[str, str]) -> Candidate | None:
    if not (text := _supported(found.rule, found.quote, heard, _MAX_RULE_CHARS)):
        return None
    last_day = None
    with suppress(ValueError):
        last_day = date.fromisoformat(found.last_day or "")
    if last_day and last_day.year > heard.message.sent_at.year + _MAX_YEARS_AHEAD:
        last_day = None
    return Candidate(
        text,
        shortened(found.quote, _MAX_QUOTE_CHARS),
        for_team=found.scope == "team",
        sure=found.sure,
        same_as=found.same_as if found.same_as and found.same_as in known else "",
        setting=found.setting if found.setting and found.setting in SETTING_HINTS else "",
        last_day=last_day,
    )

"""Checks the facts that a model found in an owner's message against the owner's words, and stores those that pass."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial

from knowledge.grounding.claims import flaw_in_claim
from knowledge.grounding.quantities import take_quantities
from relay.base.redaction import masked
from relay.bus.events import Subscription
from relay.bus.feature import Feature
from relay.commands.proposing import source_of
from relay.context import Context
from relay.detection.facts import OWNER, FactCandidate, FactsHeard, facts_beside, listener_of
from relay.detection.queue import Overheard
from relay.nlp.asides import is_confided
from relay.nlp.periods import period_in
from relay.nlp.script import simplified
from relay.nlp.similarity import terms
from relay.rules.private import PrivateTexts
from relay.rules.rule import fingerprint
from relay.store.facts import Fact, Facts

_DATE = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")
_MAX_DAYS_TO_WEEKDAY = 14
_MAX_DAYS_TO_DATE = 400

log = logging.getLogger(__name__)


def facts_feature(context: Context) -> Feature:
    return Feature(subscriptions=[Subscription(FactsHeard, partial(_keep, context))])


def _keep(context: Context, event: FactsHeard) -> None:
    message, store, is_private = event.heard.message, Facts(event.db), PrivateTexts(event.db).are_repeated_in
    if is_confided(message.text):
        return
    confided = [_whole(one) for one in event.batch if is_confided(one.message.text)]
    agent, said_at = listener_of(context, event.heard), message.sent_at.astimezone(context.options.timezone)
    stored = {fact.id: fact for fact in facts_beside(context, event.db, agent)}
    numbers = {fingerprint(fact.text): fact.number for fact in stored.values()}
    for candidate in event.candidates:
        if flaw := _flaw(candidate, event, said_at.date()):
            log.info("A model's fact was dropped for %s", flaw)
            continue
        text = _dated(candidate.text, said_at)
        older = [stored[name] for name in candidate.replaces if name in stored]
        # A message can be read late, or again after an edit.
        is_outdated = any(fact.stated_at > said_at for fact in older)
        if is_outdated or is_private(text) or _draws_on(text, event.heard, confided):
            continue
        if not (number := numbers.get(fingerprint(text))):
            private = message.private or _draws_on_private_chat(text, event)
            number = store.add(Fact(context.options.host, agent, text, said_at, private, source_of(message)))
            numbers[fingerprint(text)] = number
        store.end((fact.number for fact in older if fact.number != number), replaced_by=number)


def _flaw(candidate: FactCandidate, event: FactsHeard, day: date) -> str | None:
    """Numbers and links must be the owner's. A name may come from around the message, since "they" needs one."""
    if masked(candidate.text, bare_codes=True) != candidate.text:
        return "what may be a credential"
    heard = event.heard
    in_chat = [
        one for one in event.batch if one.message.chat == heard.message.chat and not is_confided(one.message.text)
    ]
    owners_words = [one.message.text for one in in_chat if one.message.sent_at <= heard.message.sent_at]
    owners_words += (event.known[name].text for name in candidate.replaces)
    around = " ".join([_around(heard), *(fact.text for fact in event.known.values()), *heard.agents])
    names = re.findall(r"[^\W\d_]+", take_quantities(simplified(around.lower()))[1])
    claim = _DATE.sub(lambda found: "…" if _may_mean(candidate.when, found[0], day) else found[0], candidate.text)
    # A fact opens with its subject, which would not be taken for a name at the start of a sentence.
    return flaw_in_claim(f"a {claim}", owners_words, [" ".join(names), OWNER, f"a an {day.year} {day.year + 1}"])


def _may_mean(words: str, written: str, said_on: date) -> bool:
    """Whether these words of the owner's can stand for that date. Where they name a day, it must be that day."""
    with suppress(ValueError):
        day, named = date.fromisoformat(written), take_quantities(simplified(words.lower()))[0]
        distance = abs(day - said_on).days
        if not words or day == said_on:
            return day == said_on
        if any(one.startswith("date") for one in named):
            return f"date {day.month}-{day.day}" in named
        if any(one.startswith("weekday") for one in named):
            return f"weekday {day.isoweekday()}" in named and distance <= _MAX_DAYS_TO_WEEKDAY
        if words.lower() in ("tomorrow", "明天"):
            return day == said_on + timedelta(1)
        return distance <= _MAX_DAYS_TO_DATE
    return False


def _dated(text: str, said_at: datetime) -> str:
    """With the date after a "tomorrow" that the model left in."""
    period = None if _DATE.search(text) else period_in(text, said_at)
    return text + period.date_note if period else text


def _draws_on_private_chat(text: str, event: FactsHeard) -> bool:
    private = [_whole(one) for one in event.batch if one.message.private]
    return _draws_on(text, event.heard, [*private, *(fact.text for fact in event.known.values() if fact.private)])


def _draws_on(text: str, heard: Overheard, others: Iterable[str]) -> bool:
    """Whether the fact has a word that is in one of these texts and not in its own message."""
    added = _words(text) - _words(f"{heard.message.text} {heard.message.quoted} {OWNER}")
    return any(added & _words(one) for one in others)


def _whole(heard: Overheard) -> str:
    return f"{heard.message.text} {_around(heard)} {heard.turn.reply}"


def _words(text: str) -> frozenset[str]:
    return terms(text).union(re.findall("[0-9]+", text))


def _around(heard: Overheard) -> str:
    return f"{heard.message.quoted} {heard.turn.before}"

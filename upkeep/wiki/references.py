"""Lines that tell of a page's subject without naming it, such as "Rolled that back". The model finds them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

from relay.rules.private import PrivateTexts
from upkeep.job_context import JobContext
from upkeep.wiki.names import with_keys
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import MAX_CONSIDERED_FACTS, DayFacts, WikiFact, WikiStore
from upkeep.wiki.vault import title_of

_MAX_STATEMENTS = 60


def statements_for(
    job: JobContext, agents: Collection[str], readings: Mapping[str, Sequence[DayFacts]], private: PrivateTexts
) -> list[str]:
    """What the newest pages say, for a model to tell which lines bear on it.

    Only what rests on these agents' notes, and on no line that `readings`, which are yet to be stored, have lost.
    """
    digests = {
        (agent, day.day): {fact.digest for fact in day.facts} for agent, days in readings.items() for day in days
    }

    def is_readable(fact: WikiFact) -> bool:
        return fact.agent in agents and fact.digest in digests.get((fact.agent, fact.day), [fact.digest])

    options, statements = job.context.options, list[str]()
    with job.context.database.read() as db:
        store, retracted = WikiStore(db, options.host), Retracted(db, job.context.team.agents)
        for record in sorted(store.records().values(), key=lambda one: (one.latest or date.min, one.path))[::-1]:
            title = title_of(record.path)
            if record.summary and len(statements) < _MAX_STATEMENTS and not private.are_repeated_in(title):
                facts = retracted.remaining(filter(is_readable, store.newest_facts(record.keys, MAX_CONSIDERED_FACTS)))
                summary = record.summary.checked({fact.digest: fact.text for fact in facts}, private, options.language)
                statements += (f"{title}: {sentence.text}" for sentence in summary.sentences)
    return statements[:_MAX_STATEMENTS]


def add_references(reading: DayFacts, keys: Mapping[str, Collection[str]]) -> None:
    """Makes facts count as mentions of pages. `keys` are by a fact's digest."""
    reading.facts = [
        replace(fact, words=with_keys(fact.words, sorted(keys.get(fact.digest, ())))) for fact in reading.facts
    ]

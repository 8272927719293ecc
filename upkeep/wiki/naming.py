"""Asks the model which things a day's notes are about. It names pages, and writes nothing that is on them."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel, Field

from relay.base.model import in_batches
from relay.rules.private import PrivateTexts
from upkeep.job_context import Deadline, JobContext
from upkeep.wiki.names import file_name, key_of
from upkeep.wiki.notes import recent_days
from upkeep.wiki.store import DayFacts, Fact

_MAX_TOPICS = 12
_SPARE_TIME_RATIO = 0.15
_PROMPT = (
    "These lines are from work notes. List the specific, named things in them that deserve a page in the team's wiki, "
    "such as a company, a product or a regulation, each with the category that fits it. Copy each name exactly as it "
    "is written. Leave out common nouns, dates and file names. An empty list is a good answer."
)


def name_topics(
    job: JobContext, readings: Sequence[DayFacts], private: PrivateTexts, deadline: Deadline
) -> Counter[str]:
    """Fills in each day's topics. Counts the names `dropped`, and the days `unanswered`, which the next run retries."""
    counts, recent = Counter[str](), recent_days(job)
    for reading in readings:
        if job.model and reading.day in recent:
            facts = [fact for fact in reading.facts if not private.are_repeated_in(fact.text)]
            pieces = in_batches(facts, lambda fact: fact.text)
            answers = [(piece, _ask(job, piece, deadline)) for piece in pieces]
            named = [(piece, topic) for piece, topics in answers for topic in topics or ()]
            reading.topics = [topic for piece, topic in named if _is_grounded(job, piece, *topic)]
            reading.model_answered = all(topics is not None for _, topics in answers)
            counts.update(dropped=len(named) - len(reading.topics), unanswered=int(not reading.model_answered))
    return counts


def _ask(job: JobContext, piece: Sequence[Fact], deadline: Deadline) -> list[tuple[str, str]] | None:
    class Topic(BaseModel):
        name: str = Field(json_schema_extra={"maxLength": 60})
        category: str = Field(json_schema_extra={"enum": [*job.options.wiki_categories]})

    class Topics(BaseModel):
        topics: list[Topic] = Field(max_length=_MAX_TOPICS)

    # A slow model must not run out the agent's time, which would cost its facts too.
    if (seconds := deadline.left - _SPARE_TIME_RATIO * deadline.seconds) <= 0:
        return None
    answer = job.model.within(seconds).ask(_PROMPT, {"lines": [fact.text for fact in piece]}, Topics)
    return [(topic.name.strip(), topic.category) for topic in answer.topics] if answer else None


def _is_grounded(job: JobContext, piece: Sequence[Fact], name: str, category: str) -> bool:
    is_agent = any(key_of(name) == key_of(alias) for agent in job.context.team.agents for alias in agent.names)
    is_written = any(name.casefold() in fact.text.casefold() and f" {key_of(name)} " in fact.words for fact in piece)
    return category in job.options.wiki_categories and is_written and not is_agent and file_name(name) is not None

"""Asks the model which subjects in the notes deserve a page, by which names they go, and which lines tell of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice

from pydantic import BaseModel, Field, OnErrorOmit, model_validator

from relay.base import shortened
from relay.base.model import ItemList, at_most, cited
from relay.rules.private import PrivateTexts
from upkeep.job_context import JobContext
from upkeep.wiki.calls import ModelCalls
from upkeep.wiki.names import file_name, key_of
from upkeep.wiki.notes import recent_days
from upkeep.wiki.references import add_references, statements_for
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import DayFacts, PageTopic, WikiFact, WikiStore
from upkeep.wiki.vault import page_paths, read_page, title_of

_MAX_TOPICS = 12
_MAX_ALIASES = 4
_MAX_UPDATES = 20
_MAX_UPDATE_LINES = 5
_MAX_KNOWN_PAGES = 300
_MAX_LINE_CHARS = 240
_MAX_DAY_BYTES = 20_000
_PROMPT = """\
These numbered lines are from the work notes of AI agents, oldest first. In `topics`, name up to twelve subjects that \
deserve a page in their owner's wiki, most important first. A subject is one particular customer, company, person, \
product, project or system, with a name of its own, that the notes keep coming back to or say something lasting \
about. The owner should want to ask, a month from now, "where do we stand with it?"
These are not subjects: dates; headings and routines (Heartbeat, Daily summary, 定时任务); files, scripts, commands, \
settings and version numbers; generic words (backup, API, gateway, 记忆系统); single tasks, errors and incidents; \
titles of articles; examples; whatever is only mentioned in passing, as a tool that was merely used or a name in a \
news digest. When in doubt, leave it out. An empty list is a good answer.
`name`: the shortest name that tells it apart, copied exactly from the lines, without words such as "project" or 项目 \
around it. `aliases`: other names in the lines for the very same thing, such as in another language, shortened or in \
full; never a part of it, a related thing or a common word. One subject gets one entry.
`pages` lists the pages that exist. Give one of those only if the lines call it by a new name: then `name` is the \
page's, and the new name is an alias.
A page is written from the lines that hold its subject's name, so it misses news in other lines. In `updates`, for any \
of `pages` or of your `topics`, give the numbers of the lines that do not hold its name but change where it stands: \
they replace, undo, correct, finish or cast doubt on what an earlier line about it says, or what `statements` say, \
which are on the pages now. Check each of those statements. Leave out lines that only add detail."""


# The model reads this class name in the schema.
class _Update(BaseModel):
    page: str
    lines: list[OnErrorOmit[int]] = Field(json_schema_extra=at_most(_MAX_UPDATE_LINES))


@dataclass(frozen=True)
class _Day:
    agent: str
    reading: DayFacts
    facts: list[WikiFact]

    @cached_property
    def shown(self) -> dict[str, WikiFact]:
        """By the line that the model is sent. A long day is sampled evenly, which keeps what it comes back to."""
        facts = {shortened(fact.text, _MAX_LINE_CHARS): fact for fact in self.facts}
        return dict([*facts.items()][:: sum(len(line.encode()) for line in facts) // _MAX_DAY_BYTES + 1])


def name_topics(
    job: JobContext, calls: ModelCalls, readings: Mapping[str, Sequence[DayFacts]], counts: Counter[str]
) -> list[PageTopic]:
    """Marks the days that were answered, and their facts that refer to a page without naming it.

    Counts the names `dropped`, and the days `unanswered`, which wait.
    """
    context, recent, topics, days = job.context, recent_days(job), list[PageTopic](), list[_Day]()
    with context.database.read() as db:
        private, retracted = PrivateTexts(db, context.now()), Retracted(db, context.team.agents)
    for agent, its in readings.items():
        for reading in (reading for reading in its if reading.day in recent):
            facts = [fact for fact in retracted.remaining(reading.facts) if not private.are_repeated_in(fact.text)]
            reading.model_answered = not (facts and calls.group_of(agent))
            days += [] if reading.model_answered else [_Day(agent, reading, facts)]
    days.sort(key=lambda day: (day.reading.day, day.agent))
    batches = calls.batches(days, lambda day: day.agent, lambda day: [*day.shown], None)
    known = dict[tuple[str, ...], set[str]]()
    for batch in islice(batches, calls.left // 2 + 1):  # The other calls are for summaries.
        group = calls.group_of(batch[0].agent)
        pages = known[group] = known.get(group) or _known_pages(job, group, private)
        lines = [f"{at}| {line}" for at, line in enumerate((line for day in batch for line in day.shown), 1)]
        data = {"pages": sorted(pages), "statements": statements_for(job, group, readings, private), "lines": lines}
        if (answer := _ask(job, calls, batch, data)) is None:
            continue
        named, updates = answer
        for topic in named:
            if grounded := _grounded(job, topic, batch, pages):
                topics.append(grounded)
                pages.add(grounded.names[0])
            else:
                counts["dropped"] += 1
        keys = _keys_by_fact(updates, batch, pages)
        for day in batch:
            add_references(day.reading, keys)
            day.reading.model_answered = True
    counts["unanswered"] = sum(not day.reading.model_answered for day in days)
    return topics


def _keys_by_fact(updates: Sequence[_Update], batch: Sequence[_Day], pages: Collection[str]) -> dict[str, set[str]]:
    facts, known = [fact for day in batch for fact in day.shown.values()], set(map(key_of, pages))
    keys = defaultdict[str, set[str]](set)
    for update in (update for update in updates if key_of(update.page) in known):
        for fact in cited(facts, update.lines[:_MAX_UPDATE_LINES]):
            keys[fact.digest].add(key_of(update.page))
    return keys


def _known_pages(job: JobContext, agents: Collection[str], private: PrivateTexts) -> set[str]:
    """The titles of pages, but not of those made only from notes that these agents' model may not read."""
    with job.context.database.read() as db:
        store = WikiStore(db, job.context.options.host)
        mentioned, records = store.keys_mentioned_by(agents), store.records()
    folder = job.options.wiki_folder
    pages = [record for record in records.values() if not record.latest or mentioned.intersection(record.keys)]
    paths = [path for path in page_paths(folder) if path not in records and not read_page(folder, path).block]
    paths += (record.path for record in sorted(pages, key=lambda one: (one.latest or date.min, one.path), reverse=True))
    titles = map(title_of, paths[:_MAX_KNOWN_PAGES])
    return {title for title in titles if not private.are_repeated_in(title)}


def _ask(
    job: JobContext, calls: ModelCalls, batch: Sequence[_Day], data: object
) -> tuple[list[PageTopic], list[_Update]] | None:
    class Subject(BaseModel):
        name: str = Field(json_schema_extra={"maxLength": 60})
        aliases: list[OnErrorOmit[str]] = Field(default=[], json_schema_extra=at_most(_MAX_ALIASES))
        category: str = Field(json_schema_extra={"enum": [*job.options.wiki_categories]})

        @model_validator(mode="before")
        @classmethod
        def unfiled_by_default(cls, item: object) -> object:
            """The schema still requires a category, so that a model gives one."""
            return item | {"category": item.get("category") or ""} if isinstance(item, dict) else item

    class Subjects(BaseModel):
        topics: ItemList[Subject] = Field(json_schema_extra=at_most(_MAX_TOPICS))
        updates: list[OnErrorOmit[_Update]] = Field(default=[], json_schema_extra=at_most(_MAX_UPDATES))

    answer = calls.ask((day.agent for day in batch), _PROMPT, data, Subjects)
    if answer is None:
        return None
    topics = [PageTopic([one.name, *one.aliases[:_MAX_ALIASES]], one.category) for one in answer.topics[:_MAX_TOPICS]]
    return topics, answer.updates[:_MAX_UPDATES]


def _grounded(job: JobContext, topic: PageTopic, batch: Sequence[_Day], pages: Collection[str]) -> PageTopic | None:
    """With only the names that are in the notes or are a page's, and that are fit for a page."""
    agents = {key_of(name) for agent in job.context.team.agents for name in agent.names}
    if key_of(topic.names[0]) in agents:
        return None
    words = "|".join(fact.words for day in batch for fact in day.facts)
    names = [name for name in (file_name(name.strip()) for name in topic.names) if name and key_of(name) not in agents]
    names = [name for name in names if name in pages or f" {key_of(name)} " in words]
    category = topic.category if topic.category in job.options.wiki_categories else ""
    return PageTopic(names, category) if names else None

"""The wiki's tables: the facts read from the notes, the names that they mention, and each page's state."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, or_, select

from relay.rules.rule import fingerprint
from relay.store.database import put
from relay.store.tables.wiki import wiki_days, wiki_facts, wiki_mentions, wiki_pages
from upkeep.wiki.names import Finder, added_keys, with_keys
from upkeep.wiki.summary import Summary

MAX_CONSIDERED_FACTS = 300
"""How far back a summary can reach."""

_MAX_FILTER_KEYS = 20
_ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class WikiFact:
    """A line of an agent's notes, as a page may cite it."""

    agent: str
    day: date
    source: str
    kind: str
    text: str
    words: str
    links: Sequence[str]

    @property
    def file(self) -> str:
        return self.source.rpartition(":")[0]

    @property
    def digest(self) -> str:
        """It stays the same when the line only moves in its note."""
        return digest_of(self.agent, str(self.day), self.text)


def digest_of(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def latest_distinct(facts: Iterable[WikiFact]) -> list[WikiFact]:
    """Oldest first, and of an agent's repeats only the last."""
    ordered = sorted(facts, key=lambda fact: (fact.day, fact.agent, fact.file, int(fact.source.rpartition(":")[2])))
    last = {(fact.agent, fingerprint(fact.text)): fact for fact in ordered}
    return [fact for fact in ordered if last[fact.agent, fingerprint(fact.text)] is fact]


class PageTopic(NamedTuple):
    """A subject that should have a page."""

    names: list[str]
    """The title first."""
    category: str


@dataclass
class DayFacts:
    """One agent's notes of one day."""

    day: date
    stamp: str
    """Empty when they are gone."""
    facts: list[WikiFact]
    model_answered: bool = False


@dataclass(frozen=True)
class PageRecord:
    path: str
    stamp: str | None
    """The file's stamp when it was last up to date. Empty while it is outdated, and None until it has been created."""
    keys: list[str]
    """Of its title and aliases."""
    links: list[str] = field(default_factory=list)
    """In people's own text."""
    neighbours: list[str] = field(default_factory=list)
    """The keys that its facts mention."""
    related: list[str] = field(default_factory=list)
    latest: date | None = None
    aliases: list[str] = field(default_factory=list)
    """Those that the model found."""
    summary: Summary | None = None
    written: list[str] = field(default_factory=list)
    """Our block as it was last written. After a failed write, the stored facts no longer tell."""


_NEWEST = (
    select(*(wiki_facts.c[one.name] for one in fields(WikiFact)))
    .join(wiki_mentions, wiki_mentions.c.fact == wiki_facts.c.id)
    .where(wiki_mentions.c.host == bindparam("host"), wiki_mentions.c.key == bindparam("key"))
    .order_by(wiki_mentions.c.day.desc(), wiki_facts.c.agent, wiki_facts.c.id)
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class WikiStore:
    """One host's rows in the wiki's tables."""

    db: Connection
    host: str

    def days_read(self, agent: str, *among: ColumnElement[bool]) -> set[date]:
        return set(self.db.scalars(select(wiki_days.c.day).filter_by(host=self.host, agent=agent).where(*among)).all())

    def days_not_stamped(self, agent: str, prefix: str) -> set[date]:
        return self.days_read(agent, ~wiki_days.c.stamp.startswith(prefix))

    def stamps(self, agent: str, days: Collection[date]) -> dict[date, tuple[str, bool]]:
        rows = select(wiki_days).filter_by(host=self.host, agent=agent).where(wiki_days.c.day.in_(days))
        return {row.day: (row.stamp, row.model_answered) for row in self.db.execute(rows)}

    def replace(self, agent: str, readings: Sequence[DayFacts], finder: Finder) -> set[str]:
        """Replaces the agent's facts of those days. Returns the keys that have lost or gained a fact.

        A line that is still there goes on referring to the pages that the model once found it to.
        """
        days, owner = [reading.day for reading in readings], {"host": self.host, "agent": agent}
        theirs = (wiki_facts.c.host == self.host) & (wiki_facts.c.agent == agent) & wiki_facts.c.day.in_(days)
        mentions = wiki_mentions.c.fact.in_(select(wiki_facts.c.id).where(theirs))
        keys = set(self.db.scalars(select(wiki_mentions.c.key).where(mentions)))
        linked = select(*wiki_facts.c["day", "words", "text", "links"]).where(theirs, wiki_facts.c.words.contains("|"))
        referred = {(row.day, row.text): added_keys(row.words, row.text, row.links) for row in self.db.execute(linked)}
        self.db.execute(wiki_mentions.delete().where(mentions))
        self.db.execute(wiki_facts.delete().where(theirs))
        self.db.execute(wiki_days.delete().filter_by(host=self.host, agent=agent).where(wiki_days.c.day.in_(days)))
        kept = [one for one in readings if one.stamp]
        rows = [owner | {"day": one.day, "stamp": one.stamp, "model_answered": one.model_answered} for one in kept]
        put(self.db, wiki_days, rows)
        facts = [
            vars(fact) | owner | {"words": with_keys(fact.words, referred.get((fact.day, fact.text), ()))}
            for reading in readings
            for fact in reading.facts
        ]
        if facts:
            self.db.execute(wiki_facts.insert(), facts)
        return keys | self._index_mentions(finder, wiki_facts.c.agent == agent, wiki_facts.c.day.in_(days))

    def index_keys(self, keys: Collection[str]) -> None:
        """Find new names in the facts that are already here."""
        if keys:
            likely = (wiki_facts.c.words.contains(f" {key} ", autoescape=True) for key in keys)
            self._index_mentions(Finder(keys), *([or_(*likely)] if len(keys) <= _MAX_FILTER_KEYS else []))

    def unindex_keys(self, keys: Collection[str]) -> None:
        self.db.execute(wiki_mentions.delete().where(self._mentions_of(keys)))

    def _index_mentions(self, finder: Finder, *among: ColumnElement[bool]) -> set[str]:
        ours = select(wiki_facts.c.id, wiki_facts.c.day, wiki_facts.c.words).filter_by(host=self.host)
        found = set[str]()
        for facts in self.db.execute(ours.where(*among).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
            rows = [
                {"host": self.host, "key": key, "day": day, "fact": fact}
                for fact, day, words in facts
                for key in finder.keys_in(words)
            ]
            if rows:
                self.db.execute(wiki_mentions.insert(), rows)
            found.update(row["key"] for row in rows)
        return found

    def _mentions_of(self, keys: Collection[str]) -> ColumnElement[bool]:
        return (wiki_mentions.c.host == self.host) & wiki_mentions.c.key.in_(keys)

    def links_near(self, keys: Collection[str]) -> list[str]:
        """The links in the facts that mention any of the keys."""
        mentioning = wiki_facts.c.id.in_(select(wiki_mentions.c.fact).where(self._mentions_of(keys)))
        rows = self.db.scalars(select(wiki_facts.c.links).where(mentioning).order_by(wiki_facts.c.id))
        return [link for links in rows for link in links]

    def keys_mentioned_by(self, agents: Collection[str]) -> set[str]:
        keys = select(wiki_mentions.c.key).join(wiki_facts, wiki_mentions.c.fact == wiki_facts.c.id).distinct()
        return set(self.db.scalars(keys.where(wiki_facts.c.host == self.host, wiki_facts.c.agent.in_(agents))))

    def newest_facts(self, keys: Iterable[str], most: int) -> list[WikiFact]:
        rows = (row for key in keys for row in self.db.execute(_NEWEST, {"host": self.host, "key": key, "most": most}))
        facts = {(row.agent, row.source, row.text): WikiFact(*row) for row in rows}
        return sorted(facts.values(), key=lambda fact: (-fact.day.toordinal(), fact.agent))[:most]

    def records(self) -> dict[str, PageRecord]:
        ours = select(*(wiki_pages.c[one.name] for one in fields(PageRecord))).filter_by(host=self.host)
        records = dict[str, PageRecord]()
        for row in self.db.execute(ours).mappings():
            summary = row["summary"] and Summary.model_validate(row["summary"])
            lists = {name: row[name] or [] for name in ("aliases", "written")}
            records[row["path"]] = PageRecord(**{**row, **lists, "summary": summary})
        return records

    def save(self, records: Iterable[PageRecord]) -> None:
        rows = [vars(one) | {"summary": one.summary and one.summary.model_dump(mode="json")} for one in records]
        put(self.db, wiki_pages, [row | {"host": self.host} for row in rows])

    def mark_outdated(self, paths: Collection[str]) -> None:
        current = wiki_pages.update().filter_by(host=self.host).where(wiki_pages.c.stamp != "")
        self.db.execute(current.where(wiki_pages.c.path.in_(paths)).values(stamp=""))

    def drop(self, paths: Collection[str]) -> None:
        self.db.execute(wiki_pages.delete().filter_by(host=self.host).where(wiki_pages.c.path.in_(paths)))

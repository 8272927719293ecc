"""Stores the facts that were read, and works out which pages are outdated. It writes no file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from relay.files.signature import Signature, signature
from relay.rules.private import PrivateTexts
from upkeep.wiki.layout import MAX_FACTS, edited_lines
from upkeep.wiki.names import Finder, file_name, key_of, last_part, without_folders
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import MAX_CONSIDERED_FACTS, DayFacts, PageRecord, PageTopic, WikiFact, WikiStore
from upkeep.wiki.summary import Summary
from upkeep.wiki.vault import INDEX, Directory, category_of, keys_of, page_paths, read_page, title_of


@dataclass(frozen=True)
class Changes:
    """What is new for the pages."""

    readings: Mapping[str, Sequence[DayFacts]] = field(default_factory=dict)
    """By agent."""
    topics: Sequence[PageTopic] = ()
    links: Sequence[str] = ()
    """In days that are yet to be stored. With their pages made first, each fact is indexed as it comes."""
    summaries: Mapping[str, Summary] = field(default_factory=dict)
    """By page."""
    has_model: bool = True
    """With none, an outdated summary would never be replaced, so it goes."""


@dataclass(frozen=True)
class WikiPlan:
    records: dict[str, PageRecord]
    directory: Directory
    outdated: dict[str, list[WikiFact]]
    """The pages to write, with their facts."""


def stamp_of(file: Signature, version: str) -> str:
    """`version` is whatever outdates every page when it changes."""
    return f"{version} {file}"


def scan_pages(folder: Path, before: Mapping[str, PageRecord], version: str) -> dict[str, PageRecord]:
    """The pages as they are now. Only those that have changed are opened."""
    records = {path: record for path, record in before.items() if record.stamp is None}
    for path in page_paths(folder):
        record = before.get(path)
        if not (record and record.stamp == stamp_of(signature(folder / path), version)):
            page = read_page(folder, path)
            unwritten = record.aliases if record and not record.stamp else []
            aliases = list(dict.fromkeys([*page.found_aliases, *unwritten]))
            keys, summary = keys_of(path, [*page.own_aliases, *aliases]), record.summary if record else None
            written = record.written if record else list(page.block)
            record = PageRecord(path, "", keys, page.own_links, aliases=aliases, summary=summary, written=written)
        records[path] = record
    return records


def reworded_facts(
    folder: Path, store: WikiStore, before: Mapping[str, PageRecord], found: Mapping[str, PageRecord]
) -> dict[str, set[str]]:
    """Lines that people have reworded, by page. Call it before the store's facts change."""
    return {
        path: edited_lines(read_page(folder, path).block, _stored_facts(record, store), record)
        for path, record in before.items()
        if path in found and not found[path].stamp
    }


def make_plan(
    store: WikiStore,
    before: Mapping[str, PageRecord],
    found: Mapping[str, PageRecord],
    changes: Changes,
    categories: Sequence[str],
    retracted: Retracted,
    private: PrivateTexts,
    language: str,
) -> WikiPlan:
    """Marks pages as outdated in the transaction that stores their facts, so a failed write is tried again."""
    records, indexed = dict(found), {key for record in before.values() for key in record.keys}
    directory = Directory({path: record.keys for path, record in records.items()})
    finder, changed_keys = Finder(indexed), set[str]()
    for agent, agent_days in changes.readings.items():
        changed_keys |= store.replace(agent, agent_days, finder) if agent_days else set()

    days = [reading for agent_days in changes.readings.values() for reading in agent_days]
    links = [link for day in days for fact in day.facts for link in fact.links] + [*changes.links]
    links += store.links_near(indexed - directory.by_key.keys())  # A deleted page returns while notes link to it.
    for topic in _wanted(links, changes.topics, directory, categories):
        _add_topic(topic, records, directory)
    store.unindex_keys(indexed - directory.by_key.keys())
    store.index_keys(directory.by_key.keys() - indexed)

    outdated, finder = dict[str, list[WikiFact]](), Finder(directory.by_key)
    for path, record in records.items():
        if not record.stamp or changed_keys.intersection(record.keys) or path in changes.summaries:
            summary = changes.summaries.get(path, record.summary)
            facts = outdated[path] = retracted.remaining(_stored_facts(replace(record, summary=summary), store))
            summary = summary and summary.checked({fact.digest: fact.text for fact in facts}, private, language)
            summary = None if summary and summary.is_outdated and not changes.has_model else summary
            neighbours = sorted({key for fact in facts[:MAX_FACTS] for key in finder.keys_in(fact.words)})
            latest = facts[0].day if facts else None
            records[path] = replace(record, neighbours=neighbours, latest=latest, summary=summary)
    for path, related in _related(records, directory).items():
        record = records[path]
        if path not in outdated and related != record.related:
            outdated[path] = retracted.remaining(_stored_facts(record, store))
        if path in outdated:
            records[path] = replace(record, related=related, stamp=record.stamp and "")
    store.drop(before.keys() - records.keys())
    store.save(records[path] for path in outdated)
    return WikiPlan(records, directory, outdated)


def store_older_days(store: WikiStore, agent: str, days: Sequence[DayFacts], keys: Mapping[str, Sequence[str]]) -> None:
    """Marks their pages as outdated along with it, so that the run after a kill writes them. `keys` are by page."""
    changed = store.replace(agent, days, Finder({key for its in keys.values() for key in its}))
    store.mark_outdated([path for path, its in keys.items() if changed.intersection(its)])


def _stored_facts(record: PageRecord, store: WikiStore) -> list[WikiFact]:
    return store.newest_facts(record.keys, MAX_CONSIDERED_FACTS if record.summary else MAX_FACTS + 1)


def _wanted(
    links: Iterable[str], topics: Iterable[PageTopic], directory: Directory, categories: Sequence[str]
) -> list[PageTopic]:
    """A link that gives a category comes first, then the model, then a bare link."""
    categorised, bare = list[PageTopic](), list[PageTopic]()
    for link in dict.fromkeys(links):
        if "/" in link and (category := category_of(link, categories)):
            categorised.append(PageTopic([last_part(link)], category))
        elif file_name(link) and not directory.resolve(link):
            bare.append(PageTopic([without_folders(link)], ""))
    return [*categorised, *topics, *bare]


def _add_topic(topic: PageTopic, records: dict[str, PageRecord], directory: Directory) -> None:
    """Gives it a page, unless one of its names has one, and makes its free names that page's aliases."""
    names = [name for name in map(file_name, topic.names) if name and key_of(name) != title_of(INDEX)]
    if not names:
        return
    path = next((path for name in (*topic.names, *names) for path in directory.resolve(name)), None)
    if path is None:
        path = f"{topic.category}/{names[0]}.md" if topic.category else f"{names[0]}.md"
        records[path] = PageRecord(path, None, keys_of(path))
        directory.add(path, keys_of(path))
    for name in names if len(names) > 1 else ():
        if not directory.resolve(name):
            record, key = records[path], key_of(name)
            stamp = record.stamp and ""
            records[path] = replace(record, stamp=stamp, keys=[*record.keys, key], aliases=[*record.aliases, name])
            directory.add_keys(path, [key])


def _related(records: Mapping[str, PageRecord], directory: Directory) -> dict[str, list[str]]:
    """Both ways: pages that share a fact, and pages whose own text links here."""
    related = {path: set[str]() for path in records}
    for path, record in records.items():
        for other in (other for key in record.neighbours for other in directory.by_key.get(key, ())):
            related[path].add(other)
            related[other].add(path)
        for other in (other for link in record.links for other in directory.resolve(link)):
            related[other].add(path)
    links = {path: directory.link_to(path) for path in records}
    return {path: sorted(links[other] for other in others - {path}) for path, others in related.items()}

"""Stores the facts that were read, and works out which pages are outdated. It writes no file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay.files.signature import Signature, signature
from upkeep.wiki.layout import MAX_FACTS, edited_lines
from upkeep.wiki.names import Finder, file_name, key_of, last_part, without_folders
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import DayFacts, Fact, PageRecord, WikiStore
from upkeep.wiki.vault import INDEX, Directory, category_of, keys_of, page_paths, read_page, title_of


@dataclass(frozen=True)
class WikiPlan:
    records: dict[str, PageRecord]
    directory: Directory
    outdated: dict[str, list[Fact]]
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
            record = PageRecord(path, "", keys_of(path, page.aliases), page.own_links)
        records[path] = record
    return records


def reworded_facts(
    folder: Path, store: WikiStore, before: Mapping[str, PageRecord], found: Mapping[str, PageRecord]
) -> dict[str, set[str]]:
    """Facts that people have reworded, by page. Call it while the store holds what each page was written from."""
    return {
        path: edited_lines(read_page(folder, path).block, store.newest_facts(record.keys, MAX_FACTS + 1))
        for path, record in before.items()
        if record.stamp and path in found and not found[path].stamp
    }


def make_plan(
    store: WikiStore,
    before: Mapping[str, PageRecord],
    found: Mapping[str, PageRecord],
    readings: Mapping[str, Sequence[DayFacts]],
    categories: Sequence[str],
    retracted: Retracted,
) -> WikiPlan:
    """Marks pages as outdated in the transaction that stores their facts, so a failed write is tried again."""
    records, indexed = dict(found), {key for record in before.values() for key in record.keys}
    directory = Directory({path: record.keys for path, record in records.items()})
    finder, changed_keys = Finder(indexed), set[str]()
    for agent, agent_days in readings.items():
        changed_keys |= store.replace(agent, agent_days, finder) if agent_days else set()

    days = [reading for agent_days in readings.values() for reading in agent_days]
    links = [link for day in days for fact in day.facts for link in fact.links]
    links += store.links_near(indexed - directory.by_key.keys())  # A deleted page returns while notes link to it.
    for path in _new_paths(links, [topic for day in days for topic in day.topics], directory, categories):
        records[path] = PageRecord(path, None, keys_of(path))
    store.unindex_keys(indexed - directory.by_key.keys())
    store.index_keys(directory.by_key.keys() - indexed)

    outdated, finder = dict[str, list[Fact]](), Finder(directory.by_key)
    for path, record in records.items():
        if not record.stamp or changed_keys.intersection(record.keys):
            facts = outdated[path] = _facts_of(record, store, retracted)
            neighbours = sorted({key for fact in facts[:MAX_FACTS] for key in finder.keys_in(fact.words)})
            records[path] = replace(record, neighbours=neighbours, latest=facts[0].day if facts else None)
    for path, related in _related(records, directory).items():
        record = records[path]
        if path not in outdated and related != record.related:
            outdated[path] = _facts_of(record, store, retracted)
        if path in outdated:
            records[path] = replace(record, related=related, stamp=record.stamp and "")
    store.drop(before.keys() - records.keys())
    store.save(records[path] for path in outdated)
    return WikiPlan(records, directory, outdated)


def _facts_of(record: PageRecord, store: WikiStore, retracted: Retracted) -> list[Fact]:
    return [fact for fact in store.newest_facts(record.keys, MAX_FACTS + 1) if not retracted.covers(fact)]


def _new_paths(
    links: Iterable[str], topics: Iterable[tuple[str, str]], directory: Directory, categories: Sequence[str]
) -> list[str]:
    """Adds them to the directory. A link that gives a category comes first, then the model, then a bare link."""
    categorised, bare, paths = list[tuple[str, str]](), list[tuple[str, str]](), list[str]()
    for link in dict.fromkeys(links):
        if "/" in link and (category := category_of(link, categories)):
            categorised.append((last_part(link), category))
        elif file_name(link) and not directory.resolve(link):
            bare.append((without_folders(link), ""))
    for name, category in (*categorised, *topics, *bare):
        title = file_name(name)
        if title and key_of(title) != title_of(INDEX) and not (directory.resolve(name) or directory.resolve(title)):
            paths.append(f"{category}/{title}.md" if category else f"{title}.md")
            directory.add(paths[-1], keys_of(paths[-1]))
    return paths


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

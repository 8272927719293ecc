"""Takes in what was read, and works out which pages are behind. It writes no file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay.files.signature import Signature, signature
from upkeep.wiki.layout import MOST_FACTS, edited_lines
from upkeep.wiki.names import Finder, file_name, key_of, without_folders
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import DayFacts, Fact, PageRecord, WikiStore
from upkeep.wiki.vault import INDEX, Directory, category_of, keys_of, page_paths, read_page, title_of


@dataclass(frozen=True)
class WikiPlan:
    records: dict[str, PageRecord]
    directory: Directory
    behind: dict[str, list[Fact]]
    """The pages to write, with their facts."""


def stamp_of(file: Signature, edition: str) -> str:
    """`edition` is whatever puts every page behind when it changes."""
    return f"{edition} {file}"


def survey(folder: Path, before: Mapping[str, PageRecord], edition: str) -> dict[str, PageRecord]:
    """The pages as they are now. Only those that have changed are opened."""
    records = {path: record for path, record in before.items() if record.stamp is None}
    for path in page_paths(folder):
        record = before.get(path)
        if not (record and record.stamp == stamp_of(signature(folder / path), edition)):
            page = read_page(folder, path)
            record = PageRecord(path, "", keys_of(path, page.aliases), page.own_links)
        records[path] = record
    return records


def edits(
    folder: Path, store: WikiStore, before: Mapping[str, PageRecord], found: Mapping[str, PageRecord]
) -> dict[str, set[str]]:
    """Facts that people have reworded, by page. Told while the store still holds what each page was written from."""
    return {
        path: edited_lines(read_page(folder, path).block, store.newest_facts(record.keys, MOST_FACTS + 1))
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
    """A page is marked as behind together with the facts that make it so. A write that fails is then tried again."""
    records, followed = dict(found), {key for record in before.values() for key in record.keys}
    directory = Directory({path: record.keys for path, record in records.items()})
    finder, stirred = Finder(followed), set[str]()
    for agent, its in readings.items():
        stirred |= store.replace(agent, its, finder) if its else set()

    days = [reading for its in readings.values() for reading in its]
    links = [link for day in days for fact in day.facts for link in fact.links]
    links += store.links_near(followed - directory.by_key.keys())  # A deleted page returns while notes link to it.
    for path in _new_paths(links, [topic for day in days for topic in day.topics], directory, categories):
        records[path] = PageRecord(path, None, keys_of(path))
    store.stop_following(followed - directory.by_key.keys())
    store.start_following(directory.by_key.keys() - followed)

    behind, finder = dict[str, list[Fact]](), Finder(directory.by_key)
    for path, record in records.items():
        if not record.stamp or stirred.intersection(record.keys):
            facts = behind[path] = _facts_of(record, store, retracted)
            neighbours = sorted({key for fact in facts[:MOST_FACTS] for key in finder.keys_in(fact.words)})
            records[path] = replace(record, neighbours=neighbours, latest=facts[0].day if facts else None)
    for path, related in _related(records, directory).items():
        record = records[path]
        if path not in behind and related != record.related:
            behind[path] = _facts_of(record, store, retracted)
        if path in behind:
            records[path] = replace(record, related=related, stamp=record.stamp and "")
    store.drop(before.keys() - records.keys())
    store.save(records[path] for path in behind)
    return WikiPlan(records, directory, behind)


def _facts_of(record: PageRecord, store: WikiStore, retracted: Retracted) -> list[Fact]:
    return [fact for fact in store.newest_facts(record.keys, MOST_FACTS + 1) if not retracted.covers(fact)]


def _new_paths(
    links: Iterable[str], topics: Iterable[tuple[str, str]], directory: Directory, categories: Sequence[str]
) -> list[str]:
    """Adds them to the directory. A link that gives a category comes first, then the model, then a bare link."""
    filed, unfiled, paths = list[tuple[str, str]](), list[tuple[str, str]](), list[str]()
    for link in dict.fromkeys(links):
        if "/" in link and (category := category_of(link, categories)):
            filed.append((link.rpartition("/")[2], category))
        elif file_name(link) and not directory.resolve(link):
            unfiled.append((without_folders(link), ""))
    for name, category in (*filed, *topics, *unfiled):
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

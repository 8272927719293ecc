"""The wiki's folder: which pages it has, and where a link leads."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from relay.base import Text, UserError
from relay.files.safe_write import read_file
from upkeep.wiki.names import key_of, last_part
from upkeep.wiki.page import Page

INDEX = "index.md"
UNFILED = Text("unfiled", "未分类")


def page_paths(folder: Path) -> list[str]:
    """Relative to the folder. Not the index, nor anything in a hidden or linked folder."""
    try:
        return sorted(path for path in _walk(folder, "") if path.lower() != INDEX)
    except FileNotFoundError:
        return []


def _walk(folder: Path, inside: str) -> Iterator[str]:
    with os.scandir(folder / inside) as entries:
        for entry in entries:
            if entry.name.startswith(".") or not entry.name.isprintable():
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(folder, f"{inside}{entry.name}/")
            elif entry.name.endswith(".md"):
                yield inside + entry.name


def read_page(folder: Path, path: str) -> Page:
    """A page that cannot be read is blank. It still has its name, and writing to it reports the cause."""
    try:
        return Page.parse(read_file(folder / path).content or b"", is_index=path == INDEX)
    except (UserError, OSError):
        return Page(b"")


def title_of(path: str) -> str:
    return last_part(path).removesuffix(".md")


def category_of(path: str, categories: Sequence[str]) -> str:
    """The top folder, or "" for a page that is in none of the categories."""
    top = path.partition("/")[0].casefold()
    return next((category for category in categories if category.casefold() == top), "")


def keys_of(path: str, aliases: Iterable[str] = ()) -> list[str]:
    return list(dict.fromkeys(filter(None, map(key_of, (title_of(path), *aliases)))))


class Directory:
    """Pages by their names and aliases. Pages that share a name all answer to it."""

    def __init__(self, keys: Mapping[str, Sequence[str]]) -> None:
        self.by_key = defaultdict[str, list[str]](list)
        self._titles = Counter[str]()
        for path, page_keys in keys.items():
            self.add(path, page_keys)

    def add(self, path: str, keys: Sequence[str]) -> None:
        self._titles[title_of(path).casefold()] += 1
        self.add_keys(path, keys)

    def add_keys(self, path: str, keys: Sequence[str]) -> None:
        for key in keys:
            self.by_key[key].append(path)

    def resolve(self, link: str) -> list[str]:
        paths = self.by_key.get(key_of(link)) or self.by_key.get(key_of(last_part(link)), [])
        return [path for path in paths if "/" in link and path == f"{link}.md"] or paths

    def link_to(self, path: str) -> str:
        return title_of(path) if self._titles[title_of(path).casefold()] == 1 else path.removesuffix(".md")

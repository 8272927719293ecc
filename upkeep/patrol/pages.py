"""Finds wiki pages that need tidying: orphaned, thin or stale ones, and broken links."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from relay.base import Text, listed
from upkeep.wiki.lines import Cited
from upkeep.wiki.names import links_in, unlinked
from upkeep.wiki.page import Page
from upkeep.wiki.vault import INDEX, Directory, keys_of, read_page

_STALE_AFTER = timedelta(days=60)
_MIN_FACTS = 2
_MIN_PROSE_BYTES = 100
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Inspector:
    """Checks pages from their files alone, so it also works on a vault that the wiki job has never touched."""

    def __init__(self, folder: Path, pages: Mapping[str, Page], today: date) -> None:
        self._folder, self._pages, self._today = folder, pages, today
        self._directory = Directory({path: keys_of(path, page.aliases) for path, page in self._pages.items()})
        self._directory.add(INDEX, keys_of(INDEX))
        self._links = {path: page.own_links + links_in("\n".join(page.block)) for path, page in self._pages.items()}
        self._links[INDEX] = read_page(folder, INDEX).own_links  # Our part of it links to everything.
        sources = ((path, link) for path, links in self._links.items() for link in links)
        self._linked = {target for path, link in sources for target in self._directory.resolve(link) if target != path}

    def faults(self, path: str) -> Iterator[Text]:
        page = self._pages[path]
        facts = [cited for cited in map(Cited.parse, page.block) if cited]
        prose = [unlinked(line) for line in page.own_prose if not line.startswith("#")]
        if broken := [f"[[{link}]]" for link in self._links[path] if not self._directory.resolve(link)]:
            links = listed(broken)
            yield Text(
                f"broken link to {links.en}; correct it, or add the page", f"链接 {links.zh} 已失效；请改正，或补上页面"
            )
        if path not in self._linked and len(self._pages) > 1:
            yield Text("orphaned, as no page links to it; add a link", "是孤立页面，没有页面链接到它；请加上链接")
        if len(facts) < _MIN_FACTS and len("".join(prose).encode()) < _MIN_PROSE_BYTES:
            yield Text("thin; add to it, or merge it into another page", "内容太少；请补充，或并入别的页面")
        if self._today - (latest := self._latest(path, facts)) > _STALE_AFTER:
            yield Text(
                f"stale, with nothing new since {latest}; check that it still holds",
                f"可能已过时，{latest} 之后没有新内容；请确认是否仍然成立",
            )

    def _latest(self, path: str, facts: list[Cited]) -> date:
        """The last date on the page. Our own writes move the file's time, so that counts only where there is none."""
        page, days = self._pages[path], list[date]()
        for written in _DATE.findall(" ".join([page.front_matter, page.own_text, *(fact.day for fact in facts)])):
            with suppress(ValueError):
                days.append(date.fromisoformat(written))
        if not facts:
            days.append(datetime.fromtimestamp((self._folder / path).lstat().st_mtime, UTC).date())
        return max(days, default=self._today)

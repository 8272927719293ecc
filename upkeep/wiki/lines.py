"""The lines of our block. Each has a shape that tells it from a line that a person added."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from knowledge.notes.citations import CITED_AGENT
from relay.base import Text

STATE = Text("## Current state", "## 当前状态")
NEWER = Text("## Noted since", "## 之后的记录")
FACTS = Text("## From the notes", "## 笔记摘录")
NEXT_STEPS = Text("## Next steps", "## 下一步")
EARLIER = Text("## Earlier facts", "## 更早的记录")
RELATED = Text("## Related", "## 相关页面")
MORE = Text("Older facts are in the notes, where `/recall` finds them.", "更早的内容在笔记里，可用「回忆」查找。")
REST = Text("More is in the notes, where `/recall` finds it.", "其余内容在笔记里，可用「回忆」查找。")
ALSO_CALLED = Text("≡ Also called: ", "≡ 别名：")

FOOTERS = {words for text in (MORE, REST) for words in (text.en, text.zh)}

_TEXTS = (STATE, NEWER, FACTS, NEXT_STEPS, EARLIER, RELATED, MORE, REST)
_FIXED = {words for text in _TEXTS for words in (text.en, text.zh)}
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_FACT = re.compile(rf"[-*+] ({_DAY}) (.*) {CITED_AGENT}(memory/.*:[0-9]+)\)")
_ALIASES = re.compile(f"(?:{ALSO_CALLED.en}|{ALSO_CALLED.zh})(.+)")
_RELATED = re.compile(r"↔ \[\[(?:(?!\]\]).|\]\] · \[\[)*\]\]+")
_LISTING = re.compile(rf"## .* \([0-9]+\)|[-*+] \[\[.*\]\] \((?:{_DAY}|—)\)")
# Comments, HTML, links and images: in a fact they are only text.
_MARKUP = re.compile(r"<(?=[A-Za-z!/?])|--(?=>)|\[(?=\[)|\](?=\()|%(?=%)")


class Cited(NamedTuple):
    """A fact as a line on a page, with its source. A summary's sentence has its other sources at the end of `text`."""

    day: str
    text: str
    agent: str
    source: str

    @classmethod
    def parse(cls, line: str) -> "Cited | None":
        found = _FACT.fullmatch(line)
        return cls(*found.groups()) if found else None

    @property
    def line(self) -> str:
        return _MARKUP.sub(r"\g<0> ", " ".join(f"- {self.day} {self.text} ({self.agent}, {self.source})".split()))


def aliases_in(line: str) -> list[str]:
    return found[1].split(" · ") if (found := _ALIASES.fullmatch(line)) else []


def is_ours(line: str, *, in_index: bool) -> bool:
    if in_index:
        return bool(_LISTING.fullmatch(line))
    return line in _FIXED or bool(_FACT.fullmatch(line) or _RELATED.fullmatch(line) or aliases_in(line))


def related_line(links: Sequence[str]) -> str:
    return "↔ " + " · ".join(f"[[{link}]]" for link in links)


def index_section(title: str, pages: Sequence[tuple[str, date | None]]) -> list[str]:
    return [f"## {title} ({len(pages)})", *(f"- [[{link}]] ({latest or '—'})" for link, latest in pages)]

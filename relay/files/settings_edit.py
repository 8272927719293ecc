"""What the JSON and YAML editors share: the check of each edit, and edits between brackets, which both formats have."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n|\r|\n")
Parse = Callable[[str], dict[str, Any]]


@dataclass
class ValueSpan:
    """Where a value is in the text. `head` is where its entry starts: at its key or its dash, if it has one."""

    head: int
    start: int
    end: int
    key: str | None = None
    children: list["ValueSpan"] = field(default_factory=list)
    block: bool = False  # A YAML list or mapping without brackets.

    def follow(self, keys: Sequence[str]) -> tuple["ValueSpan", Sequence[str]]:
        """The deepest value on the path, and the keys that are missing below it."""
        found = [child for child in self.children if keys and child.key == keys[0]]
        if len(found) > 1:
            raise ValueError(f"the key {keys[0]} is there twice")
        return found[0].follow(keys[1:]) if found else (self, keys)

    def locate(self, keys: Sequence[str], index: int | None) -> tuple["ValueSpan", int]:
        """The list or mapping that holds what is to be removed, and its place there."""
        target, missing = self.follow(keys)
        if missing or (index is not None and not target.children):
            raise ValueError(f"{'.'.join(keys)} comes from a YAML anchor")
        if index is not None:
            return target, index
        parent = self.follow(keys[:-1])[0]
        return parent, parent.children.index(target)


def nested(keys: Sequence[str], item: Any) -> Any:
    return {keys[0]: nested(keys[1:], item)} if keys else [item]


def appended(data: Any, keys: Sequence[str], item: Any, name: str = "the file") -> Any:
    """The data as `append` must leave it. Only the path is copied, so that a change to a YAML alias shows."""
    if data is None:
        return nested(keys, item)
    if keys and isinstance(data, dict):
        return {**data, keys[0]: appended(data.get(keys[0]), keys[1:], item, keys[0])}
    if not keys and isinstance(data, list):
        return [*data, item]
    raise ValueError(f"{name} is not a {'mapping' if keys else 'list'}")


def removed(data: Any, keys: Sequence[str], index: int | None) -> Any:
    """The data as `remove` must leave it."""
    if not keys:
        if not isinstance(data, list) or index not in range(len(data)):
            raise ValueError(f"there is no list with an element {index}")
        return [one for place, one in enumerate(data) if place != index]
    if not isinstance(data, dict) or keys[0] not in data:
        raise ValueError(f"there is no key {keys[0]}")
    if len(keys) == 1 and index is None:
        return {key: value for key, value in data.items() if key != keys[0]}
    return {**data, keys[0]: removed(data[keys[0]], keys[1:], index)}


def checked(parse: Parse, original: str, edited: str, expected: Any) -> str:
    """The edited text with the original's BOM, if it holds just the expected data."""
    try:
        # Unlike ==, repr sees the order of keys and tells 1 from True, and NaN equals itself.
        same = repr(parse(edited)) == repr(expected)
    except ValueError:
        same = False
    if not same:
        raise ValueError("the way it is written allows no edit that leaves the other settings as they are")
    return BOM + edited if original.startswith(BOM) else edited


def newline(text: str) -> str:
    return found[0] if (found := NEWLINE.search(text)) else "\n"


def line_start(text: str, at: int) -> int:
    return max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1


def line_end(text: str, at: int) -> int:
    return found.start() if (found := NEWLINE.search(text, at)) else len(text)


def indent(text: str, at: int) -> str:
    before = text[line_start(text, at) : at]
    return before[: len(before) - len(before.lstrip(" \t"))]


def starts_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()


@dataclass
class Source:
    """A settings file. `bare` is its text with a NUL for each character of a comment, so searches skip comments."""

    text: str
    bare: str
    root: ValueSpan

    def comments(self, start: int, end: int) -> list[str]:
        return [self.text[one.start() : one.end()] for one in re.compile("\0+").finditer(self.bare, start, end)]

    def insert(self, box: ValueSpan, missing: Sequence[str], item: Any, step: str | None) -> str:
        """Adds a last entry between brackets. It spans lines, indented by `step`, if there is one and room for it."""
        text, bare, eol, close = self.text, self.bare, newline(self.text), box.end - 1
        last = box.children[-1] if box.children else None
        after = last.end if last else box.start + 1
        comma = bare.find(",", after, close)

        def entry(step: str | None) -> str:
            value = json.dumps(nested(missing[1:], item) if missing else item, indent=step, ensure_ascii=False)
            key = json.dumps(missing[0], ensure_ascii=False) + ": " if missing else ""
            return key + value + ("," if comma >= 0 else "")

        margin = indent(text, last.head) if last else indent(text, box.start) + (step or "  ")
        lines = ("\n" + entry(step)).replace("\n", eol + margin)
        if not last and step and not bare[after:close].strip():
            # Any space between the brackets stays, so that `cut` can give it back.
            at, new = close, lines + eol + indent(text, box.start)
        elif starts_line(bare, close) and (starts_line(bare, last.head) if last else "\0" in bare[after:close]):
            at, new = line_end(bare, len(bare[:close].rstrip())), lines
        else:
            at, new = max(after, comma + 1), (" " if last else "") + entry(None)
        return text[:after] + ("," if last and comma < 0 else "") + text[after:at] + new + text[at:]

    def cut(self, box: ValueSpan, place: int) -> str:
        """Takes out an entry between brackets, with one comma and the space that `insert` adds."""
        text, bare, entry = self.text, self.bare, box.children[place]
        start, end, close = entry.head, entry.end, box.end - 1
        comma = bare.find(",", end, box.children[place + 1].head if entry is not box.children[-1] else close)
        if comma >= 0:
            text, bare, close = text[:comma] + text[comma + 1 :], bare[:comma] + bare[comma + 1 :], close - 1
        margin, rest = indent(text, start), bare[end : line_end(bare, end)]
        alone = starts_line(bare, start) and not rest.strip()
        kept = (newline(text) + margin).join(self.comments(start, end))
        if kept:
            kept += "" if alone else newline(text) + margin
        elif alone:
            start = line_start(bare, start)
            start -= 2 if bare.endswith("\r\n", 0, start) else 1
            end = end + len(rest) if (bare[box.start + 1 : start] + bare[end:close]).strip() else close
        elif place and not starts_line(bare, start):
            start -= bare[start - 1] == " "
        elif comma >= 0 or starts_line(bare, start):
            end += len(rest) - len(rest.lstrip(" "))
        text = text[:start] + kept + text[end:]
        if comma < 0 and place:
            comma = bare.index(",", box.children[place - 1].end)
            text = text[:comma] + text[comma + 1 :]
        return text

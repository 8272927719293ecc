"""Edits of a YAML settings file that leave every other byte as it is."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from relay.files.settings_edit import (
    BOM,
    NEWLINE,
    Source,
    ValueSpan,
    appended,
    checked,
    indent,
    line_end,
    line_start,
    newline,
    removed,
)


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):  # Such as month 13. These quote the value and give no line.
            raise yaml.MarkedYAMLError(problem_mark=node.start_mark) from None


def parse(text: str) -> dict[str, Any]:
    """The settings. A ValueError never quotes the text, which may hold API keys."""
    try:
        data = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = 1 + (mark.line if mark else text.count("\n", 0, getattr(error, "position", 0)))
        fault = "starts a second document" if "a single document" in str(error) else "is not valid YAML"
        raise ValueError(f"line {line} {fault}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict | None):
        raise ValueError("the file is not a mapping")
    return data or {}


def append(text: str, keys: Sequence[str], item: Any) -> str:
    """The text with `item` last in the list at `keys`, which is made if it is missing or null."""
    expected = appended(parse(text), keys, item)
    source = _read(text)
    box, missing = source.root.follow(keys)
    written = source.text[box.start : box.end]
    if written.startswith("*"):
        raise ValueError(f"{box.key} comes from a YAML anchor")
    # `remove` gives an emptied block back in just this form, so any other keeps its brackets.
    plain = source.text.endswith((": {}", ": []"), 0, box.end)
    if box.block or plain or not written.endswith(("}", "]")):
        in_brackets = any(_bracketed(source.root.follow(keys[:depth])[0]) for depth in range(len(keys)))
        if not in_brackets:
            return _finish(text, _insert(source, box, missing, item), expected)
        if not plain:
            empty = (" " if not written else "") + ("{}" if missing else "[]")
            source = _read(source.text[: box.start] + empty + source.text[box.end :])
            box, missing = source.root.follow(keys)
    return _finish(text, source.insert(box, missing, item, None), expected)


def remove(text: str, keys: Sequence[str], index: int | None = None) -> str:
    """The text without that element of the list at `keys`, or with no index, without the last of the keys."""
    expected = removed(parse(text), keys, index)
    source = _read(text)
    box, place = source.root.locate(keys, index)
    if not box.block:
        return _finish(text, source.cut(box, place), expected)
    body, entry = source.text, box.children[place]
    end = line_end(body, entry.end)
    kept = "".join(indent(body, entry.head) + one + newline(body) for one in source.comments(entry.head, end))
    body = body[: line_start(body, entry.head)] + kept + body[_next_line(body, end) :]
    if len(box.children) == 1 and box is not source.root:
        at = len(source.bare[: line_start(body, entry.head)].rstrip("\0 \r\n"))
        body = body[:at] + (" {}" if index is None else " []") + body[at:]
    return _finish(text, body, expected)


def _insert(source: Source, box: ValueSpan, missing: Sequence[str], item: Any) -> str:
    """Adds a last entry to a block, or turns a null or empty value into a block."""
    text, is_root = source.text, box is source.root
    steps = dict(reversed(list(_steps(text, source.root))))  # The first of each kind sets the style.
    map_step, list_step = steps.get(False, 2), steps.get(True, steps.get(False, 2))
    outer = len(indent(text, box.children[0].head if box.block else box.head))
    column = outer if box.block or is_root else outer + (map_step if missing else list_step)
    new = ""
    for left, key in zip(range(len(missing), 0, -1), missing, strict=True):
        new += " " * column + _dump({key: []}).removesuffix(" []\n") + "\n"
        column += map_step if left > 1 else list_step
    new += re.sub(r"(?m)^(?=.)", " " * column, _dump([item]))
    if is_root:
        end_marker = re.search(r"(?m)^\.\.\.\s", source.bare)
        at = end_marker.start() if end_marker else len(text)
    else:
        at = _next_line(text, box.end)
        # Comments that are indented further belong to what is above them.
        while re.match(rf" {{{outer + 1},}}\0", source.bare[at:]):
            at = _next_line(text, at)
    text = text[:at] + new.replace("\n", newline(text)) + text[at:]
    if box.block or box.start == box.end:
        return text
    return text[: box.start].rstrip(" ") + text[box.end :]


def _steps(text: str, parent: ValueSpan) -> Iterator[tuple[bool, int]]:
    """For each block under a key: whether it is a list, and how far it is indented from the key."""
    for child in parent.children:
        if child.block and child.key is not None:
            first = child.children[0]
            yield first.key is None, len(indent(text, first.head)) - len(indent(text, child.head))
            yield from _steps(text, child)


def _bracketed(value: ValueSpan) -> bool:
    return bool(value.children) and not value.block


def _dump(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def _next_line(text: str, at: int) -> int:
    return found.end() if (found := NEWLINE.search(text, at)) else len(text)


def _is_unfinished(text: str) -> bool:
    return text.removeprefix(BOM)[-1:] not in ("", "\r", "\n")


def _finish(original: str, edited: str, expected: Any) -> str:
    if _is_unfinished(original):
        edited = edited.removesuffix("\n").removesuffix("\r")
    return checked(parse, original, edited, expected)


def _read(text: str) -> Source:
    """Finds the values in a text that is known to parse. The result has no BOM, and its last line is ended."""
    text = text.removeprefix(BOM) + (newline(text) if _is_unfinished(text) else "")
    bare, dashes = "", []
    for token in yaml.scan(text, _Loader):
        assert token.start_mark and token.end_mark
        gap = text[len(bare) : token.start_mark.index]
        bare += re.sub(r"#[^\r\n]*", lambda comment: "\0" * len(comment[0]), gap)
        bare += text[len(bare) : token.end_mark.index]
        if isinstance(token, yaml.BlockEntryToken):
            dashes.append(token.start_mark.index)
    # Events rather than nodes, because an alias's node has the position of its anchor.
    stack = [ValueSpan(0, 0, len(text))]
    for event in yaml.parse(text, _Loader):
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.NodeEvent):
            # A block of text ends after its last line break, which is already on the next line.
            end -= 2 if text.endswith("\r\n", start, end) else text.endswith(("\r", "\n"), start, end)
            stack[-1].children.append(ValueSpan(start, start, end, getattr(event, "value", "")))
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append(stack[-1].children[-1])
                stack[-1].block = not event.flow_style
        elif isinstance(event, yaml.CollectionEndEvent):
            box = stack.pop()
            if isinstance(event, yaml.MappingEndEvent):
                names, box.children = box.children[::2], box.children[1::2]
                for name, value in zip(names, box.children, strict=True):
                    value.head, value.key = name.start, name.key
            else:
                for value in box.children:
                    value.head = dashes[bisect_left(dashes, value.start) - 1] if box.block else value.start
                    value.key = None
            box.end = box.children[-1].end if box.block else end
    return Source(text, bare, stack[0].children[0] if stack[0].children else ValueSpan(0, 0, 0))

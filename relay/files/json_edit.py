"""Edits of a JSON settings file, which may have comments, that leave every other byte as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any

import json5

from relay.files.settings_edit import BOM, Source, ValueSpan, appended, checked, indent, newline, removed, starts_line

TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?\*/)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}\[\]:]|[^\s{}\[\]:,/]+""", re.DOTALL
)


def parse(text: str) -> dict[str, Any]:
    """The settings. A ValueError never quotes the text, which may hold API keys."""
    text = text.removeprefix(BOM)
    try:
        data = _load(text) if text.strip() else {}
    except ValueError as error:
        line = re.match(r"<string>:(\d+)", str(error))
        raise ValueError(f"line {line[1]} is not valid JSON" if line else "it is not valid JSON") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict):
        raise ValueError("the file is not a mapping")
    return data


def append(text: str, keys: Sequence[str], item: Any) -> str:
    """The text with `item` last in the list at `keys`, which is made if it is missing or null."""
    expected = appended(parse(text), keys, item)
    body = text.removeprefix(BOM)
    source = _read(body if body.strip() else "{}" + newline(body))
    box, missing = source.root.follow(keys)
    if source.text[box.start : box.end] == "null":
        source = _read(source.text[: box.start] + ("{}" if missing else "[]") + source.text[box.end :])
        box, missing = source.root.follow(keys)
    return checked(parse, text, source.insert(box, missing, item, _step(source)), expected)


def remove(text: str, keys: Sequence[str], index: int | None = None) -> str:
    """The text without that element of the list at `keys`, or with no index, without the last of the keys."""
    expected = removed(parse(text), keys, index)
    source = _read(text.removeprefix(BOM))
    return checked(parse, text, source.cut(*source.root.locate(keys, index)), expected)


def _load(text: str) -> Any:
    try:
        return json.loads(text)  # Hundreds of times faster than json5.
    except ValueError:
        return json5.loads(text)


def _step(source: Source) -> str | None:
    """One level of the file's indentation, or None if its settings share a line."""
    heads = [child.head for child in source.root.children]
    steps = [indent(source.text, head) for head in heads if starts_line(source.bare, head)]
    return steps[0] if steps else None if heads else "  "


def _read(text: str) -> Source:
    """Finds the values in a text that is known to parse."""
    stack = [ValueSpan(0, 0, len(text))]
    named: ValueSpan | None = None
    for token in TOKEN.finditer(text):
        if token["comment"]:
            continue
        if token[0] == ":":
            named = stack[-1].children.pop()
            [named.key] = _load("{" + text[named.start : named.end] + ":0}")
        elif token[0] in ("}", "]"):
            stack.pop().end = token.end()
        else:
            head, key = (named.head, named.key) if named else (token.start(), None)
            value = ValueSpan(head, token.start(), token.end(), key)
            stack[-1].children.append(value)
            named = None
            if token[0] in ("{", "["):
                stack.append(value)
    bare = TOKEN.sub(lambda token: "\0" * len(token[0]) if token["comment"] else token[0], text)
    return Source(text, bare, stack[0].children[0])

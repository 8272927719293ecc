"""Feishu's text, rich-text and card content, flattened to plain text."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

# Feishu turns a typed address into a link whose label is that address.
_AUTOLINK = re.compile(r"\[([^\[\]\s]+)\]\((?:https?://|mailto:)?\1/?\)")


def flatten(message_type: str, content: str) -> str:
    """Mentions stay placeholders such as `@_user_1`. Empty for pictures, files and the like."""
    match message_type:
        case "text":
            text = json.loads(content)["text"]
        case "post":
            post = _parse_post(content)
            lines = ("".join(map(_post_element, line)) for line in post["content"])
            text = "\n".join((post.get("title") or "", *lines))
        case "interactive":
            text = "\n".join(_card_texts(json.loads(content)))
        case _:
            return ""
    return _AUTOLINK.sub(r"\1", text).strip()


def mentions_in_post(content: str) -> list[dict[str, Any]]:
    """A post names people in its `at` elements, and does not always come with a list of mentions as well."""
    return [
        {"key": _placeholder(element), "id": {"open_id": element["user_id"]}, "name": element.get("user_name")}
        for line in _parse_post(content)["content"]
        for element in line
        if element.get("tag") == "at"
    ]


def name_mentions(text: str, names: Mapping[str, str]) -> str:
    """Write each placeholder as `@name`."""
    known = {**names, "@_all": "all"}
    keys = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.sub(rf"@_all(?![A-Za-z0-9_])|{keys}", lambda found: f"@{known[found[0]]}", text)


def _parse_post(content: str) -> dict[str, Any]:
    post: dict[str, Any] = json.loads(content)
    return post if "content" in post else next(iter(post.values()))  # Wrapped in a locale.


def _post_element(element: dict[str, Any]) -> str:
    match element:
        case {"tag": "a", "href": href}:
            return f"[{element.get('text') or href}]({href})"
        case {"tag": "at"}:
            return _placeholder(element)
        case {"tag": "emotion", "emoji_type": name}:
            return f"[{name}]"
        case {"text": str(text), "style": [*styles]} if "lineThrough" in styles:
            return f"~~{text}~~"
    return element.get("text") or ""


def _placeholder(at: dict[str, Any]) -> str:
    return "@_" + str(at["user_id"]).removeprefix("@_")


def _card_texts(node: object) -> Iterator[str]:
    match node:
        case {"tag": "button"}:
            return
        case {"tag": "plain_text" | "lark_md" | "markdown", "content": str(text)}:
            yield text
        case {"tag": "text" | "a", "text": str(text)}:
            yield text
        case dict():
            for key in sorted(node, key=lambda key: key != "header"):
                if key != "config":
                    yield from _card_texts(node[key])
        case list():
            for child in node:
                yield from _card_texts(child)

"""Feishu's text, rich-text and card content, flattened to plain text."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

# Feishu turns a typed address into a link whose label is that address.
_AUTOLINK = re.compile(r"\[([^\[\]\s]+)\]\((?:https?://|mailto:)?\1/?\)")
_MENTION = re.compile(r"(@_user_\d+|@_all(?![A-Za-z0-9_]))( ?)")


def flatten(message_type: str, content: str) -> str:
    """Mentions stay placeholders such as `@_user_1`. Empty for pictures, files and the like."""
    match message_type:
        case "text":
            text = json.loads(content)["text"]
        case "post":
            text = _post(json.loads(content))
        case "interactive":
            text = "\n".join(_card_texts(json.loads(content)))
        case _:
            return ""
    return _AUTOLINK.sub(r"\1", text).strip()


def name_mentions(text: str, names: Mapping[str, str]) -> str:
    """Write each placeholder as `@name`, or leave it out where its name is empty."""
    known = {"@_all": "all", **names}

    def named(mention: re.Match[str]) -> str:
        key, space = mention.groups()
        if key not in known:
            return mention[0]
        return f"@{known[key]}{space}" if known[key] else ""

    return _MENTION.sub(named, text).strip()


def _post(post: dict[str, Any]) -> str:
    if "content" not in post:
        post = next(iter(post.values()))  # Wrapped in a locale.
    lines = ("".join(map(_post_element, line)) for line in post["content"])
    return "\n".join((post.get("title") or "", *lines))


def _post_element(element: dict[str, Any]) -> str:
    match element:
        case {"tag": "a", "href": href}:
            return f"[{element.get('text') or href}]({href})"
        case {"tag": "at", "user_id": str(key)} if key.startswith("@_"):
            return key
        case {"tag": "at"}:
            return f"@{element.get('user_name') or element['user_id']}"
    return element.get("text") or ""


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

"""What Feishu makes of a message that a bot sends: whether it is valid, how it reads, whom it notifies."""

import html
import json
import re

BODY_LIMITS = {"text": 150_000, "post": 30_000, "interactive": 30_000}
CARD_TAGS = {"div", "plain_text", "markdown", "hr", "button", "column_set", "column"}
MARKUP = re.compile(r"</?(?:at|b|i|u|s)\b[^>]*>|\*\*|~~|\[(?=[^\]]*\]\()|\]\([^)]*\)")
# The worst case: a mention notifies even where the text is meant to be literal.
PING = re.compile(r"<at\s|@_all")


class Refused(Exception):
    def __init__(self, code, status=400):
        self.code, self.status = code, status


def render(body, size):
    """The text that a reader sees, the buttons, and whether anyone is pinged."""
    kind = body["msg_type"]
    if kind not in BODY_LIMITS or not isinstance(body["content"], str) or len(body.get("uuid", "")) > 50:
        raise Refused(230001)
    if size > BODY_LIMITS[kind]:
        raise Refused(230025)
    return shown(kind, json.loads(body["content"]))


def shown(kind, content):
    lines, buttons = _card(content) if kind == "interactive" else (_lines(kind, content), {})
    if not any(lines) and not buttons:
        raise Refused(230001)
    pings = bool(PING.search(json.dumps(content, ensure_ascii=False))) or any(
        node["tag"] == "at" for node in _elements(content)
    )
    return "\n".join(lines).replace("\u2060", ""), buttons, pings  # A word joiner is invisible.


def _lines(kind, content):
    if kind == "text":
        return [MARKUP.sub("", content["text"])]
    if not (post := content.get("zh_cn") or content.get("en_us")):
        raise Refused(230001)
    lines = [
        "".join(MARKUP.sub("", node["text"]) if node["tag"] == "md" else node.get("text", "") for node in line)
        for line in post["content"]
    ]
    return [post["title"], *lines] if post.get("title") else lines


def _card(card):
    elements = list(_elements([card.get("header"), card.get("body")]))
    if card.get("schema") != "2.0" or len(elements) > 200 or any(node["tag"] not in CARD_TAGS for node in elements):
        raise Refused(230099)
    lines = [card["header"]["title"]["content"]] if "header" in card else []
    buttons = {}
    for node in elements:
        if node["tag"] == "div":
            lines.append(node["text"]["content"])
        elif node["tag"] == "markdown":
            lines.append(html.unescape(MARKUP.sub("", node["content"])))
        elif node["tag"] == "button":
            label, value = node["text"]["content"], node["behaviors"][0]["value"]
            if len(label) > 100 or not isinstance(value, dict):
                raise Refused(230099)
            buttons[label.replace("\u2060", "")] = value
    return lines, buttons


def _elements(node):
    if isinstance(node, dict):
        if "tag" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _elements(child)

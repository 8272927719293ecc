"""A Reply as a Feishu card or post, for the bot and for group webhooks. It must not import lark-oapi.

The `text` type and card Markdown both interpret markup, so words travel in a post's text element or a card's
`plain_text`, which do not. Only headings are Markdown, as nothing else can be bold.
"""

import json
import re
from typing import Any

from relay.base import encodable, shortened
from relay.chat.reply import Button, Reply

Json = dict[str, Any]

MAX_ELEMENTS = 200
MAX_LABEL_CHARS = 100

_MAY_PING = re.compile(r"<(?=at\b)|@(?=_all|_user_)", re.IGNORECASE)
_MARKUP = re.compile(r"[&<>*_~`\[\]\\:$]")
# Elements sit close, and the gap goes above a heading and the buttons, so that a heading stays with its lines.
_SPACING = {"vertical_spacing": "4px"}
_GAP_ABOVE = {"margin": "8px 0px 0px 0px"}


def card(reply: Reply, topic: str = "") -> Json:
    elements = _paragraph(reply.text)
    for section in reply.sections:
        elements += _heading(section.heading) + _paragraph(section.text)
    if reply.buttons:
        columns = [{"tag": "column", "width": "auto", "elements": [_button(each, topic)]} for each in reply.buttons]
        elements.append({"tag": "column_set", "flex_mode": "flow", "columns": columns} | _GAP_ABOVE)
    header = {"header": {"title": _plain_text(reply.title), "template": "blue"}} if reply.title else {}
    return {"schema": "2.0", **header, "body": {"elements": elements, **_SPACING}}


def post(reply: Reply) -> Json:
    commands = "\n".join(f"{button.label}: {button.command}" for button in reply.buttons)
    text = "\n\n".join(filter(None, (reply.plain(), commands)))
    return {"zh_cn": {"content": [[{"tag": "text", "text": _defuse_mentions(text)}]]}}


def compact(content: Json) -> str:
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"))


def within_element_limit(serialised: str) -> bool:
    return serialised.count('{"tag":') <= MAX_ELEMENTS  # Quotes in users' text are escaped, so do not count.


def _defuse_mentions(text: str) -> str:
    """Feishu does not promise that a mention in plain text stays silent, so an invisible word joiner breaks it."""
    return encodable(_MAY_PING.sub("\\g<0>\u2060", text))


def _heading(text: str) -> list[Json]:
    words = _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", _defuse_mentions(" ".join(text.split())))
    return [{"tag": "markdown", "content": f"**{words}**"} | _GAP_ABOVE] if words else []


def _paragraph(text: str) -> list[Json]:
    return [{"tag": "div", "text": _plain_text(text)}] if text else []


def _button(button: Button, topic: str) -> Json:
    # A press reports no thread, so the button carries its own.
    press = {"type": "callback", "value": {"command": button.command, "topic": topic}}
    label = {"tag": "plain_text", "content": shortened(_defuse_mentions(button.label), MAX_LABEL_CHARS)}
    return {"tag": "button", "text": label, "behaviors": [press]}


def _plain_text(text: str) -> Json:
    return {"tag": "plain_text", "content": _defuse_mentions(text)}

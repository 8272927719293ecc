"""Replies as Feishu messages.

The `text` type and card Markdown both interpret markup, so words travel in a post's text element or a card's
`plain_text`, which do not.
"""

import json
import re

from bots.feishu.api import Json
from relay.chat.reply import Button, Reply
from relay.text import shortened

MAX_BODY_BYTES = 30_000
MAX_CARD_ELEMENTS = 200
MAX_LABEL = 100

_LONGEST_ID = "x" * 64
_MAY_PING = re.compile(r"<(?=at\b)|@(?=_all|_user_)", re.IGNORECASE)


def forms(reply: Reply, topic: str) -> list[Json]:
    """The message's bodies in order of preference: a card if it needs one, then plain text."""
    plain = _body("post", _post(reply))
    return [_body("interactive", _card(reply, topic)), plain] if reply.is_card or reply.buttons else [plain]


def fits(reply: Reply) -> bool:
    envelope = {"receive_id": _LONGEST_ID, "uuid": _LONGEST_ID}
    return all(
        len(json.dumps(body | envelope, ensure_ascii=False).encode()) <= MAX_BODY_BYTES
        and body["content"].count('{"tag":') <= MAX_CARD_ELEMENTS  # Quotes in users' text are escaped, so do not count.
        for body in forms(reply, _LONGEST_ID)
    )


def _body(msg_type: str, content: Json) -> Json:
    return {"msg_type": msg_type, "content": json.dumps(content, ensure_ascii=False, separators=(",", ":"))}


def _inert(text: str) -> str:
    """Feishu does not promise that a mention in plain text stays silent, so an invisible word joiner breaks it."""
    return _MAY_PING.sub("\\g<0>\u2060", text).encode(errors="replace").decode()


def _post(reply: Reply) -> Json:
    typed_twins = "\n".join(f"{button.label}: {button.command}" for button in reply.buttons)
    text = "\n\n".join(filter(None, (reply.plain(), typed_twins)))
    return {"zh_cn": {"content": [[{"tag": "text", "text": _inert(text)}]]}}


def _card(reply: Reply, topic: str) -> Json:
    paragraphs = [(reply.text, "normal")]
    for section in reply.sections:
        paragraphs += [(section.heading, "heading"), (section.text, "normal")]
    elements: list[Json] = [
        {"tag": "div", "text": _plain_text(text) | {"text_size": size}} for text, size in paragraphs if text
    ]
    if reply.buttons:
        columns = [{"tag": "column", "width": "auto", "elements": [_button(each, topic)]} for each in reply.buttons]
        elements.append({"tag": "column_set", "flex_mode": "flow", "columns": columns})
    header = {"header": {"title": _plain_text(reply.title), "template": "blue"}} if reply.title else {}
    return {"schema": "2.0", **header, "body": {"elements": elements}}


def _button(button: Button, topic: str) -> Json:
    # A press reports no thread, so the button carries its own.
    press = {"type": "callback", "value": {"command": button.command, "topic": topic}}
    label = _plain_text(button.label)
    return {"tag": "button", "text": label | {"content": shortened(label["content"], MAX_LABEL)}, "behaviors": [press]}


def _plain_text(text: str) -> Json:
    return {"tag": "plain_text", "content": _inert(text)}

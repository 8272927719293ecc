"""Replies as the bodies of the bot's messages."""

import json

from bots.feishu.card import Json, card, compact, post, within_element_limit
from relay.chat.reply import Reply

MAX_BODY_BYTES = 30_000

_LONGEST_ID = "x" * 64


def forms(reply: Reply, topic: str) -> list[Json]:
    """The message's bodies in order of preference: a card if it needs one, then plain text."""
    plain = _body("post", post(reply))
    return [_body("interactive", card(reply, topic)), plain] if reply.is_card or reply.buttons else [plain]


def fits(reply: Reply) -> bool:
    envelope = {"receive_id": _LONGEST_ID, "uuid": _LONGEST_ID}
    return all(
        len(json.dumps(body | envelope, ensure_ascii=False).encode()) <= MAX_BODY_BYTES
        and within_element_limit(body["content"])
        for body in forms(reply, _LONGEST_ID)
    )


def _body(msg_type: str, content: Json) -> Json:
    return {"msg_type": msg_type, "content": compact(content)}

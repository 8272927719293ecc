"""A Telegram message's words as plain text."""

from collections.abc import Iterable
from typing import Any

import telegram
from telegram.constants import MessageEntityType

_UTF16 = ("utf-16-le", "surrogatepass")


def plain_text(message: telegram.Message) -> str:
    """The text, caption or rich blocks, with what only their markup holds spelled out."""
    if rich := message.api_kwargs.get("rich_message"):
        return _block(rich).strip()
    return apply_entities(message.text or message.caption or "", message.entities or message.caption_entities)


def apply_entities(text: str, entities: Iterable[telegram.MessageEntity] | None) -> str:
    units = bytearray(text.encode(*_UTF16))
    insertions = []
    for entity in entities or ():
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        opening, closing = _marks(entity.type, entity.url)
        insertions += [(start, opening), (end, closing)]
    for position, words in sorted(insertions, reverse=True):
        units[position:position] = words.encode(*_UTF16)
    return units.decode(*_UTF16).strip()


def _marks(kind: object, url: object) -> tuple[str, str]:
    """What goes before and after marked words whose meaning would otherwise be lost."""
    match kind:
        case MessageEntityType.TEXT_MENTION:
            return "@", ""
        case MessageEntityType.STRIKETHROUGH:
            return "~~", "~~"
        case MessageEntityType.TEXT_LINK | MessageEntityType.URL if url:
            return "", f" ({url})"
    return "", ""


def _block(block: dict[str, Any]) -> str:
    """Goes by the fields that a block has, so that a new type of block still gives its words."""
    lines = [
        _inline(block.get("summary")),
        _inline(block),
        *map(_block, (*block.get("blocks", ()), *block.get("items", ()))),
        *(" | ".join(map(_inline, row)) for row in block.get("cells", ())),
        _inline(block.get("caption")),
    ]
    words = "\n".join(filter(None, lines))
    return f"{label} " + words.replace("\n", "\n  ") if (label := block.get("label")) else words


def _inline(text: object) -> str:
    match text:
        case str():
            return text
        case list():
            return "".join(map(_inline, text))
        case dict():
            words = _inline(text.get("text") or text.get("expression") or text.get("alternative_text"))
            opening, closing = _marks(text.get("type"), None if text.get("url") == words else text.get("url"))
            return opening + words + closing
    return ""

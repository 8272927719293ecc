"""Builds an item's text from a statement, so that it can be read with nothing around it."""

import re

from knowledge.notes.kinds import PROBLEM_ROLES
from knowledge.notes.labels import ASIDE, Role
from knowledge.notes.model import ItemKind
from knowledge.notes.node import Node, NodeForm
from knowledge.notes.plain import leading_sentences
from knowledge.notes.statements import stands_alone
from relay.base import shortened
from relay.nlp.script import has_chinese

_MAX_TEXT_CHARS = 200
_MAX_TOPIC_CHARS = 60
_MAX_DETAILS = 8
_FRAGMENT_BYTES = 30
_SELF_CONTAINED_BYTES = 60
_CLOSING_ASIDE = re.compile(rf" ?{ASIDE.pattern}$")
_REDUNDANT_TICK = re.compile(r"✅ ?(?=\w)|(?<=\w) ?✅")
_INFORMATIVE_ROLES = (Role.detail, Role.fix, Role.trouble, Role.reference, Role.recap)


def own_words(entry: Node) -> str:
    """Its text, less a label that only repeats its kind, and with its details if it is little without them."""
    words = entry.title if entry.is_title else entry.text
    if entry.name and entry.body and not entry.has_own_name and entry.label.role not in (None, *_INFORMATIVE_ROLES):
        words = entry.body if entry.name[0].isalpha() else words
    if entry.form is NodeForm.title and entry.label.role not in PROBLEM_ROLES:
        return words
    if entry.children and (entry.is_title or (len(words.encode()) < _FRAGMENT_BYTES and not entry.cues)):
        details = [detail for detail in entry.descendants() if _adds_to_parent(detail)][:_MAX_DETAILS]
        details = details[:1] if entry.is_heading else [detail for detail in details if detail in entry.children]
        listed = "; ".join(detail.text.rstrip(".。;；") for detail in details)
        return _joined(words, listed) if listed else words
    return words


def _adds_to_parent(detail: Node) -> bool:
    return bool(detail.body) and not (detail.is_heading or detail.is_reference or stands_alone(detail))


def item_text(entry: Node, words: str, topic: Node | None, kind: ItemKind) -> str:
    if kind is ItemKind.todo and (when := entry.stamp or entry.day):
        words = f"{when} {words}"  # when it is due
    is_self_contained = kind in (ItemKind.lesson, ItemKind.decision) and len(words.encode()) >= _SELF_CONTAINED_BYTES
    if topic and not is_self_contained:
        words = _joined(_short_title(topic), words)
    return leading_sentences(_REDUNDANT_TICK.sub("", words) if "✅" in words else words, _MAX_TEXT_CHARS)


def _short_title(topic: Node) -> str:
    title = topic.title
    if len(title.encode()) > _MAX_TOPIC_CHARS // 2:
        title = _CLOSING_ASIDE.sub("", title) or title
    return shortened(title, _MAX_TOPIC_CHARS)


def _joined(topic: str, words: str) -> str:
    if topic in words:
        return words
    if any(colon in topic or colon in words[:40] for colon in (": ", "：")):
        return f"{topic} · {words}"
    return f"{topic}：{words}" if has_chinese(topic) else f"{topic}: {words}"

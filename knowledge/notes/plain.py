"""Turns a line of Markdown into plain words, and long words into a short line."""

import re

from markdown_it import MarkdownIt

from relay.base import shortened
from relay.base.redaction import masked
from relay.files.markdown import without_bold

_MAX_SOURCE_CHARS = 1500
_MAX_LINKS = 8  # the parser is slow on runs of brackets
_LINKS = MarkdownIt("zero").enable(["link", "image", "backticks"])
_MARKUP = re.compile(r"``?`?([^`]+)`+|~~[^~]+~~|<br ?/?>")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_SENTENCE_END = re.compile(r"[。！？；]|(?<!\b[A-Za-z])(?<!\bvs)[.!?;](?= )")


def plain(source: str) -> str:
    if len(source) > _MAX_SOURCE_CHARS:
        source = masked(source, bare_codes=True)[:_MAX_SOURCE_CHARS]
    if "](" in source and source.count("[") < _MAX_LINKS:
        tokens = _LINKS.parseInline(source)[0].children or []
        source = "".join(f"{token.markup}{token.content}{token.markup}" for token in tokens)
    text = _MARKUP.sub(lambda match: match[1] or " ", without_bold(source))
    return " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())


def leading_sentences(text: str, limit: int) -> str:
    """The sentences that fit. Masks first: half a credential is no longer recognisable, but still leaks."""
    text = masked(text, bare_codes=True)
    if len(text) <= limit:
        return text
    ends = [match.end() for match in _SENTENCE_END.finditer(text, limit // 4, limit)]
    return text[: ends[-1]].rstrip(";；") if ends else shortened(text, limit)

"""A text as the checks of style see it: without its code, addresses and quotations."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from relay.base import any_of, compiled
from relay.files.markdown import fences_in
from relay.nlp.script import HAN, simplified

HIDDEN = "\x00"
"""Stands for each character that is not the agent's own prose, so that the rest keep their positions."""

URL = r"(?:https?://|www\.)[^\s<>\"'()\[\]，。；）！、]++"
_INLINE_CODE = r"``[^\n]{1,500}?``|`[^`\n]{1,500}`"
_QUOTATION = (
    r'(?m)^[ \t]*>.*|"(?<![0-9]")[^"\n]*+"|“[^“”\n]++”|「[^「」\n]++」|『[^『』\n]++』|《[^《》\n]++》'
    r"|‘[^‘’\n]{1,60}’(?!\w)|'(?<!\w')[^'\n]{1,60}'(?!\w)"
)
# Not a text that opens with one quotation and ends with another.
_WRAPPED = r'(?s)\s*+["“「][^"“”「」]*+(?:(?:[“「]|(?<=\s)"(?=\w)).*)?["”」]\s*+'
# Past this share, what is in quotation marks is the answer itself.
_MAX_QUOTED_SHARE = 0.8
_SENTENCE_END = r"[。！？\n]|[.!?](?!\S)"
_MAX_SENTENCE_CHARS = 200
_NEGATION = any_of(r"""
    \bno\b \bnot\b n['’]t\b \bnever\b \bstop \bavoid \bdrop \bremov \bwithout\b \bbanned\b \binstead\b \bsorry\b
    不再 不会 不用 不要 不能 不准 不该 不叫 不说 不加 不带 不使用 别再 别用 禁止 禁用 避免 去掉 删掉 删除 改掉 改口
""")
_PERSON = r"\b(?:i|you|rules?|noted|understood|got it)\b|我|你|您|以后|今后|规则|收到|好的|已"
SPEAKS_OF_WORDS = any_of(r"""
    \bwords?\b \bphrases?\b \bterms?\b \bsay(?:ing)?\b \bcall(?:ing)?_you\b \baddress(?:ing)?_you\b
    [这那]个[词字] 称呼 叫[你您] 喊[你您] 再说 再用 再叫 改口
""")

T = TypeVar("T")


class Prose:
    """One text, with the views of it that checks share. Each view is as long as the text."""

    def __init__(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n").replace(HIDDEN, " ")
        self._results: dict[tuple[object, ...], Any] = {}

    def once(self, measure: Callable[..., T], view: str, *how: str) -> T:
        """Measures a view once, however many rules ask."""
        if (key := (measure, view, *how)) not in self._results:
            self._results[key] = measure(view, *how)
        return cast(T, self._results[key])

    @cached_property
    def without_fences(self) -> str:
        if "```" not in self.text and "~~~" not in self.text:
            return self.text
        lines = self.text.split("\n")
        fenced, _ = fences_in([line.strip() for line in lines])
        return "\n".join(HIDDEN * len(line) if index in fenced else line for index, line in enumerate(lines))

    @cached_property
    def without_code(self) -> str:
        return compiled(_INLINE_CODE).sub(_hidden, self.without_fences)

    @cached_property
    def own(self) -> str:
        """What the agent says in its own voice."""
        text = compiled(URL).sub(_hidden, self.without_code)
        if compiled(_WRAPPED).fullmatch(text):
            opening, closing = len(text) - len(text.lstrip()), len(text.rstrip()) - 1
            text = f"{text[:opening]} {text[opening + 1 : closing]} {text[closing + 1 :]}"
        unquoted = compiled(_QUOTATION).sub(_hidden, text)
        quoted = unquoted.count(HIDDEN) - text.count(HIDDEN)
        return text if quoted > _MAX_QUOTED_SHARE * len(text) else unquoted

    @cached_property
    def own_folded(self) -> str:
        return fold(self.own)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    def is_talk_about(self, start: int, end: int, subject: str) -> bool:
        """Whether its sentence promises or explains a ban, as in "I will stop saying delve". `subject` is a pattern."""
        before = self.folded[max(0, start - _MAX_SENTENCE_CHARS) : start]
        after = self.folded[end : end + _MAX_SENTENCE_CHARS]
        ends = compiled(_SENTENCE_END)
        sentence = f"{ends.split(before)[-1]} {ends.split(after, 1)[0]}"
        return all(compiled(sign).search(sentence) for sign in (subject, _NEGATION, _PERSON))


def fold(text: str) -> str:
    """In lower case and simplified characters, with plain apostrophes. Every character keeps its position."""
    return simplified(text.replace("İ", "I").lower()).replace("’", "'")


def is_spelt_with_spaces(character: str) -> bool:
    """Whether it can only be part of a longer word when it touches one. Chinese has no such boundary."""
    return character.isalnum() and not compiled(f"[{HAN}\u3040-\u30ff]").match(character)


def _hidden(found: re.Match[str]) -> str:
    return HIDDEN * len(found[0])

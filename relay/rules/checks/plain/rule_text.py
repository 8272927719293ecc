"""Cuts a rule into sentences and clauses. Unlike `nlp.clauses`, it keeps lists whole and the owner's spelling."""

import re

from relay.base import compiled, half_width
from relay.nlp.script import HAN
from relay.rules.checks import patterns
from relay.rules.checks.plain.vocabulary import AND, ASK, FIRST_LITERAL, LITERAL, PROGRAM, THING
from relay.rules.checks.prose import fold

_QUOTED = (
    r"""["“”＂]([^"“”＂\n]{1,200})["“”＂]|「([^「」\n]{1,200})」|『([^『』\n]{1,200})』|`([^`\n]{1,200})`"""
    r"""|['‘](?<![A-Za-z].)((?:[^'‘’\n]|(?<=[a-z])['’](?=[a-z])){1,200}+)['’](?![A-Za-z])"""
    rf"|(P\.(?:P\.)?S\b\.?)|((?:{patterns.CHARACTERS['emoji']})++)"
)
# What follows the colon in "end with this phrase: Anything else?" is quoted too.
_ANNOUNCED = (
    r"(?i)((?:\b(?:end|finish|start|begin|sign)[a-z ]{0,50}? (?:with|phrase|question|sentence|like|exactly)"
    r"|(?:结尾|结束|开头)[^,，。:：]{0,10})[:：]\s*+)"
    r"([^\s\ue000-\ue3ff][^.!?。！？\n\ue000-\ue3ff]{0,190}+[.!?。！？]?)"
)
_SPACE_BY_CHINESE = rf" (?:(?<=[{HAN}、] )(?![{HAN}])|(?<![{HAN}] )(?=[{HAN}、]))"
_SENTENCE_END = r"[。;\n!]|\.(?![a-z0-9_/~*.])(?<![ap]\.m\.)|(?<=\?)"
_ITEM = (
    rf"(?:(?:any |the )?(?:{THING}|{LITERAL})"
    r"|(?!(?:never|always|please|thanks|even|write|reply|answer|respond|be|stay)\b)[a-z~./*][a-z_./-]*+)"
)
_LIST_GOES_ON = (
    rf"(?:(?:and|or|nor) )?(?:{_ITEM}(?:$|{AND}| (?:in|on|when|without|ever|please|anymore|again|tools?)\b|[这等都])"
    rf"|{PROGRAM}\b|{LITERAL})|(?:please |always )?{ASK}$|not (?:{LITERAL}|boss|sir)"
)
_SAME_PHRASE = r"[0-9]|midnight|noon|before [0-9]|on (?:discord|slack|telegram|feishu|whatsapp)$"
_CLAUSE_END = (
    rf"(?:,(?<!never,)(?<!前,)(?<!同意,)(?<!允许,)(?<!确认,) ?(?![0-9]{{3}}\b)"
    rf"| and (?!{_SAME_PHRASE})(?!\w+ (?:word|sentence|line)s))"
    rf"(?! ?(?:{_LIST_GOES_ON}))|:(?![0-9]| ?\[?{LITERAL})(?<!words:)"
    r"(?<!response:)(?<!appear:)(?<!phrases:)(?<!terms:)(?<!limit:)(?<!language:)(?<!format:)(?<!length:)(?<!count:)(?<!词[语汇]:|语言:)"
    rf"(?<!格式:|上限:|时段:|时间:)(?<!hours:)(?<!词:)|[()—–](?![0-9])| -+ |(?<=[{HAN}]) (?=[{HAN}])"
    r"| (?=so (?!much|many|often|very|far|long))"
    r"| (?=because |since |but |or (?:use|say|run|call|start|end|include|add)\b)|并且|而且|[并且](?=[不在以用全使])"
)


class RuleText:
    """A rule's text, with each quotation set aside so that nothing in it is taken for grammar."""

    def __init__(self, text: str) -> None:
        self._literals: list[tuple[str, str]] = []
        text = compiled(_QUOTED).sub(lambda found: self._set_aside(found[found.lastindex or 0], found[0]), text)
        if ":" in text or "：" in text:
            text = compiled(_ANNOUNCED).sub(lambda found: f"{found[1]}{self._set_aside(found[2], found[2])}\n", text)
        text = compiled(r"[^\S\n]{2,}|[^\S\n ]").sub(" ", text)
        self._text = text if text.isascii() else compiled(_SPACE_BY_CHINESE).sub("", half_width(text))
        self.folded = fold(self._text)

    def _set_aside(self, content: str, written: str) -> str:
        self._literals.append((content.strip(), written))
        return chr(FIRST_LITERAL + len(self._literals) - 1)

    def sentences(self) -> list[list[str]]:
        # A full stop inside a closing quotation mark ends the sentence too.
        text = compiled(f"({LITERAL}) (?=[A-Z][a-z])").sub("\\1\n", self._text) if self._literals else self._text
        sentences = (_cut(sentence, _CLAUSE_END) for sentence in _cut(text, _SENTENCE_END))
        return [clauses for clauses in sentences if clauses]

    def content(self, words: str) -> str:
        """With what was quoted put back, without its marks."""
        return compiled(LITERAL).sub(lambda found: self._literal(found)[0], words)

    def written(self, words: str) -> str:
        return compiled(LITERAL).sub(lambda found: self._literal(found)[1], words)

    def _literal(self, found: re.Match[str]) -> tuple[str, str]:
        return self._literals[ord(found[0]) - FIRST_LITERAL]


def _cut(text: str, at: str) -> list[str]:
    edges = [0, *(edge for found in compiled(at).finditer(fold(text)) for edge in found.span()), len(text)]
    parts = (text[start:end].strip(" ,") for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [part for part in parts if part.strip(".?-*•… ")]

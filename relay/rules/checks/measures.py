"""A text's length and language."""

from relay.base import compiled
from relay.nlp.script import HAN, simplified
from relay.rules.checks.prose import HIDDEN, URL

_KANA = "\u3040-\u30ff"
_DENSE = f"{HAN}{_KANA}\uac00-\ud7af"
_WORD = rf"[{HAN}{_KANA}]|[^\W{HAN}{_KANA}]++(?:['’-][^\W{HAN}{_KANA}]++)*+"
_ABBREVIATION = r"(?i)\b(?:e\.g|i\.e|etc|vs|mrs?|ms|dr|st|[ap]\.m|u\.s|[a-z])\.|(?m:^)\W{0,6}[0-9]+\."
_SENTENCE_END = r"[。！？]|[.!?][\"'”’)*]*+(?!\S)"
_SCRIPTS = {
    "en": "A-Za-zÀ-ɏ",
    **dict.fromkeys(("zh", "zh-hans", "zh-hant"), HAN),
    "ja": _KANA,
    "ko": "\uac00-\ud7af",
    **dict.fromkeys(("ru", "uk", "bg"), "\u0400-\u04ff"),
    "el": "\u0370-\u03ff",
    **dict.fromkeys(("ar", "fa", "ur"), "\u0600-\u06ff"),
    "he": "\u0590-\u05ff",
    "th": "\u0e00-\u0e7f",
    **dict.fromkeys(("hi", "mr", "ne"), "\u0900-\u097f"),
    "bn": "\u0980-\u09ff",
    "pa": "\u0a00-\u0a7f",
    "gu": "\u0a80-\u0aff",
    "ta": "\u0b80-\u0bff",
    "te": "\u0c00-\u0c7f",
    "kn": "\u0c80-\u0cff",
}
# File names, ids and CamelCase belong to no language.
_IDENTIFIER = r"(?<![!-~])(?=[!-~]*?(?:[A-Za-z0-9][_/.\\:=@][A-Za-z0-9]|[a-z][A-Z]|[A-Za-z][0-9]))[!-~]++"
_LETTERS_PER_DENSE_CHARACTER = 3
# "OK" and "Done" are at home in any language.
_MIN_LETTERS = 20
# Other languages borrow many English terms, and English few of theirs.
_MIN_SHARE, _MIN_ENGLISH_SHARE = 0.1, 0.4
_MAX_TRADITIONAL_SHARE = 0.1


def length_of(text: str, unit: str) -> int:
    text = text.replace(HIDDEN, "").strip()
    if unit == "characters":
        return len(text)
    if unit == "lines":
        return sum(bool(line.strip()) for line in text.split("\n"))
    text = compiled(URL).sub("link", text)
    if unit == "words":
        return len(compiled(_WORD).findall(text))
    sentences = compiled(_SENTENCE_END).split(compiled(_ABBREVIATION).sub("", text))
    return sum(bool(compiled(r"\w").search(sentence)) for sentence in sentences)


def is_in_language(text: str, language: str) -> bool:
    """True for a text that is too short to tell."""
    text = compiled(_IDENTIFIER).sub("", text)
    letters = _weight(text, r"[^\W\d_]")
    if letters < _MIN_LETTERS:
        return True
    if _weight(text, f"[{_SCRIPTS[language]}]") < letters * (_MIN_ENGLISH_SHARE if language == "en" else _MIN_SHARE):
        return False
    if language not in ("zh-hans", "zh-hant"):
        return True
    han = "".join(compiled(f"[{HAN}]").findall(text))
    traditional = sum(one != other for one, other in zip(han, simplified(han), strict=True))
    if language == "zh-hans":
        return traditional <= max(2, _MAX_TRADITIONAL_SHARE * len(han))
    return traditional > 0 or len(han) < _MIN_LETTERS


def _weight(text: str, letter: str) -> int:
    found = "".join(compiled(f"{letter}+").findall(text))
    dense = sum(map(len, compiled(f"[{_DENSE}]+").findall(found)))
    return len(found) + dense * (_LETTERS_PER_DENSE_CHARACTER - 1)

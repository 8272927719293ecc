"""A text's length and language."""

from relay.base import compiled
from relay.nlp.script import HAN, simplified
from relay.rules.checks.prose import HIDDEN, URL

_KANA = "\u3040-\u30ff"
_DENSE = f"{HAN}{_KANA}\uac00-\ud7af"
# Accents and the vowel signs of Indian scripts are no letters to `\w`.
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = rf"[^\W{HAN}{_KANA}]++(?:(?:['’-](?=\w)|[{_MARKS}]++)[^\W{HAN}{_KANA}]*+)*+|\w"
_ITEM_NUMBER = r"\n\W{0,6}[0-9]++\."
_ABBREVIATIONS = ("[a-z]", "vs", "mr", "ms", "dr", "st", "mrs", "etc")
_SENTENCE_END = (
    r"[.!?。！？](?:(?<![.!?])|[\"'”’)*]*+(?!\S)" + "".join(rf"(?<!\b(?i:{one})\.)" for one in _ABBREVIATIONS) + ")"
)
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
_SAMPLES, _SAMPLE_CHARS = 8, 80


def length_of(text: str, unit: str) -> int:
    text = text.replace(HIDDEN, "").strip()
    if unit == "characters":
        return len(text)
    if unit == "lines":
        return sum(bool(line.strip()) for line in text.split("\n"))
    text = compiled(URL).sub("link", text) if "://" in text or "www." in text else text
    if unit == "words":
        return len(compiled(_WORD).findall(text))
    sentences = compiled(_SENTENCE_END).split(compiled(_ITEM_NUMBER).sub("", f"\n{text}"))
    return sum(bool(compiled(r"\w").search(sentence)) for sentence in sentences)


def full_length_of(text: str, unit: str) -> int:
    """With each part of "well-known" and "don't" as a word."""
    return length_of(compiled("['’-]").sub(" ", text) if unit == "words" else text, unit)


def letters_of(text: str) -> str:
    """Those that tell its language. Of a long text, an evenly spread sample."""
    text = text.replace(HIDDEN, "")
    step = max(_SAMPLE_CHARS, len(text) // _SAMPLES)
    if step > _SAMPLE_CHARS:
        text = " ".join(text[at : at + _SAMPLE_CHARS] for at in range(0, len(text), step))
    return "".join(compiled(rf"[^\W\d_]++|[{_MARKS}]++").findall(compiled(_IDENTIFIER).sub("", text)))


def is_in_language(letters: str, language: str) -> bool:
    """True if there are too few letters to tell."""
    if (total := _weight(letters)) < _MIN_LETTERS:
        return True
    own = _in_script(letters, _SCRIPTS[language])
    if _weight(own) < total * (_MIN_ENGLISH_SHARE if language == "en" else _MIN_SHARE):
        return False
    if language.startswith("zh") and len(_in_script(letters, _KANA)) > len(own):
        return False
    if language not in ("zh-hans", "zh-hant"):
        return True
    traditional = sum(map(str.__ne__, own, simplified(own)))
    if language == "zh-hans":
        return traditional <= max(2, _MAX_TRADITIONAL_SHARE * len(own))
    return traditional > 0 or len(own) < _MIN_LETTERS


def _in_script(letters: str, script: str) -> str:
    return "".join(compiled(f"[{script}]+").findall(letters))


def _weight(letters: str) -> int:
    return len(letters) + len(_in_script(letters, _DENSE)) * (_LETTERS_PER_DENSE_CHARACTER - 1)

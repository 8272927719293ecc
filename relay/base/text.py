"""Text in both languages, and helpers that format it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "zh"]

_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}


@dataclass(frozen=True)
class Text:
    """A message to the user in English and Chinese. Both are required, so neither can be forgotten."""

    en: str
    zh: str

    @classmethod
    def verbatim(cls, words: str) -> "Text":
        """Words that are not ours to translate: a rule, a path, a platform's own error."""
        return cls(words, words)

    @classmethod
    def lines(cls, texts: Iterable["Text"]) -> "Text":
        return cls.verbatim("\n").join(texts)

    def join(self, texts: Iterable["Text"]) -> "Text":
        """As `str.join`, in each language."""
        parts = list(texts)
        return Text(self.en.join(part.en for part in parts), self.zh.join(part.zh for part in parts))

    def then(self, other: "Text", separator: str = "") -> "Text":
        return Text(self.en + separator + other.en, self.zh + separator + other.zh)

    def with_notes(self, notes: Sequence["Text"]) -> "Text":
        """This text followed by the notes in brackets, if there are any."""
        joined = Text("; ", "；").join(notes)
        return Text(f"{self.en} ({joined.en})", f"{self.zh}（{joined.zh}）") if notes else self

    def __getitem__(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(words: str, limit: int) -> str:
    line = " ".join(words.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def half_width(words: str) -> str:
    """Converts full-width letters, digits and punctuation to ASCII. Every character keeps its position."""
    return words.translate(_HALF_WIDTH)


def listed(names: Iterable[str], most: int = 8) -> Text:
    every = list(names)
    shown, more = every[:most], f" +{len(every) - most}" if len(every) > most else ""
    return Text(", ".join(shown) + more, "、".join(shown) + more)


def format_cause(names: Iterable[str], cause: Text) -> Text:
    who = listed(names)
    return Text(f"{who.en}: {cause.en}.", f"{who.zh}：{cause.zh}。")


def format_causes(causes: Iterable[tuple[Text, str]]) -> list[Text]:
    labels: dict[Text, dict[str, None]] = defaultdict(dict)
    for cause, label in causes:
        labels[cause][label] = None
    return [format_cause(ids, cause) for cause, ids in labels.items()]


def encodable(text: str) -> str:
    """Replaces lone surrogates, which UTF-8 cannot carry. An invalid byte in an agent's note arrives as one."""
    return text.encode(errors="replace").decode()


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2

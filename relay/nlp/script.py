"""Chinese script: which characters belong to it, and conversion from traditional to simplified."""

from functools import cache
from typing import TYPE_CHECKING

from relay.base import compiled

if TYPE_CHECKING:
    from opencc import OpenCC

HAN = "\u3400-\u9fff"

# Spellings of everyday words, such as 回覆 and 帳號, that OpenCC does not fold when it sees one character.
_VARIANTS = str.maketrans("覆帳著衹祇妳祢牠揹", "复账着只只你你它背")


class _Table(dict[int, int]):
    """A table for `str.translate` that asks OpenCC about each character once."""

    def __missing__(self, code: int) -> int:
        character = chr(code)
        converted = _opencc().convert(character) if has_chinese(character) else character
        # Some rare characters simplify to one outside HAN, which no pattern would take for Chinese.
        self[code] = ord(converted) if has_chinese(converted) else code
        return self[code]


_TABLE = _Table(_VARIANTS)


def has_chinese(text: str) -> bool:
    return not text.isascii() and compiled(f"[{HAN}]").search(text) is not None


def simplified(text: str) -> str:
    """The text in simplified characters. Each keeps its place, and converts alike whatever stands beside it."""
    return text if text.isascii() else text.translate(_TABLE)


@cache
def _opencc() -> "OpenCC":
    from opencc import OpenCC

    return OpenCC("t2s")

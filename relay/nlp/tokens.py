"""The tokeniser and the stemmer.

Their output is stored. When it changes, raise the recall index's VERSION and add a migration that empties `rule_terms`.
"""

import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from relay.base import compiled
from relay.nlp.script import HAN

_MAX_WORD_CHARS = 40
_EXCEPTIONS = {
    # Snowball would take these for "approved", "import" and "severe".
    "approval": "approval",
    "approvals": "approval",
    "important": "important",
    "several": "several",
    # It knows no irregular verbs.
    "bought": "buy",
    "built": "build",
    "made": "make",
    "met": "meet",
    "paid": "pay",
    "ran": "run",
    "sent": "send",
    "written": "write",
    "wrote": "write",
}
# Snowball finds suffixes by a final "e", which "sentenced", "unarchived" and "warehousing" have dropped.
_ENDING_FOR_E = r"(?:(?<=[cv])|(?<=ous))(?:ed|ings?)$"
# It also separates "NDAs" from "NDA", "queued" from "queue" and "staffed" from "staff".
_LEFTOVER = r"(?<=\w{3})(?:(?<!s)s|e)$|(?<=\w\w([a-z]))\1$"


def bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def tokenize(
    text: str,
    *,
    stemmed: bool = False,
    split: Callable[[str], Iterable[str]] = bigrams,
    unspaced: str = HAN,
    separators: str = "_",
) -> list[str]:
    """The words of a text in order, with what `split` makes of each run of a script that has no spaces.

    `unspaced` and `separators` go inside a character class. Anything that is not `\\w` separates words too.
    """
    tokens: list[str] = []
    for run, word in compiled(rf"([{unspaced}]+)|([^\W{separators}{unspaced}]+)").findall(text):
        tokens += split(run) if run else [stem(word) if stemmed else word]
    return tokens


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """The English stem of a word in lower case, without accents."""
    from snowballstemmer.english_stemmer import EnglishStemmer

    letters = unicodedata.normalize("NFD", word[:_MAX_WORD_CHARS])
    bare = unicodedata.normalize("NFC", "".join(one for one in letters if not unicodedata.combining(one)))
    if bare in _EXCEPTIONS:
        return _EXCEPTIONS[bare]
    # A stemmer holds the word that it is working on, so threads cannot share one.
    return compiled(_LEFTOVER).sub("", EnglishStemmer().stemWord(compiled(_ENDING_FOR_E).sub("e", bare)))

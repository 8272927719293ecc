"""Normalises text to the spelling that patterns are written in: half-width, lower case, simplified, uncontracted."""

import unicodedata

from relay.base import compiled
from relay.nlp.script import simplified

_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "\u200b": ""})
_CONTRACTION = r"(?<=[a-z])(?:n't|'(?:ll|re|ve|m|d|s))\b"
_SPELT_OUT = {"n't": "nt", "'ll": " will", "'re": " are", "'ve": " have", "'m": " am", "'d": " would", "'s": "s"}
_SHORTHAND = {
    "you": "u|ya",
    "your": "ur",
    "you are": "youre",
    "i am": "im",
    "i have": "ive",
    "please": "pls|plz|plse|pleas|kindly",
    "dont": "do not|don t|dun|dnt|donot|dotn",
    "always": "allways|alway|alwasy|alaways",
    "never": "nvr|neevr",
    "anymore": "any more",
    "every time": "everytime",
    "from now on": "(?:form|frm) now on|from nowon|from now onwards?",
    "going forward": "going (?:fwd|forwards)",
    "tomorrow": "tmrw?|tomorow",
    "next": "nxt",
    "before": "b4|befor",
    "without": "w/o",
    "with": "w/(?= ?[a-z])",
    "should": "shld|shd",
    "remember": "rember|remmember",
    "stop": "stpo|sotp",
    "whenever": "when ever",
    "cant": "cannot|can not",
    "i would": "id(?= (?:rather|like|prefer|appreciate))",
}
_GROUPED = "|".join(f"({short})" for short in _SHORTHAND.values())
# The lookahead rejects a word by its first letter, which `re` cannot do through the groups.
_ANY_SHORTHAND = rf"(?a)\b(?={'|'.join(_SHORTHAND.values())})(?:{_GROUPED})\b"
_LONGHAND = list(_SHORTHAND)
# The words that decide a verdict, with an inner letter dropped or two of them swapped.
_MISTYPED = {
    word[:at] + typo + word[at + 2 :]: word
    for word in ("always", "never", "every", "before", "forward", "future", "whenever", "anymore", "should", "without")
    for at in range(1, len(word) - 2)
    for typo in (word[at], word[at + 1], word[at + 1] + word[at])
}


def folded(text: str) -> str:
    text = simplified(unicodedata.normalize("NFKC", text).lower().translate(_PUNCTUATION))
    text = compiled(_CONTRACTION).sub(lambda found: _SPELT_OUT[found[0]], text)
    text = compiled("[a-z]{4,}").sub(lambda word: _MISTYPED.get(word[0], word[0]), text)
    return compiled(_ANY_SHORTHAND).sub(lambda found: _LONGHAND[(found.lastindex or 1) - 1], text)

"""Tells words that are confided, as in "between us, …"."""

import re

_PRIVATE_ASIDE = re.compile(
    # An aside to us, as opposed to a rule about private keys or about contacting customers 私下.
    r"""\s*(?: private(?:ly)?(?:\s*[,:;.，：–—]|\s+(?:-|(?:never|always|don['’]?t|do\ not|stop|please|from\ now|I)\b))
             | private\ (?:rule|note)\b | privately\b(?![ -](?:held|run|\w+ed)\b)
             | (?:just\ )?between\ (?:us(?!\ and\b)|you\ and\ me)\b
             | (?:私下|悄悄)[里裡地的]?
               (?:[\s,:，：]|[说說讲講]|(?:[跟和对對给給]你|告[诉訴]你|提醒)|[记記][住一下]))""",
    re.IGNORECASE | re.VERBOSE,
)


def is_private_aside(words: str) -> bool:
    return bool(_PRIVATE_ASIDE.match(words))

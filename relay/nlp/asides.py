"""Recognises words that are confided: marked "private:", or opened with an aside such as "between us, …"."""

import re

PRIVATE_MARK = re.compile(
    # Not the folder /private, nor a line of YAML.
    r"""(^[ \t]*)(?: [/／]private\s+(?!(?:and|or|is|are|must)\s)
                   | (?:private(?:ly)?|私下(?:[记記]住)?)\s*[:：]\s*+(?!(?:true|false)\b|(?:yes|no)\s*$) )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_PRIVATE_ASIDE = re.compile(
    # An aside to us, as opposed to a rule about private keys or about contacting customers 私下.
    r"""\s*(?: private(?:ly)?(?:\s*[,:;.，：–—]|\s+(?:-|(?:never|always|don['’]?t|do\ not|stop|please|from\ now|I)\b))
             | private\ (?:rule|note)\b | privately\b(?![ -](?:held|run|\w+ed)\b)
             | (?:just\ )?between\ (?:us(?!\ and\b)|you\ and\ me)\b
             | (?:私下|悄悄)[里裡地的]?
               (?:[\s,:，：]|[说說讲講]|(?:[跟和对對给給]你|告[诉訴]你|提醒)|[记記][住一下]))""",
    re.IGNORECASE | re.VERBOSE,
)


def is_confided(words: str) -> bool:
    return is_private_aside(words) or bool(PRIVATE_MARK.search(words))


def is_private_aside(words: str) -> bool:
    return bool(_PRIVATE_ASIDE.match(words))

"""Cuts a message into sentences and clauses, in folded spelling."""

import re

from relay.phrasing.spelling import HAN, folded

# Patterns only ever see one clause, so this bound keeps the time linear in the length of a message.
LONGEST_CLAUSE = 160
QUOTED = "§"

_QUOTE = re.compile(
    r'"[^"\n]{1,200}"|“[^“”\n]{1,200}”|「[^「」\n]{1,200}」|『[^『』\n]{1,200}』|《[^《》\n]{1,200}》|`[^`\n]{1,200}`'
    r"|(?<![a-z])'[^'\n]{1,80}'(?![a-z])|https?://[!-~]+"
)
_DECORATION = re.compile(r"[*_~\U0001f000-\U0001faff\u2600-\u27bf\ufe0f]")
_SPACES = re.compile(r"[^\S\n]+")
_SPACE_BETWEEN_SCRIPTS = re.compile(rf"(?<=[{HAN}]) (?=[^{HAN}])|(?<=[^{HAN}]) (?=[{HAN}])")
_SENTENCE_END = re.compile(r"(?<=\?)|[!。\n]|\.(?![a-z0-9])")
_CLAUSE_END = re.compile(
    rf"[;()—–•]|[,:](?!\d)|(?<!\d)[,:]|(?:^| )-+ |(?<=[{HAN}]) (?=[{HAN}])| but | because "
    r"| (?:and|so) (?=always|never|dont|stop|please|from now|next time)"
    r"| (?=(?:from now on|going forward|next time|in (?:the )?future) (?:please|dont|always|never|just|use|keep|no)\b)"
)


def sentences(text: str) -> list[list[str]]:
    """Quoted words become `QUOTED`: they are mentioned, not meant. A question keeps its mark."""
    text = _SPACES.sub(" ", _DECORATION.sub(" ", _QUOTE.sub(QUOTED, folded(text))))
    cut = (_clauses(sentence) for sentence in _SENTENCE_END.split(_SPACE_BETWEEN_SCRIPTS.sub("", text)))
    return [clauses for clauses in cut if clauses]


def _clauses(sentence: str) -> list[str]:
    stripped = (clause.strip() for clause in _CLAUSE_END.split(sentence))
    return [_bounded(clause) for clause in stripped if clause.strip("?")]


def _bounded(clause: str) -> str:
    """Mood shows at the start of a clause, and time and questions at its end."""
    half = LONGEST_CLAUSE // 2
    return clause if len(clause) <= LONGEST_CLAUSE else f"{clause[: half - 1]} {clause[-half:]}"

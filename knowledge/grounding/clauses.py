"""Splits text into clauses, each reduced to what can be compared."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from knowledge.grounding.quantities import take_quantities
from knowledge.grounding.stance import Stance, stance_of, without_cues
from knowledge.grounding.vocabulary import STOP_WORDS, stems
from relay.nlp.script import HAN
from relay.nlp.tokens import tokenize

_SEPARATORS = r"\d_"  # Figures are compared as quantities.
_BREAK = re.compile(
    rf"[,;:.!?](?=\s|$)|(?<=[{HAN}])[,;:]|[，；：。！？、—–（）()]| - "
    r"|\b(?:and|but|while|whereas|because|so|then)\s"
    r"|(?=\b(?:without|rather than|instead of)\b)|但是?|并且?(?![发行])(?<!合并)|而且",
    re.ASCII,
)
# Links, addresses, mentions, paths and codes such as R12 are right only when whole.
_LITERAL = re.compile(
    r"""[a-z]{2,9}://[!#-~]*[\w/] | [\w.+-]{0,64}@[\w.-]*\w | [#/]\w[\w./-]*\w
      | \b[a-z][\w-]{0,80}(?:[./_][\w-]+)+ | \b[a-z]+-?\d(?:[\w.-]*\w)?""",
    re.ASCII | re.VERBOSE,
)


@dataclass(frozen=True)
class Clause:
    agents: frozenset[str]
    opener: str
    """The agent that it begins with, if any."""
    exact: frozenset[str]
    """Quantities and literals."""
    prose: str
    """In lower case, without the above and without the cues of its stance."""
    stance: Stance

    @property
    def topics(self) -> frozenset[str]:
        return frozenset(tokenize(self.prose, stemmed=True, separators=_SEPARATORS)) - stems(STOP_WORDS)


def spaced_words(text: str) -> list[str]:
    """The words of the text, without any Chinese."""
    return tokenize(text, split=lambda _: (), separators=_SEPARATORS)


def nfkc_lower(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def clauses(text: str, agents: Collection[str]) -> list[Clause]:
    names = "|".join(map(re.escape, sorted(agents, key=len, reverse=True))) or "(?!)"
    named = re.compile(rf"(?<![\w./@=#-])(?!(?<=\d )[ap]m)(?:{names})(?![\w@]|[./-]\w)", re.ASCII)
    return [_clause(part, named) for piece in _BREAK.split(text) if (part := nfkc_lower(piece).strip())]


def _clause(part: str, named: re.Pattern[str]) -> Clause:
    opener, rest = named.match(part), named.sub(" ", part)
    literals, rest = _LITERAL.findall(rest), _LITERAL.sub(" ", rest)
    quantities, prose = take_quantities(rest)
    return Clause(
        agents=frozenset(named.findall(part)),
        opener=opener[0] if opener else "",
        exact=frozenset(quantities.union(literals)),
        prose=re.sub(r"'(?:s|re|ve|d)\b", " ", without_cues(prose)),
        stance=stance_of(rest),
    )

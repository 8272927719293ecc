"""Detects text that repeats a private rule or proposal, as agents' notes often do."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection, select

from relay.base import compiled
from relay.nlp.folding import folded
from relay.nlp.script import HAN
from relay.nlp.similarity import terms
from relay.nlp.tokens import tokenize
from relay.rules.proposals import Proposals, ProposalSource
from relay.store.tables.rules import proposals, rule_versions, rules

_MIN_OVERLAP_RATIO = 0.75
_SENTENCE_END = r"[。！？；\n]|[.!?;](?!\S)"
_CLAUSE_END = rf"{_SENTENCE_END}|[，：]|[,:](?![0-9])|\s[–—-]\s"
_SECRET = r"(?i)\b(?:tell|mention|share|say|reveal|disclose|know)\b.{0,40}?\b(?:that|about|my|our)\s+(.+)"
# A clause of nothing but time, emphasis or secrecy says nothing of the matter.
_ASIDE = (
    r"(?:[每这這下上本]?(?:周|週|星期)[一二三四五六日天末]?|[每今明]天|[上中下]午|[早晚]上|非常|特[别別]|很|重要|切[记記]|[记記]住"
    r"|一定|千[万萬]|不要|[别別]|[请請]|保密|外[传傳]|[说說]出去|告[诉訴](?:[别別]|任何|其他)人|\s)*"
)
# A Chinese character counts as a word.
_MIN_QUOTE_WORDS = 3
_MAX_QUOTE_WORDS = 6
_others = rules.alias()
_SHARED = select(_others.c.text).where(_others.c.active, ~_others.c.private)
# Every wording that a rule has had, forgotten or not: the notes still hold them. Unless it is shared now.
_RULES = (
    select(rule_versions.c.text, rules.c.active)
    .join(rules, rules.c.number == rule_versions.c.number)
    .where(rules.c.private)
    .where(rules.c.active | rule_versions.c.text.not_in(_SHARED))
    .distinct()
)
# Far cheaper to ask than which proposals are waiting.
_ANY_UNANSWERED = select(proposals.c.number).where(proposals.c.private, proposals.c.answer.is_(None)).limit(1)


@dataclass(frozen=True)
class _Wording:
    """What a private text is recognised by."""

    subject: frozenset[str]
    """All its terms."""
    parts: tuple[frozenset[str], ...]
    """The terms of the whole, and of each sentence and clause that has enough of them to be known by."""
    quotations: frozenset[str] = frozenset()
    """Runs of its words, each between spaces."""

    def is_in(self, subject: frozenset[str], words: str) -> bool:
        return not self.subject.isdisjoint(subject) and (
            any(len(part & subject) >= _MIN_OVERLAP_RATIO * len(part) for part in self.parts)
            or any(quotation in words for quotation in self.quotations)
        )


class PrivateTexts:
    """The private rules, past and present. Given `now`, the private proposals that are waiting too."""

    def __init__(self, db: Connection, now: datetime | None = None) -> None:
        self._rules = sorted((text, active) for text, active in db.execute(_RULES))
        # One word is no secret once it is taken back: it was a slip, or a trial of the command.
        self._wordings = {_wording(text, min_terms=1 if active else 2) for text, active in self._rules}
        for proposal in Proposals(db, now).waiting() if now and db.execute(_ANY_UNANSWERED).first() else ():
            if proposal.private and proposal.source is ProposalSource.HEARD:
                self._wordings.add(_wording(proposal.text, min_terms=2))
            elif proposal.private and len(subject := _subject(proposal.text)) > 1:
                # An agent's own words, whose phrases recur all through its notes.
                self._wordings.add(_Wording(subject, (subject,)))

    @property
    def digest(self) -> str:
        """Changes when the private rules do."""
        return hashlib.sha256(repr(self._rules).encode()).hexdigest()[:10]

    def are_repeated_in(self, *texts: str) -> bool:
        """Pass each text whole, before any shortening."""
        for text in filter(None, texts) if self._wordings else ():
            subject, words = _subject(text), _spaced(_words(text))
            if any(wording.is_in(subject, words) for wording in self._wordings):
                return True
        return False


@lru_cache(maxsize=4096)
def _wording(text: str, *, min_terms: int) -> _Wording:
    sentences, clauses = compiled(_SENTENCE_END).split(text), compiled(_CLAUSE_END).split(text)
    clauses = [one for one in clauses if not compiled(_ASIDE).fullmatch(one)]
    secrets = [found[1] for one in sentences if (found := compiled(_SECRET).search(one))]
    subject = _subject(text)
    sized = [(one, min_terms) for one in (text, *secrets)]
    sized += [*((one, 2) for one in sentences), *((one, 3) for one in clauses)]
    parts = {part for words, minimum in sized if len(part := _subject(words)) >= minimum}
    # The first clause of a Chinese sentence is often its whole point, as in 我要离婚了，别说.
    short = [*sentences, *(one for one in clauses if len(compiled(f"[{HAN}]").findall(one)) > _MIN_QUOTE_WORDS)]
    quotations = {_spaced(words) for one in short if len(words := _words(one)) >= _MIN_QUOTE_WORDS and _subject(one)}
    words = _words(text)
    for at in range(len(words)):
        run = words[at : at + _MAX_QUOTE_WORDS]
        if len(run) == _MAX_QUOTE_WORDS and len(_subject(_joined(run))) >= _MIN_QUOTE_WORDS:
            quotations.add(_spaced(run))
    return _Wording(subject, tuple(parts), frozenset(quotations))


def _subject(text: str) -> frozenset[str]:
    """The text's terms, plus its numbers, which are often the secret itself, less lone and doubled characters."""
    figures = compiled(r"[0-9]{3,}").findall(compiled(r"(?<=[0-9]),(?=[0-9]{3})").sub("", text))
    return frozenset(term for term in (*terms(text), *figures) if not compiled(r".|([a-z])\1").fullmatch(term))


def _words(text: str) -> list[str]:
    return tokenize(folded(text), split=list)


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def _joined(words: Iterable[str]) -> str:
    return compiled(f"(?<=[{HAN}]) (?=[{HAN}])").sub("", " ".join(words))

"""What can be told from words alone: repeats, finished follow-ups, echoes of rules, and orders for the whole team."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from relay.base.patterns import any_of
from relay.nlp.corrections.classifier import Verdict, classify
from relay.nlp.folding import HAN, folded
from relay.nlp.similarity import similarity, terms
from relay.rules.rule import fingerprint

_MOSTLY = 0.75
_ECHO = 0.7
_TELLING_LENGTH = 8

_TOKEN = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W{HAN}]+)")
_FILLER = frozenset(["a", "an", "the", "we", "i", "to", "that", "is", "are", "will", "decided", "decision", "lesson"])
_DENIAL = re.compile(r"\b(?:not?|never|dont|wont|cant|stop|without)\b|[不别勿禁没未]")
_AGE = re.compile(r"[(（][^()（）]*(?:day|carried|天)[^()（）]*[)）]", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]+")
_CLAUSE_END = re.compile(r"[:：;；。]|\. | [·—] ")
_PAST = {
    "sent": "send",
    "wrote": "write",
    "ran": "run",
    "built": "build",
    "paid": "pay",
    "bought": "buy",
    "met": "meet",
}
_IRREGULAR = re.compile(rf"\b(?:{'|'.join(_PAST)})\b")
_TEAM = re.compile(
    any_of(r"""
        \b(?:all|every|each|no)_(?:(?:of_)?(?:the|our)_)?agents?\b \b(?:whole|entire)_team\b \bteam.wide\b
        \bevery(?:one|body)\b \ball_of_us\b
        (?:所有|全部|每个|各个?|任何)的?\x20?(?:agent|智能体|助手|成员) 所有人 全员 全体 大家 (?:全|整个)团队
    """)
)
_OUR_TEAM = re.compile(r"\b(?:the|our) team\b(?! (?:at|from|of|lead)\b)|(?:^|\W|以后|今后|起|开始|我们|咱们)团队")
_STANDING_ORDER = re.compile(
    any_of(r"""
        \b(?:must|should|shall|always|never|from_now_on|going_forward|henceforth|from_today)\b
        必须 应该 一律 不得 禁止 不要 以后 今后 从现在 从今 即日起
    """)
)
_BINDING = re.compile(r"\b(?:will|may)\b|统一|都")


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    """Unlike `terms`, these tell dollars from euros."""
    return frozenset(pair or word for pair, word in _TOKEN.findall(folded(_AGE.sub("", text)))) - _FILLER


def repeats(new: str, old: str) -> bool:
    """Whether it says nothing that the old one does not. One changed word may be a changed decision."""
    is_within = _words(new) <= _words(old) and len(_words(new)) >= len(_words(old)) / 2
    return is_within and _DENIAL.findall(folded(new)) == _DENIAL.findall(folded(old))


def revives(new: str, struck: str) -> bool:
    """Looser than a repeat, since what the owner struck must not return under a heading or with a word changed."""
    shared = len(_words(new) & _words(struck))
    return shared > 1 and shared >= _MOSTLY * len(_words(struck))


def finishes(done: str, follow_up: str) -> bool:
    """The follow-up's own words count, without the heading that it stood under."""
    wanted = _AGE.sub("", follow_up)
    task, deed = _subject(re.split(r": |：", wanted, maxsplit=1)[-1]), _subject(done)
    task = task if len(task) > 2 else _subject(wanted)
    if not set(_NUMBER.findall(wanted)) <= set(_NUMBER.findall(done)) and _NUMBER.search(done):
        return False
    return fingerprint(done) == fingerprint(wanted) or (len(task) > 1 and len(task & deed) >= _MOSTLY * len(task))


@lru_cache(maxsize=4096)
def _subject(text: str) -> frozenset[str]:
    return terms(_IRREGULAR.sub(lambda found: _PAST[found[0]], folded(text)))


def binds_the_team(text: str, *, is_task: bool) -> bool:
    """Tasks, and lines about "the team", often name everyone and order nothing, so they need plainer words."""
    words = folded(text)
    names_everyone = bool(_TEAM.search(words))
    if _STANDING_ORDER.search(words):
        return names_everyone or bool(_OUR_TEAM.search(words))
    if is_task or not names_everyone:
        return False
    return bool(_BINDING.search(words)) or classify(text, addressed=True) is not Verdict.CHAT


class RuleEchoes:
    """Agents write down the rules that they are given. An entry would outlive the rule, or bring it back."""

    def __init__(self, wordings: Iterable[str]) -> None:
        self._marks = set[str]()
        self._by_term: dict[str, list[frozenset[str]]] = defaultdict(list)
        for text in wordings:
            self._marks.add(fingerprint(text))
            subject = terms(text)
            for term in subject:
                self._by_term[term].append(subject)

    def heard_in(self, text: str, *, loosely: bool) -> bool:
        whole, parts = fingerprint(text), {text, *_CLAUSE_END.split(text)}
        if any(mark == whole or (len(mark) >= _TELLING_LENGTH and mark in whole) for mark in self._marks):
            return True
        return any(fingerprint(part) in self._marks or (loosely and self._is_alike(_subject(part))) for part in parts)

    def _is_alike(self, subject: frozenset[str]) -> bool:
        others = (other for term in subject for other in self._by_term.get(term, ()))
        return len(subject) > 1 and any(similarity(subject, other) >= _ECHO for other in others)

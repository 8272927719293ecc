"""Text matching without a model: repeats, finished follow-ups, and orders for the whole team."""

import re
from functools import lru_cache

from relay.base import any_of
from relay.nlp.corrections.classifier import Verdict, classify
from relay.nlp.folding import folded
from relay.nlp.similarity import terms
from relay.nlp.tokens import tokenize
from relay.rules.rule import fingerprint

_MIN_OVERLAP_RATIO = 0.75

_FILLER = frozenset(["a", "an", "the", "we", "i", "to", "that", "is", "are", "will", "decided", "decision", "lesson"])
_NEGATION = re.compile(r"\b(?:not?|never|dont|wont|cant|stop|without)\b|[不别勿禁没未]")
_AGE = re.compile(r"[(（][^()（）]*(?:day|carried|天)[^()（）]*[)）]", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]+")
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

_cached_terms = lru_cache(maxsize=4096)(terms)


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    """A text's words. Unlike `terms`, these tell dollars from euros."""
    return frozenset(tokenize(folded(_AGE.sub("", text)), separators="")) - _FILLER


def repeats(new: str, old: str) -> bool:
    """Whether `new` says nothing that `old` does not. One changed word may be a changed decision."""
    is_within = _words(new) <= _words(old) and len(_words(new)) >= len(_words(old)) / 2
    return is_within and _NEGATION.findall(folded(new)) == _NEGATION.findall(folded(old))


def repeats_struck(new: str, struck: str) -> bool:
    """Looser than `repeats`, since what the owner struck must not return under a heading or with a word changed."""
    shared = len(_words(new) & _words(struck))
    return shared > 1 and shared >= _MIN_OVERLAP_RATIO * len(_words(struck))


def finishes(done: str, follow_up: str) -> bool:
    """Whether `done` reports the follow-up as finished. The heading that the follow-up stood under is ignored."""
    wanted = _AGE.sub("", follow_up)
    task, work = _cached_terms(re.split(r": |：", wanted, maxsplit=1)[-1]), _cached_terms(done)
    task = task if len(task) > 2 else _cached_terms(wanted)
    if not set(_NUMBER.findall(wanted)) <= set(_NUMBER.findall(done)) and _NUMBER.search(done):
        return False
    overlaps = len(task) > 1 and len(task & work) >= _MIN_OVERLAP_RATIO * len(task)
    return overlaps or fingerprint(done) == fingerprint(wanted)


def is_team_order(text: str, *, is_task: bool) -> bool:
    """Whether it is an order for all. Tasks and lines about "the team" often are not, so they need plainer words."""
    words = folded(text)
    names_everyone = bool(_TEAM.search(words))
    if _STANDING_ORDER.search(words):
        return names_everyone or bool(_OUR_TEAM.search(words))
    if is_task or not names_everyone:
        return False
    return bool(_BINDING.search(words)) or classify(text, addressed=True) is not Verdict.CHAT

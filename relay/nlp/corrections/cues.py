"""The features of a clause that the classifier scores, in either language."""

from collections.abc import Mapping
from enum import Enum, auto

from relay.base import compiled


class Cue(Enum):
    # Mood
    BAN = auto()  # don't, 别
    MANNER = auto()  # an order about how, not what: use…, keep…, 用…
    NORM = auto()  # must, 必须
    DETAIL = auto()  # an order about one part of the work: include…, 加…
    ORDER = auto()
    TIMELESS = auto()  # none of those, but no sign of describing either: feedback starts with praise, 鸡蛋论斤卖
    # Scope
    FUTURE = auto()  # from now on, 以后
    STANDING = auto()  # says of its neighbours that they are a rule: no exceptions, 长期有效
    HABIT = auto()  # always, anymore, 一律
    OCCASION = auto()  # before publishing, 发文前
    GENERIC = auto()  # a kind of thing: bare plurals, 所有
    DEFINITE = auto()  # perhaps one thing: the report, it
    POINTING = auto()  # one thing: this link, 这篇
    ONCE = auto()  # today, 先别
    ERRAND = auto()  # a job with an end: look up, 帮我查
    # Correcting
    COMPLAINT = auto()  # I told you, 说过多少次
    CONTRAST = auto()  # X, not Y
    # Subject matter
    WORK = auto()
    # Not a correction
    EMPTY = auto()  # only leads up to the next clause: from now on, 还有
    ASIDE = auto()  # of this clause: an idiom, a forecast, the speaker's or a third person's doings
    QUESTION = auto()
    RHETORICAL = auto()  # …unless it only looks like a question
    QUOTING = auto()  # of the rest of the sentence: someone else's words, or a resolution
    MUSING = auto()  # of the whole sentence: it asks for an opinion, or jokes


def cues_in(text: str, patterns: Mapping[Cue, str]) -> set[Cue]:
    return {cue for cue, pattern in patterns.items() if compiled(pattern).search(text)}

"""Decides whether a message is a standing correction, by weighing the cues of its clauses."""

from collections.abc import Iterator
from enum import Enum, auto

from relay.base import any_of, compiled
from relay.nlp.clauses import QUOTED, sentences
from relay.nlp.corrections import chinese, english
from relay.nlp.corrections.cues import Cue
from relay.nlp.folding import folded
from relay.nlp.script import HAN, has_chinese
from relay.nlp.similarity import terms


class Classification(Enum):
    CORRECTION = auto()
    UNCLEAR = auto()
    CHAT = auto()


# A clause counts its strongest mood and its strongest sign of permanence, then every other cue. A ban, a manner or
# a norm is enough alone: it stands unless something marks it as one-off.
_MOOD = {Cue.BAN: 5, Cue.MANNER: 5, Cue.NORM: 5, Cue.DETAIL: 3, Cue.ORDER: 2, Cue.TIMELESS: 1}
_PERMANENCE = {
    Cue.FUTURE: 6,
    Cue.STANDING: 6,
    Cue.COMPLAINT: 5,
    Cue.HABIT: 5,
    Cue.OCCASION: 5,
    Cue.CONTRAST: 3,
}
_CIRCUMSTANCE = {
    Cue.GENERIC: 2,
    Cue.WORK: 1,
    Cue.DEFINITE: -1,
    Cue.ERRAND: -2,
    Cue.POINTING: -4,
    Cue.ONCE: -6,
}
_MIN_SCORE_OVERHEARD = 5
_MIN_SCORE_ADDRESSED = 4

_ONE_OFF = {Cue.ONCE, Cue.ERRAND, Cue.POINTING, Cue.DEFINITE}
_NOT_AN_ORDER = {Cue.ASIDE, Cue.QUESTION}
# These colour the whole message, even from a clause that is no order itself.
_BACKGROUND = {Cue.WORK, Cue.ONCE, Cue.STANDING, Cue.COMPLAINT}
_FRAMING = {Cue.FUTURE, Cue.OCCASION, Cue.CONTRAST}
_ENGLISH_PHRASE = "[a-z] [a-z]|^(?:always|never|dont|please)"
_VAGUE = (
    r"\b"
    + any_of("""
        (?:this|that|these|those|such|the_same)(?:_(?:kind|sort|type)_of)?_(?:word|phrase|format|tone|style|one|name)s?
        mistakes? errors? happen(?:ing|s)? repeat(?:ing)? careful better wrong right way stuff things? like time
        attention say(?:ing)? writ(?:e|ing) send(?:ing)? pull
    """)
    + r"\b|"
    + any_of("""
        [这那](?:个|种|类|些|样的)(?:词|字|格式|语气|写法|说法|问题|情况|东西|事情?|话) 同样的? 类似的? 低级
        错误|错(?!别) 发生 出现 小心 仔细 [犯搞弄干做写发说改] 下不为例 长点?记性 [照按]
    """)
)


def classify(text: str, *, addressed: bool) -> Classification:
    """A message `addressed` to our bot, whose only job is rules, needs less evidence than overheard talk."""
    score = _score(text)
    threshold = _MIN_SCORE_ADDRESSED if addressed else _MIN_SCORE_OVERHEARD
    if score >= threshold:
        return Classification.CORRECTION
    return Classification.UNCLEAR if score == threshold - 1 else Classification.CHAT


def depends_on_context(text: str) -> bool:
    """Whether a correction names nothing of its own, as in "don't do that again"."""
    quotes = any(QUOTED in clause for sentence in sentences(text) for clause in sentence)
    return not quotes and not terms(compiled(_VAGUE).sub(" ", folded(text)))


def _score(text: str) -> int:
    message = sentences(text)
    if not message or english.addresses_a_person(message[0]) or chinese.addresses_a_person(message[0]):
        return 0
    clauses = _with_lead_ins([cues for sentence in message for cues in _sincere_cues(sentence)])
    orders = [cues for cues in clauses if not cues & _NOT_AN_ORDER]
    shared = {cue for cues in clauses for cue in cues & _BACKGROUND}
    shared |= {cue for cues in orders for cue in cues & _FRAMING}
    return max((_clause_score(cues, shared) for cues in orders), default=0)


def _with_lead_ins(clauses: list[set[Cue]]) -> list[set[Cue]]:
    """In "from now on, I walk", the first words are as much an aside as the rest."""
    joined: list[set[Cue]] = []
    for cues in clauses:
        if joined and Cue.EMPTY in joined[-1]:
            cues = cues | (joined.pop() - {Cue.EMPTY, Cue.ASIDE})
        joined.append(cues)
    if joined and Cue.EMPTY in joined[-1]:
        trailing = joined.pop()
        joined[-1:] = [cues | (trailing - _NOT_AN_ORDER) for cues in joined[-1:]]
    return joined


def _sincere_cues(sentence: list[str]) -> Iterator[set[Cue]]:
    """The cues of each clause that the speaker says in earnest and is not quoting."""
    clauses = [_cues(clause) for clause in sentence]
    if any(Cue.MUSING in cues for cues in clauses):
        return
    for cues in clauses:
        if Cue.QUOTING in cues:
            return
        yield cues


def _cues(clause: str) -> set[Cue]:
    words = clause.rstrip("? ")
    if not has_chinese(clause):
        cues = english.cues(clause)
    elif compiled(_ENGLISH_PHRASE).search(clause):
        # The English words are only part of the clause, so what they lack proves nothing.
        english_part = english.cues(compiled(f"[{HAN}]").sub(" ", words).strip()) - {Cue.EMPTY, Cue.TIMELESS}
        cues = chinese.cues(words) | english_part
    else:
        cues = chinese.cues(words)
    if words != clause:
        cues.add(Cue.QUESTION)
    return cues - {Cue.QUESTION} if Cue.RHETORICAL in cues else cues


def _clause_score(own: set[Cue], shared: set[Cue]) -> int:
    cues = own | shared
    mood = max((_MOOD[cue] for cue in own if cue in _MOOD), default=0)
    if not mood or (mood == _MOOD[Cue.TIMELESS] and Cue.HABIT in own):
        # "It always rains" describes; only an order makes a habit binding.
        cues -= {Cue.HABIT, Cue.OCCASION}
    if Cue.OCCASION in cues:
        # In "when you change a config, note it", "it" is any config.
        cues -= {Cue.DEFINITE, Cue.ERRAND}
    elif Cue.POINTING in own:
        cues -= {Cue.GENERIC}
    if cues & {Cue.FUTURE, Cue.STANDING} or (cues & {Cue.HABIT, Cue.COMPLAINT} and Cue.ONCE not in own):
        cues -= _ONE_OFF
    permanence = max((_PERMANENCE[cue] for cue in cues if cue in _PERMANENCE), default=0)
    return mood + permanence + sum(_CIRCUMSTANCE.get(cue, 0) for cue in cues)

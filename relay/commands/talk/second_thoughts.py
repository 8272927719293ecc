"""Takes back or replaces what the sender has just said: "scrap that", "make it yuan after all"."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

from relay.base import any_of, compiled
from relay.commands.command import Answer, Command, Request
from relay.commands.last_action import last_action
from relay.commands.proposals import ignore_proposals
from relay.commands.talk.clarity import is_clear, points_elsewhere
from relay.commands.undo import offer_undo
from relay.nlp.folding import folded
from relay.nlp.script import simplified
from relay.nlp.similarity import SIMILAR, rival_values, similarity, terms
from relay.rules.history import Change
from relay.rules.proposals import Proposals
from relay.rules.rule import Rule

RECENT = timedelta(hours=1)

_THAT = r"(?:that|this|it|(?:that|the|my)_(?:last|previous)|what_i_(?:just_)?said)(?:_(?:one|rule|change|message))?"
_THAT_ZH = r"把?(?:我?刚[才刚]?(?:说|发|记)?的?(?:[那这]一?[条个句])?|上一[条个句步]|[那这]一?[条句])(?:规则)?"
_RETRACTION = any_of(rf"""
    (?:scrap|scratch|undo|cancel|revert|delete|remove|disregard|strike|take_back)_{_THAT} (?:i_)?take_{_THAT}_back
    forget_(?:what_i_(?:just_)?said|(?:that|the_last)_(?:one|rule)) {_THAT}_(?:doesnt_count|was_a_mistake)
    {_THAT_ZH}(?:不算数?|作废|不要|[撤收]回|撤销|取消|删[掉除]?|去掉|别记|说错)
    (?:[撤收]回|撤销|取消|删[掉除]){_THAT_ZH} 当我没说过? 撤回
""")
_FILLER = r"(?:\W|\b(?:no|oh|oops|wait|sorry|actually|please|ok|never mind)\b|算了|不对|等等|[哦啊吧了请])*"
_OPENING = (
    r"(?i)(?:\W|(?:no|oh|wait|sorry|actually|on second thoughts?|scra(?:p|tch) that|I changed my mind)(?=[,:.!—])"
    r"|actually\b|算了|不[对對]|等等|[还還]是)*"
)
_CLOSING = r"(?i)(?:[\s,]*\b(?:after all|instead)|吧|好了)?[\s.。!！]*$"
_SURE = r"\bafter all\W*$|\binstead\W*$|second thought|changed my mind|scra(?:p|tch) that|(?:^|\W|算了)还是"
_NEW_VALUE = r"(?i)(?:make (?:it|that)|change (?:it|that) to|switch to|go with|[改换換][成为為回用])\s*(.+)"
_NUMBER_OR_WEEKDAY = (
    r"(?i)(?P<weekday>\b(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:周|星期)[一二三四五六日天])"
    r"|(?P<number>[0-9]+(?:\s*(?:[-–~.:到]|to)\s*[0-9]+)?)"
)
_NEGATION = r"\b(?:dont|never|no|not|stop|avoid)\b|[别不勿禁]"


@dataclass(frozen=True)
class Revision:
    old: Rule
    text: str
    """Empty if the words do not say what the rule would become."""
    is_sure: bool = False


def last_change(request: Request) -> Change | None:
    """The sender's own last change, if it is recent."""
    change = request.book.history.last_for(request.origin)
    is_own = change and change.origin.sender == request.origin.sender
    return change if change and is_own and abs(request.origin.said_at - change.origin.said_at) <= RECENT else None


def is_retraction(words: str) -> bool:
    return bool(compiled(f"{_FILLER}{_RETRACTION}{_FILLER}").fullmatch(folded(words)))


def retract(request: Request, undo: Command, *, still_reading: bool) -> Answer:
    """Takes back the latest proposal, action or change, or else offers to.

    `still_reading` means that an earlier message waits for the model, and may be the one that is meant.
    """
    now, store, change = request.context.now(), Proposals(request.db, request.context.now()), last_change(request)
    cited, action = _cited(request), last_action(request)
    since = max(now - RECENT, action.at) if action else now - RECENT
    if not cited and (latest := store.latest_from(str(request.message.chat), since)):
        if (change or action) and all(proposal.details.unasked for proposal in latest):
            return offer_undo(request)  # Either may be meant.
        return ignore_proposals(request, latest)
    if action:
        is_own_and_recent = action.sender == request.origin.sender and abs(now - action.at) <= RECENT
        numbers = _rule_numbers_in(action.reverse) if is_own_and_recent else set()
    else:
        numbers = {rule.number for rule in (change.rules if change else ())}
    if numbers and not still_reading and (not cited or cited & numbers):
        return undo.run(replace(request, argument=""))
    return offer_undo(request)


def revision_in(request: Request) -> Revision | None:
    """The rule that the words change their mind about, among those quoted or just given."""
    words = request.argument.strip()
    rest = compiled(_CLOSING).sub("", compiled(_OPENING).sub("", words, count=1), count=1)
    value = compiled(_NEW_VALUE).fullmatch(rest)
    is_marked = bool(value or compiled(_SURE).search(folded(words)))
    if not rest or re.search("[?？吗嗎]", words) or not (is_marked or not words.startswith(rest)):
        return None
    change, cited = last_change(request), _cited(request)
    numbers = cited or {rule.number for rule in (change.rules if change else ())}
    rules = [rule for rule in map(request.book.get, numbers) if rule and rule.active and request.audience.may_see(rule)]
    rules = [rule for rule in rules if not request.scope or rule.scope == request.scope]
    swaps = {rule: _with_value_of(rest, rule.text) for rule in rules}
    related = [rule for rule in rules if swaps[rule] or terms(rule.text) & terms(rest)]
    if len(related) != 1:
        # "use pnpm instead" shares no word with what it replaces.
        is_the_only_one = is_marked and len(rules) == 1
        return Revision(rules[0], rest if is_clear(rest) and not value else "") if is_the_only_one else None
    (old,) = related
    is_a_rule = is_clear(rest) and not value
    if is_a_rule and is_marked and terms(old.text) <= terms(rest):
        return Revision(old, rest, is_sure=True)
    if swaps[old]:
        return Revision(old, swaps[old], is_sure=is_a_rule and is_marked)
    if not is_marked:  # "Actually, …" may well add a rule, and its receipt asks about one that is alike.
        return None
    is_sure = (
        is_a_rule and similarity(terms(old.text), terms(rest)) >= SIMILAR and len(terms(rest)) >= len(terms(old.text))
    )
    return Revision(old, "" if value or points_elsewhere(rest) else rest, is_sure)


def successor(revision: Revision) -> Rule:
    """The new rule, for the same agents and as private as the old one."""
    return replace(revision.old, number=0, text=revision.text, count=1)


def _cited(request: Request) -> set[int]:
    """The rules that the quoted message names, as a receipt does."""
    return _rule_numbers_in(request.message.quoted)


def _rule_numbers_in(text: str) -> set[int]:
    return set(map(int, re.findall(r"(?a)\bR([0-9]{1,9})\b", text)[:10]))


def _with_value_of(words: str, rule: str) -> str:
    """The rule with its currency, language, weekday or number changed to the one that is all the words say."""
    new = _values(words)
    if len(new) != 1 or any(compiled(_NEGATION).search(folded(one)) for one in (words, rule)):
        return ""
    (value,) = new
    old = [one for one in _values(rule) if one.lastgroup == value.lastgroup]
    around = compiled(_NEW_VALUE.removesuffix("(.+)")).sub("", f"{words[: value.start()]} {words[value.end() :]}")
    if len(old) != 1 or not all(term in terms(rule) or term in rule for term in terms(around)):
        return ""
    swapped = rule[: old[0].start()] + words[value.start() : value.end()] + rule[old[0].end() :]
    return swapped if swapped != rule else ""


def _values(text: str) -> list[re.Match[str]]:
    return [*rival_values(text), *compiled(_NUMBER_OR_WEEKDAY).finditer(simplified(text))]

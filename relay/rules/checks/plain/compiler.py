"""Turns a rule into checks. A clause compiles only if all its words are accounted for and no other may amend it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from relay.base import compiled
from relay.rules.checks.check import LENGTH_KINDS, Check, Compiled, Kind
from relay.rules.checks.plain import actions, amounts, phrases, remarks, style
from relay.rules.checks.plain.form import FormMatch
from relay.rules.checks.plain.paraphrases import paraphrases
from relay.rules.checks.plain.rule_text import RuleText
from relay.rules.checks.plain.scope import Clause, Scope, read_clause
from relay.rules.checks.plain.vocabulary import LITERAL, NO
from relay.rules.checks.prose import fold

# Patterns see one short clause at a time, and few clauses are compared, so the time stays linear.
_MAX_RULE_CHARS, _MAX_CLAUSE_CHARS, _MAX_CLAUSES = 1000, 240, 40
_FORMS = (*actions.FORMS, *style.FORMS, *phrases.FORMS, *amounts.FORMS)
_ANY_CUE = f"(?!(?<=[a-z])[a-z])(?:{'|'.join(dict.fromkeys(form.cue for form in _FORMS))})"
# These test a reply as a whole, so it matters most what they were said of.
_SHAPES = frozenset({*LENGTH_KINDS, Kind.LANGUAGE, *(kind for kind in Kind if kind.startswith("required"))})
# Not where the emoji may be what is meant, as in "don't use the emoji 🙄" and "no emoji, just 🙂".
_DECORATION = r"(?i)(?<!the emoji)(?<!just)(?<!表情)(?<![ ,，😀-🙏]) ?[😀-🙏]{1,3}$"


@dataclass
class _Part:
    """A clause, and what it was found to demand."""

    clause: Clause
    written: str
    sentence: int
    index: int
    """Its position in its sentence."""
    scope: Scope
    checks: list[Check] = field(default_factory=list)
    is_whole: bool = True
    """Its checks test all that it demands."""


def compile_plainly(text: str) -> Compiled:
    result = _compile(text)
    if result.checks or text.isascii() or not (emoji := compiled(_DECORATION).search(text, max(0, len(text) - 4))):
        return result
    bare = _compile(text[: emoji.start()])
    return result if any(check.kind is Kind.REQUIRED_ENDING for check in bare.checks) else bare


def _compile(text: str) -> Compiled:
    if len(text) > _MAX_RULE_CHARS or compiled(LITERAL).search(text):
        return Compiled()
    rule = RuleText(text)
    if not compiled(_ANY_CUE).search(rule.folded):
        return Compiled()
    sentences = rule.sentences()
    if sum(map(len, sentences)) > _MAX_CLAUSES:
        return Compiled()
    parts = _parts(sentences, rule)
    found = [check for part in parts for check in part.checks]
    if not found:
        return Compiled()
    unread = [part for part in parts if not part.checks and not remarks.repeats_a_check(fold(part.clause.words), found)]
    scoped = []
    for part in parts:
        for check in part.checks:
            is_amended = any(_amends(other, part, check, rule) for other in unread)
            scoped.append(None if is_amended else _with_scope(check, part.scope, rule))
    checks = [check for check in scoped if check]
    kept = [check for check in checks if not any(_is_overridden_by(check, other) for other in checks)]
    is_complete = not unread and len(kept) == len(scoped) and all(part.is_whole for part in parts)
    return Compiled(tuple(dict.fromkeys(kept)), is_complete)


def _parts(sentences: Sequence[Sequence[str]], rule: RuleText) -> list[_Part]:
    """The clauses with their checks. A qualifier that may cover a clause does: too narrow a check is harmless."""
    parts, earlier = list[_Part](), Scope()
    for number, sentence in enumerate(sentences):
        own, leading = list[_Part](), Scope()
        for index, written in enumerate(sentence):
            # In "don't use emoji or say sorry", the "don't" is shared.
            if own and written.lower().startswith("or ") and compiled(NO).match(fold(own[-1].clause.words)):
                written = f"never {written[3:]}"
            clause = read_clause(written) if len(written) <= _MAX_CLAUSE_CHARS else Clause(written)
            is_last = index == len(sentence) - 1
            if not clause.words:
                leading &= clause.scope
                for part in (own or parts * is_last) if clause.scope else ():
                    part.scope &= clause.scope
                    part.is_whole &= is_last and bool(own)
            elif (checks := _checks(clause, rule)) or not remarks.asks_nothing(fold(clause.words), fold(written)):
                part = _Part(clause, written, number, index, leading & clause.scope)
                part.checks, part.is_whole = [*filter(None, checks)], None not in checks
                _share_scope(part, own, earlier)
                own.append(part)
        parts += own
        earlier = leading or next((part.scope for part in own if part.clause.opens_with_scope), earlier)
    return parts


def _share_scope(part: _Part, before: Sequence[_Part], earlier: Scope) -> None:
    """Lends a clause's qualifier to those of its sentence that have none."""
    if not part.scope and before and before[-1].scope:
        part.scope = before[-1].scope
        part.is_whole &= any(one.clause.opens_with_scope for one in before)
    elif not part.scope and earlier:
        part.scope, part.is_whole = earlier, False
    elif part.scope and not part.clause.opens_with_scope:
        for other in before:
            if not other.scope and not other.clause.names_the_reply:
                other.scope, other.is_whole = part.scope, False


def _checks(clause: Clause, rule: RuleText) -> Sequence[Check | None]:
    for words in paraphrases(clause.words) if len(clause.words) <= _MAX_CLAUSE_CHARS else ():
        if checks := _direct_checks(clause if words is clause.words else replace(clause, words=words), rule):
            return checks
    return ()


def _direct_checks(clause: Clause, rule: RuleText) -> Sequence[Check | None]:
    words = fold(clause.words)
    for form in _FORMS:
        for pattern in form.wordings if compiled(form.cue).search(words) else ():
            if found := compiled(pattern).fullmatch(words):
                try:
                    if checks := form.checks(FormMatch(found, clause, rule)):
                        return checks
                except ValueError:  # `Check` knows best which values it can hold.
                    continue
    return ()


def _amends(unread: _Part, part: _Part, check: Check, rule: RuleText) -> bool:
    """Whether a clause that was not understood may change what a check's clause means."""
    words, is_same_sentence = fold(rule.content(unread.clause.words)), unread.sentence == part.sentence
    is_before = (unread.sentence, unread.index) < (part.sentence, part.index)
    if not unread.clause.scope and remarks.is_aside(fold(rule.content(unread.written)), is_before=is_before):
        return False
    # What is said of the reply by name does not depend on what went before.
    stands_alone = is_before and part.clause.names_the_reply
    if remarks.is_about(words, check) and not (stands_alone and check.kind in LENGTH_KINDS):
        return True
    if stands_alone and remarks.is_demand(words.removeprefix("only ").removeprefix("只")):
        return False
    if remarks.has_exception(words) and (is_same_sentence or not remarks.is_demand(words)):
        return True
    if not remarks.is_demand(words):
        return is_same_sentence or not stands_alone
    if check.is_for_tools or check.kind in (Kind.BANNED_ADDRESS, Kind.QUIET_HOURS):
        return is_same_sentence and remarks.has_condition(words)
    if is_before:
        return remarks.names_a_context(words)
    is_another_case = remarks.names_a_context(words) or unread.scope != part.scope
    if is_same_sentence:
        return is_another_case and not part.clause.names_the_reply
    return is_another_case and check.kind in (*LENGTH_KINDS, Kind.LANGUAGE)


def _with_scope(check: Check, scope: Scope, rule: RuleText) -> Check | None:
    condition = scope.condition
    if check.kind in _SHAPES:
        if remarks.names_a_part(fold(condition)):
            return None
        if not condition and compiled("(?i)tweet|post|推文|帖子").search(scope.subject):
            condition = scope.subject
    try:
        return replace(check, places=scope.places, condition=rule.written(condition))
    except ValueError:
        return None


def _is_overridden_by(check: Check, other: Check) -> bool:
    """Whether the other is an exception to it, as in "Reply in English. In groups, reply in Chinese"."""
    if (check.places or check.condition) and (check.places, check.condition) != (other.places, other.condition):
        return False
    if check.kind is other.kind is Kind.LANGUAGE:
        return check.values != other.values
    if check.kind is other.kind:
        return check.values == other.values and (check.limit, check.ask_first) != (other.limit, other.ask_first)
    is_opposite = check.kind.startswith("required") != other.kind.startswith("required")
    return is_opposite and not set(check.values).isdisjoint(other.values)

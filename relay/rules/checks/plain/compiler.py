"""Turns a rule's text into checks. A clause compiles only if all its words are accounted for, and none nearby amend it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from relay.base import compiled
from relay.rules.checks.check import LENGTH_KINDS, Check, Compiled, Kind
from relay.rules.checks.plain import actions, amounts, phrases, remarks, style
from relay.rules.checks.plain.cutting import Wording
from relay.rules.checks.plain.form import Match
from relay.rules.checks.plain.scope import Clause, Scope, read_clause
from relay.rules.checks.plain.vocabulary import LITERAL, NO
from relay.rules.checks.prose import fold

# Patterns only ever see this much, which keeps the time bounded.
_MAX_RULE_CHARS, _MAX_CLAUSE_CHARS = 1000, 240
_FORMS = (*actions.FORMS, *style.FORMS, *phrases.FORMS, *amounts.FORMS)
_ANY_CUE = "|".join(dict.fromkeys(form.cue for form in _FORMS))
# These test a reply as a whole, so it matters most what they were said of.
_SHAPES = frozenset({*LENGTH_KINDS, Kind.LANGUAGE, *(kind for kind in Kind if kind.startswith("required"))})


@dataclass
class _Part:
    """A clause, and what it was found to demand."""

    clause: Clause
    sentence: int
    scope: Scope
    checks: list[Check] = field(default_factory=list)
    is_whole: bool = True
    """Its checks test all that it demands."""


def compile_plainly(text: str) -> Compiled:
    if len(text) > _MAX_RULE_CHARS or compiled(LITERAL).search(text):
        return Compiled()
    wording = Wording(text)
    if not compiled(_ANY_CUE).search(wording.folded):
        return Compiled()
    parts = _parts(wording)
    found = [check for part in parts for check in part.checks]
    if not found:
        return Compiled()
    unread = [part for part in parts if not part.checks and not remarks.is_echo(fold(part.clause.words), found)]
    placed = [
        None
        if any(_amends(other, part, check, parts, wording) for other in unread)
        else _placed(check, part.scope, wording)
        for part in parts
        for check in part.checks
    ]
    checks = [check for check in placed if check]
    kept = [check for check in checks if not any(_gives_way(check, other) for other in checks)]
    is_complete = not unread and len(kept) == len(placed) and all(part.is_whole for part in parts)
    return Compiled(tuple(dict.fromkeys(kept)), is_complete)


def _parts(wording: Wording) -> list[_Part]:
    """Where a qualifier's reach is in doubt, it reaches: a check that is too narrow fires on nothing wrong."""
    parts, earlier = list[_Part](), Scope()
    for number, sentence in enumerate(wording.sentences()):
        own, leading, is_negative = list[_Part](), Scope(), False
        for written in sentence:
            is_shared = is_negative and written.lower().startswith("or ")
            clause = (
                read_clause(f"never {written[3:]}" if is_shared else written)
                if len(written) <= _MAX_CLAUSE_CHARS
                else Clause(written)
            )
            words = fold(clause.words)
            is_negative = bool(compiled(NO).match(words))
            if not words:
                leading = leading & clause.scope if not own else clause.scope or leading
                if written is sentence[-1]:
                    for part in own or parts:
                        part.scope &= clause.scope
            elif (checks := _checks(clause, wording)) or not remarks.is_idle(words):
                part = _Part(clause, number, leading & clause.scope, [one for one in checks if one], None not in checks)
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


def _checks(clause: Clause, wording: Wording) -> Sequence[Check | None]:
    words = fold(clause.words)
    for form in _FORMS if len(words) <= _MAX_CLAUSE_CHARS else ():
        for pattern in form.wordings if compiled(form.cue).search(words) else ():
            if found := compiled(pattern).fullmatch(words):
                try:
                    if checks := form.checks(Match(found, clause, wording)):
                        return checks
                except ValueError:  # `Check` knows best which values it can hold.
                    continue
    return ()


def _amends(unread: _Part, part: _Part, check: Check, parts: Sequence[_Part], wording: Wording) -> bool:
    """Whether a clause that was not understood may change what a check's clause means."""
    words, is_same_sentence = fold(wording.content(unread.clause.words)), unread.sentence == part.sentence
    is_before = next(one for one in parts if one is unread or one is part) is unread
    if remarks.is_about(words, check) and not (
        is_before and check.kind in LENGTH_KINDS and part.clause.names_the_reply
    ):
        return True
    if remarks.has_exception(words) and (is_same_sentence or not remarks.is_demand(words)):
        return True
    if not remarks.is_demand(words):
        return is_same_sentence or not (is_before and part.clause.names_the_reply)
    if check.is_for_tools or check.kind in (Kind.BANNED_ADDRESS, Kind.QUIET_HOURS):
        return is_same_sentence and remarks.has_condition(words)
    if is_before:
        return not part.clause.names_the_reply and remarks.sets_the_scene(words)
    is_another_case = remarks.sets_the_scene(words) or unread.scope != part.scope
    return is_another_case and (is_same_sentence or check.kind in (*LENGTH_KINDS, Kind.LANGUAGE))


def _placed(check: Check, scope: Scope, wording: Wording) -> Check | None:
    condition = scope.condition
    if check.kind in _SHAPES:
        if remarks.names_a_part(fold(condition)):
            return None
        if not condition and compiled("(?i)tweet|post|推文|帖子").search(scope.subject):
            condition = scope.subject
    try:
        return replace(check, places=scope.places, condition=wording.written(condition))
    except ValueError:
        return None


def _gives_way(check: Check, other: Check) -> bool:
    """Whether the other is an exception to it, as in "Reply in English. In groups, reply in Chinese"."""
    is_no_narrower = not (check.places or check.condition) or (check.places, check.condition) == (
        other.places,
        other.condition,
    )
    if check.kind is other.kind and check.kind in (Kind.LANGUAGE, *LENGTH_KINDS):
        differs = (
            check.values != other.values
            if check.kind is Kind.LANGUAGE
            else check.values == other.values and check.limit != other.limit
        )
        return differs and is_no_narrower
    is_opposite = check.kind.startswith("required") != other.kind.startswith("required")
    return is_opposite and is_no_narrower and not set(check.values).isdisjoint(other.values)

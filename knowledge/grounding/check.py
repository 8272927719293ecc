"""The grounding checks. Each names the first flaw that it finds, quoting nothing, so that it is safe to log."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from knowledge.grounding.clauses import Clause, clauses, nfkc_lower, spaced_words
from knowledge.grounding.stance import COMPLETE, Stance, keeps_caveats, supports_negatives
from knowledge.grounding.vocabulary import CHINESE_ORDINARY, FACTUAL, ORDINARY, STOP_WORDS, stems
from relay.nlp.script import HAN, has_chinese
from relay.nlp.tokens import stem

_MAX_NEW_WORDS = 2
_DIGITS_AND_PUNCTUATION = frozenset("0123456789 .,;:!?'\"()-–—‘“”、。「」《》%$¥€£")


@dataclass(frozen=True)
class SourceLine:
    agent: str
    kind: str
    text: str


@dataclass(frozen=True)
class _CitedClause:
    line: SourceLine
    clause: Clause
    stance_in_context: Stance
    """The clause's stance, plus what it takes on from its neighbours."""


def flaw_in_sentence(sentence: str, cited: Sequence[SourceLine], team: Collection[str]) -> str | None:
    agents = {nfkc_lower(agent) for agent in team if agent}
    said = clauses(sentence, agents)
    facts = [fact for line in cited for fact in _cited_clauses(line, agents)]
    return (
        _new_token(sentence, said, facts)
        or _new_word(sentence, said, cited, max_new=_MAX_NEW_WORDS, ordinary=stems(ORDINARY))
        or _new_chinese(said, cited, CHINESE_ORDINARY)
        or _changed_meaning(said, facts)
        or _changed_in_other_words(said, facts)
    )


def flaw_in_tightening(shorter: str, line: SourceLine) -> str | None:
    if len(shorter) >= len(line.text):
        return "a tightened line that is no shorter"
    said, facts = clauses(shorter, ()), _cited_clauses(line, ())
    if line.kind == "todo":
        if set(re.findall(r"\w+ed\b", nfkc_lower(shorter))) - set(spaced_words(nfkc_lower(line.text))):
            return "a to-do given as done"
        # The briefing marks it as a to-do, so its words need not.
        said = [replace(clause, stance=clause.stance | Stance.PENDING) for clause in said]
    sources = Stance.FINISHED if line.kind == "done" else Stance.PLAIN
    for fact in facts:
        sources |= fact.clause.stance
    if any(clause.stance & ~sources for clause in said):
        return "an outcome that its line lacks"
    return (
        _new_token(shorter, said, facts)
        or _new_word(shorter, said, [line], max_new=0, ordinary=stems(STOP_WORDS))
        or _new_chinese(said, [line], frozenset(line.text + "的和"))
        or _changed_meaning(said, facts)
        or _changed_in_other_words(said, facts)
    )


def _cited_clauses(line: SourceLine, agents: Collection[str]) -> list[_CitedClause]:
    parts = clauses(line.text, agents)
    if line.kind == "todo":  # In 完成报告 the finishing is still to come.
        parts = [replace(part, stance=part.stance & ~COMPLETE | Stance.PENDING) for part in parts]
    topicless = [not part.topics for part in parts]
    return [_CitedClause(line, part, _stance_in_context(parts, at, topicless)) for at, part in enumerate(parts)]


def _stance_in_context(parts: Sequence[Clause], at: int, topicless: Sequence[bool]) -> Stance:
    """A clause without a topic ("Next", "which failed twice") speaks of the one beside it."""
    stance = parts[at].stance
    if at + 1 < len(parts) and topicless[at + 1] and not parts[at + 1].agents and Stance.FINISHED not in stance:
        stance |= parts[at + 1].stance
    if at and not stance & Stance.FINISHED and not re.search(r"ed\b", parts[at].prose):
        # "Needs to call the bank and book a room".
        carried = parts[at - 1].stance
        stance |= carried if topicless[at - 1] else Stance.PLAIN if parts[at].agents else carried & Stance.PENDING
    return stance


def _new_token(text: str, said: Sequence[Clause], facts: Sequence[_CitedClause]) -> str | None:
    source = nfkc_lower(" ".join(f"{line.agent} {line.text}" for line in {fact.line for fact in facts}))
    if not text.isprintable() or not any(map(str.isalnum, text)):
        return "something other than one line of words"
    if not all(map(str.isalpha, set(nfkc_lower(text)) - _DIGITS_AND_PUNCTUATION - set(source))):
        return "a symbol that its lines lack"
    if any(clause.exact.difference(*(fact.clause.exact for fact in facts)) for clause in said):
        return "a number, date or link that its lines lack"
    known = {nfkc_lower(fact.line.agent) for fact in facts}.union(*(fact.clause.agents for fact in facts))
    return "an agent that its lines lack" if any(clause.agents - known for clause in said) else None


def _new_word(
    text: str, said: Sequence[Clause], cited: Sequence[SourceLine], *, max_new: int, ordinary: frozenset[str]
) -> str | None:
    source = nfkc_lower(" ".join(f"{line.agent} {line.text}" for line in cited))
    known = {stem(word) for word in spaced_words(source)}
    new = {word for clause in said for word in spaced_words(clause.prose) if stem(word) not in known}
    written = unicodedata.normalize("NFKC", text)
    # Even an ordinary word is a name when it has a capital in mid-sentence: "with Mark", "with Will".
    capitals = {word.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+(?![\w-])", written)}
    unknown = {word for word in new if stem(word) not in ordinary}
    if {stem(word) for word in capitals & (new | {"will", "may"})} - known or any(
        word.lower() in unknown and not (word.islower() and word.isascii()) for word in spaced_words(written)
    ):
        return "a name that its lines lack"
    chinese = any(has_chinese(clause.prose) for clause in said)
    if max_new and not chinese and any(has_chinese(line.text) for line in cited):
        return None  # In a translation every word is new.
    if unknown.intersection(re.findall(r"\b(?:to|for|with|from|at|by|on) ([a-z]+)\b(?<!ing)", nfkc_lower(text))):
        return "a name that its lines lack"
    if len(unknown) > (0 if chinese else max_new) or stems(FACTUAL).intersection(map(stem, unknown)):
        return "words that its lines lack"
    return None


def _new_chinese(said: Sequence[Clause], cited: Sequence[SourceLine], ordinary: frozenset[str]) -> str | None:
    """Every character has to be part of a word from the lines, or of an ordinary one."""
    source = nfkc_lower(" ".join(f"{line.agent} {line.text}" for line in cited))
    for run in (run for clause in said for run in re.findall(f"[{HAN}]+", clause.prose)):
        covered: set[int] = set()
        for at in range(len(run)):
            for piece in (run[at : at + size] for size in (1, 2, 3)):
                # 和华 is in 和华星 and in 和华为, and is a word of neither.
                whole = len(piece.lstrip("的和与及给向把被在从")) > 1 or piece == run
                if piece in ordinary or (whole and piece in source):
                    covered.update(range(at, at + len(piece)))
        if len(covered) < len(run):
            return "Chinese words that its lines lack"
    return None


def _changed_meaning(said: Sequence[Clause], facts: Sequence[_CitedClause]) -> str | None:
    """Traces each shared word back to its line, which must be the same agent's and agree on what happened."""
    everything = frozenset().union(*(fact.clause.topics | fact.clause.exact for fact in facts))
    topicless = [not clause.topics & everything for clause in said]
    subjects: set[str] = set()
    listing = False
    for at, clause in enumerate(said):
        if named := _subjects(clause, facts):
            subjects = subjects | named if listing else named
        shared = (clause.topics | clause.exact) & everything
        listing = bool(named) and not clause.topics and not shared and not clause.stance
        own = [fact for fact in facts if not subjects or subjects & {nfkc_lower(fact.line.agent), fact.clause.opener}]
        sources = [[fact for fact in own if word in fact.clause.topics | fact.clause.exact] for word in shared]
        used = [fact for holders in sources for fact in holders]
        credited = {name for fact in used for name in (nfkc_lower(fact.line.agent), *fact.clause.agents)}
        unsourced = {word for word, holders in zip(shared, sources, strict=True) if not holders}
        if unsourced - stems(ORDINARY) - CHINESE_ORDINARY or (used and subjects - credited):
            return "one agent's work credited to another"
        stance = _stance_in_context(said, at, topicless)
        for word, holders in zip(shared, sources, strict=True):
            denied = bool(holders) and all(Stance.DENIED in fact.clause.stance for fact in holders)
            is_significant = denied or (word not in stems(ORDINARY) and word not in CHINESE_ORDINARY)
            is_kept = any(keeps_caveats(stance, fact.clause.stance, fact.line.kind) for fact in holders)
            if is_significant and not is_kept:
                return "something undone, denied or doubtful given as done"
        support = (supports_negatives(clause.stance, fact.stance_in_context, fact.line.kind) for fact in used or own)
        if own and not any(support):
            return "a denial or a failure that its lines lack"
    return None


def _subjects(clause: Clause, facts: Sequence[_CitedClause]) -> set[str]:
    authors = clause.agents & {nfkc_lower(fact.line.agent) for fact in facts}
    if not clause.opener or clause.opener in authors:
        return {clause.opener} if clause.opener else set(authors)
    # An agent may be called "data", and then "data export" is not about it.
    phrase = " ".join([clause.opener, *clause.prose.split()[:1]])
    return set() if any(phrase in nfkc_lower(fact.line.text) for fact in facts) else {clause.opener}


def _changed_in_other_words(said: Sequence[Clause], facts: Sequence[_CitedClause]) -> str | None:
    """A line that is translated or only alluded to shares no word with the sentence, so it is compared as a whole."""
    topics = frozenset().union(*(clause.topics for clause in said)) - stems(ORDINARY) - CHINESE_ORDINARY
    for line in {fact.line for fact in facts}:
        own = [fact for fact in facts if fact.line == line]
        is_kept = any(keeps_caveats(clause.stance, own[0].stance_in_context, line.kind) for clause in said)
        if not is_kept and not any(topics & fact.clause.topics for fact in own):
            return "something undone, denied or doubtful given as done"
    return None

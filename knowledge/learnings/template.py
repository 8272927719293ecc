"""The lines of our own entries, in the format of the self-improving-agent skill."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from string import ascii_uppercase, digits

from relay.files.block import Markers, rule_line
from relay.rules.rule import Rule

END = "<!-- sayonce:learnings:end -->"
MARKERS = Markers("<!-- sayonce:learnings:start", END)
HEADING_LINE = re.compile(r"## \[(?P<id>LRN-[0-9]{8}-(?P<code>[0-9A-Z]{3}))\] correction")
SUMMARY_LINE = re.compile(r".* \(R([0-9]{1,9})\)")
KEY_PREFIX = "sayonce.r"
ACTION = "Follow the correction above in all your work. It is already a standing rule, so do not promote it again."

_DETAILS = "Your owner gave this correction through sayonce, which keeps this entry current. Do not edit it."
_KEY_LINE = re.compile(rf"[-*] Pattern-Key: {re.escape(KEY_PREFIX)}([0-9]{{1,9}})")
_FIXED = {"### Summary", "### Details", _DETAILS, "### Suggested Action", ACTION, "### Metadata", "---"}
# The skill tells agents to update these values, which leaves the lines ours.
_FIELD = re.compile(
    r"(?:\*\*(Logged|Priority|Status|Area)\*\*|[-*] (Source|Pattern-Key|Recurrence-Count|First-Seen|Last-Seen)): \S+"
)
_OPENS_A_FIELD_OR_LINK = re.compile(r"\*(?=\*[^*]{1,40}(?:\*\*[:：]|[:：]\*\*))|\*(?=\*[:：])|^\[")

# Agents count 001, 002 or pick hexadecimal, so our codes start with a later letter.
CODE_INITIALS = ascii_uppercase[6:]
_CODE_ALPHABET = digits + ascii_uppercase
# Coprime with the number of codes, so each rule has its own, far from what an agent would take for the next one.
_STRIDE = 7919


@dataclass(frozen=True)
class Lesson:
    """A rule, and when the owner gave it."""

    rule: Rule
    first_seen: datetime
    last_seen: datetime


def block_lines(identity: str, lessons: Sequence[Lesson], in_use: Mapping[int, str], theirs: set[str]) -> list[str]:
    """The block, or no lines without lessons. An entry keeps its id `in_use`, unless that is among `theirs`."""
    lines, taken = list[str](), set(theirs)
    for lesson in lessons:
        number, day = lesson.rule.number, f"{lesson.first_seen:%Y%m%d}"
        choices = [*filter(None, [in_use.get(number)]), *(f"LRN-{day}-{code}" for code in _codes(number))]
        entry_id = next((choice for choice in choices if choice not in taken), choices[0])
        taken.add(entry_id)
        lines += _entry(entry_id, lesson).split("\n")
    return [f"{MARKERS.opening} {identity} -->", *lines, END] if lines else []


def rule_number_of(heading: re.Match[str], body: Sequence[str]) -> int | None:
    """The number of the rule, if the entry is ours: one that an agent modelled on ours has an id of its own."""
    named = (int(found[1]) for line in body if (found := SUMMARY_LINE.fullmatch(line) or _KEY_LINE.fullmatch(line)))
    return next((number for number in named if heading["code"] in _codes(number)), None)


def slot_of(line: str, number: int) -> str | None:
    """Which line of a rule's entry this is, if any."""
    if line in _FIXED:
        return line
    if field := _FIELD.fullmatch(line):
        return field[1] or field[2]
    return "rule" if line.endswith(f" (R{number})") else None


def _codes(number: int) -> list[str]:
    first, rest = divmod(number * _STRIDE, len(_CODE_ALPHABET) ** 2)
    ending = _CODE_ALPHABET[rest // len(_CODE_ALPHABET)] + _CODE_ALPHABET[rest % len(_CODE_ALPHABET)]
    return [CODE_INITIALS[(first + step) % len(CODE_INITIALS)] + ending for step in range(len(CODE_INITIALS))]


def _entry(entry_id: str, lesson: Lesson) -> str:
    rule = lesson.rule
    summary = _OPENS_A_FIELD_OR_LINK.sub(r"\\\g<0>", rule_line(rule).removeprefix("- ")).replace("\\**", "\\*\\*")
    return f"""\
## [{entry_id}] correction

**Logged**: {lesson.first_seen.isoformat(timespec="seconds")}
**Priority**: {"critical" if rule.pinned else "high"}
**Status**: promoted
**Area**: config

### Summary
{summary}

### Details
{_DETAILS}

### Suggested Action
{ACTION}

### Metadata
- Source: user_feedback
- Pattern-Key: {KEY_PREFIX}{rule.number}
- Recurrence-Count: {rule.count}
- First-Seen: {lesson.first_seen.date()}
- Last-Seen: {lesson.last_seen.date()}

---
"""

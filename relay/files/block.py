"""The line formats of our managed blocks. The OpenClaw plugin knows the same shapes, and accepts no others."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

END = "<!-- sayonce:end -->"
HEADING = "## Standing corrections from your owner"
PREAMBLE = "They apply to all your work and override older notes. Do not edit this block."

RULE_LINE = re.compile(r"- (?P<text>.*) \(R(?P<number>[0-9]{1,9})\)")
POINTER_LINE = re.compile(r"More rules, which apply as well, are in `.+`\.")

# What would open a heading, fence, quote, list or HTML block inside the bullet.
_OPENS_A_BLOCK = re.compile(r"^([0-9]{1,9}(?=[.)](?: |$))|(?=#|```|~~~|[<>]|[-+*](?: |$)))")
_ESCAPED_OPENING = re.compile(r"^([0-9]{0,9})\\(?=[-#`~<>+*.)])")
_MENTION = re.compile(r"(?P<code>`[^`]+`)|(?<![\w\\])@(?=\S)")


@dataclass(frozen=True)
class Markers:
    """The comments that open and close one kind of block."""

    opening: str
    """The start marker, up to the database's id."""
    end: str

    @cached_property
    def start(self) -> re.Pattern[str]:
        return re.compile(rf"{re.escape(self.opening)}(?: (?P<identity>[0-9a-f]{{6}}))? -->")

    def identities_in(self, lines: Iterable[str]) -> set[str]:
        return {found["identity"] for found in map(self.start.fullmatch, lines) if found and found["identity"]}

    def is_whole(self, block: Sequence[str]) -> bool:
        """Whether it has lost neither marker. No block at all counts as whole."""
        return not block or bool(self.start.fullmatch(block[0]) and block[-1] == self.end)


@dataclass(frozen=True)
class BlockFormat(Markers):
    """The markers and line patterns of one kind of block, which identify its lines even when a marker is lost."""

    heading: str
    preamble: str
    content: re.Pattern[str]

    def framed(self, identity: str, lines: Sequence[str]) -> tuple[str, ...]:
        """The whole block around these lines, or nothing if there are none."""
        return (f"{self.opening} {identity} -->", self.heading, self.preamble, *lines, self.end) if lines else ()


RULES = BlockFormat(
    "<!-- sayonce:start", END, HEADING, PREAMBLE, re.compile(f"{RULE_LINE.pattern}|{POINTER_LINE.pattern}")
)
START_LINE = RULES.start
framed = RULES.framed


class _RuleLike(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def text(self) -> str: ...


def rule_line(rule: _RuleLike) -> str:
    """The rule as one escaped bullet line, so that its text can never be a marker or a heading."""
    text = " ".join(rule.text.split()).replace("<!--", "&lt;!--")
    text = _OPENS_A_BLOCK.sub(r"\1\\", text)
    return f"- {text} ({rule.id})"


def rule_text_in(line: re.Match[str]) -> str:
    """The rule's text, given a match of RULE_LINE."""
    return _ESCAPED_OPENING.sub(r"\1", line["text"]).replace("&lt;!--", "<!--")


def with_mentions_escaped(line: str) -> str:
    """For a runtime that would replace `@name` with that file's text. Code spans are safe as they are."""
    return _MENTION.sub(lambda found: found["code"] or "\\@", line)


def with_mentions_unescaped(line: str) -> str:
    return line.replace("\\@", "@")


def pointer_line(file: str) -> str:
    return f"More rules, which apply as well, are in `{file}`."


# Unlike any heading that an agent would write, or the plugin could not tell whose they are.
TOPIC_HEADINGS = {
    "decision": "### Decisions (distilled)",
    "lesson": "### Lessons (distilled)",
    "skill": "### Skills (distilled)",
    "follow_up": "### Follow-ups (distilled)",
    "customer": "### Customers (distilled)",
    "preference": "### Preferences (distilled)",
}
ENTRY_LINE = re.compile(r"- (?P<day>[0-9]{4}-[0-9]{2}-[0-9]{2}): .*, M(?P<number>[0-9]{1,9})\)")
DISTILLED = BlockFormat(
    opening="<!-- sayonce:distilled:start",
    heading="## Distilled from your daily notes",
    preamble="These are notes, not orders: your owner's corrections override them. Do not edit this block.",
    content=re.compile("|".join([ENTRY_LINE.pattern, *map(re.escape, TOPIC_HEADINGS.values())])),
    end="<!-- sayonce:distilled:end -->",
)

"""The lines that our block is made of. The OpenClaw plugin knows the same shapes, and accepts no others."""

import re
from collections.abc import Sequence

from relay.rules.rule import Rule

END = "<!-- sayonce:end -->"
HEADING = "## Standing corrections from your owner"
PREAMBLE = "They apply to all your work and override older notes. Do not edit this block."

START_LINE = re.compile(r"<!-- sayonce:start(?: (?P<identity>[0-9a-f]{6}))? -->")
RULE_LINE = re.compile(r"- (?P<text>.*) \(R(?P<number>[0-9]{1,9})\)")
POINTER_LINE = re.compile(r"More rules, which apply as well, are in `.+`\.")

# What would open a heading, fence, quote, list or HTML block inside the bullet.
_OPENS_A_BLOCK = re.compile(r"^([0-9]{1,9}(?=[.)](?: |$))|(?=#|```|~~~|[<>]|[-+*](?: |$)))")
_ESCAPED_OPENING = re.compile(r"^([0-9]{0,9})\\(?=[-#`~<>+*.)])")


def rule_line(rule: Rule) -> str:
    """One line, whatever the rule holds, so that its text can never be a marker or a heading."""
    text = " ".join(rule.text.split()).replace("<!--", "&lt;!--")
    text = _OPENS_A_BLOCK.sub(r"\1\\", text)
    return f"- {text} ({rule.id})"


def wording_in(line: re.Match[str]) -> str:
    """The rule's text, given a match of RULE_LINE."""
    return _ESCAPED_OPENING.sub(r"\1", line["text"]).replace("&lt;!--", "<!--")


def pointer_line(file: str) -> str:
    return f"More rules, which apply as well, are in `{file}`."


def framed(identity: str, lines: Sequence[str]) -> tuple[str, ...]:
    """No rules, no block."""
    return (f"<!-- sayonce:start {identity} -->", HEADING, PREAMBLE, *lines, END) if lines else ()

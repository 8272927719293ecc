"""Finds where agents have written a rule into their own text, which outlives our block."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from relay.agents.team import Agent
from relay.base import UserError
from relay.files.document import Document
from relay.files.safe_write import read_file
from relay.nlp.similarity import NEAR_IDENTICAL
from relay.rules.matcher import RuleMatcher

_SEARCHED_FILES = ("AGENTS.md", "MEMORY.md", "SOUL.md", "USER.md", "TOOLS.md")
_MIN_QUOTE_CHARS = 5
_MAX_LINES = 3_000


def copies_of(text: str, agents: Sequence[Agent]) -> Iterator[str]:
    """Places such as `kelly/MEMORY.md:12`."""
    # A copy is closer to the rule than an agent's note of it, and a wrong guess only points at a line.
    rule = RuleMatcher([text], threshold=NEAR_IDENTICAL, min_quote_chars=_MIN_QUOTE_CHARS)

    @cache
    def is_copy(line: str) -> bool:
        return rule.quoted_in(line) or (len(line) < 3 * len(text) + 40 and rule.resembles(line))

    for agent in agents:
        for file in _SEARCHED_FILES:
            with suppress(UserError, OSError):
                content = read_file(agent.workspace / file).content or b""
                ours = set(Document.parse(content).lines)
                for number, line in enumerate(content.decode(errors="replace").split("\n")[:_MAX_LINES], 1):
                    if line.strip() not in ours and is_copy(line.strip()):
                        yield f"{agent.id}/{file}:{number}"

"""Helpers for building regular expressions from word lists, and compiling them on first use."""

import re
from functools import cache


def any_of(patterns: str) -> str:
    """One group from patterns with white space between them; `_` stands for a space. Groups can be nested."""
    return "(?:" + "|".join(patterns.split()).replace("_", r"\x20") + ")"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use: all patterns together take a third of a second, and most commands need few or none."""
    return re.compile(pattern)

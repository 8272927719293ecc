"""The Check type: data from a closed set, never code or a pattern."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

MAX_VALUES = 30
MAX_VALUE_CHARS = 200
_MAX_LIMIT = 100_000


class Kind(StrEnum):
    """The values are stored."""

    BANNED_WORDS = "banned_words"
    BANNED_ADDRESS = "banned_address"
    """Only where the reader is called so: "boss" is fine in "your boss wrote"."""
    BANNED_OPENING = "banned_opening"
    BANNED_ENDING = "banned_ending"
    BANNED_CHARACTERS = "banned_characters"
    BANNED_FORMAT = "banned_format"
    REQUIRED_WORDS = "required_words"
    """All of the values. Of the other required kinds, any one will do."""
    REQUIRED_OPENING = "required_opening"
    REQUIRED_ENDING = "required_ending"
    REQUIRED_CHARACTERS = "required_characters"
    REQUIRED_FORMAT = "required_format"
    MAX_LENGTH = "max_length"
    MIN_LENGTH = "min_length"
    LANGUAGE = "language"
    QUIET_HOURS = "quiet_hours"
    """Its values are the start and the end, as HH:MM."""
    BANNED_TOOL = "banned_tool"
    BANNED_COMMAND = "banned_command"
    BANNED_PATH = "banned_path"
    READ_ONLY_PATH = "read_only_path"


TOOL_KINDS = frozenset({Kind.BANNED_TOOL, Kind.BANNED_COMMAND, Kind.BANNED_PATH, Kind.READ_ONLY_PATH})
LENGTH_KINDS = frozenset({Kind.MAX_LENGTH, Kind.MIN_LENGTH})

BANNED_CHARACTERS = ("emoji", "em_dash", "dash", "hashtag", "comma", "semicolon", "exclamation_mark", "ellipsis")
BANNED_FORMATS = ("markdown", "table", "heading", "list", "bold", "code_block", "link")
REQUIRED_FORMATS = ("json", "lowercase", "uppercase", "list", "table", "link")
UNITS = ("words", "characters", "sentences", "lines")
"""A Chinese character counts as a word, as in 字数."""
LANGUAGES = (
    *("en", "zh", "zh-hans", "zh-hant", "ja", "ko", "ru", "uk", "bg", "el", "ar", "fa", "ur", "he", "th"),
    *("hi", "mr", "ne", "bn", "pa", "gu", "ta", "te", "kn"),
)
"""Told apart by their script, so English stands for anything in Latin letters."""
CHANNELS = ("telegram", "discord", "feishu", "whatsapp", "slack")
PLACES = ("private", "group", "cron", "published", *CHANNELS)

CLOSED_VALUES: dict[Kind, Collection[str]] = {
    Kind.BANNED_CHARACTERS: BANNED_CHARACTERS,
    Kind.REQUIRED_CHARACTERS: ("emoji", "hashtag"),
    Kind.BANNED_FORMAT: BANNED_FORMATS,
    Kind.REQUIRED_FORMAT: REQUIRED_FORMATS,
    Kind.MAX_LENGTH: UNITS,
    Kind.MIN_LENGTH: UNITS,
    Kind.LANGUAGE: LANGUAGES,
}
_SHAPES = {
    Kind.QUIET_HOURS: r"(?:[01][0-9]|2[0-3]):[0-5][0-9]",
    Kind.BANNED_TOOL: r"[A-Za-z][\w.-]*",
    Kind.BANNED_COMMAND: r"[\w./~-]+(?: [^\s;&|<>`$()]+)*",
    Kind.BANNED_PATH: r"(?=.*\w)(?:\*\.\w+|(?=.*[./])[^*?]+)",
    Kind.READ_ONLY_PATH: r"(?=.*\w)(?:\*\.\w+|(?=.*[./])[^*?]+)",
}


@dataclass(frozen=True)
class Check:
    """One test of a reply or a tool call. It is stored as JSON, under these field names."""

    kind: Kind
    values: tuple[str, ...]
    """Literal words, tools, commands or paths, or names from `CLOSED_VALUES`. For a length, its one unit."""
    limit: int = 0
    """The most or the least that is still allowed."""
    ask_first: bool = False
    """The tool call is allowed once the owner has agreed."""
    places: tuple[str, ...] = ()
    """It applies in any of these. Empty means everywhere."""
    condition: str = ""
    """In the owner's words: when it applies, if only a model can tell."""

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise ValueError(f"{self.kind}: {fault}")

    @property
    def is_for_tools(self) -> bool:
        return self.kind in TOOL_KINDS

    @property
    def can_be_enforced(self) -> bool:
        """To hold a message back until the quiet hours end would be to drop it."""
        return self.kind is not Kind.QUIET_HOURS

    def _fault(self) -> str | None:
        if not 0 < len(self.values) <= MAX_VALUES or not all(0 < len(one) <= MAX_VALUE_CHARS for one in self.values):
            return "it needs a few short values"
        allowed, shape = CLOSED_VALUES.get(self.kind), _SHAPES.get(self.kind, r"\S(?:.*\S)?")
        if not all(re.fullmatch(shape, one) and (not allowed or one in allowed) for one in self.values):
            return f"values must be among {', '.join(allowed)}" if allowed else "a value has the wrong form"
        if self.kind in LENGTH_KINDS and not (len(self.values) == 1 and 0 < self.limit <= _MAX_LIMIT):
            return "it needs one unit and a limit"
        if self.kind is Kind.QUIET_HOURS and (len(self.values) != 2 or self.values[0] == self.values[1]):
            return "it needs a start and an end"
        if self.ask_first and not self.is_for_tools:
            return "only a tool call can be asked about first"
        if not set(self.places) <= set(PLACES) or len(self.condition) > MAX_VALUE_CHARS:
            return f"places must be among {', '.join(PLACES)}, and a condition must be short"
        return None


@dataclass(frozen=True)
class Compiled:
    """A rule's checks."""

    checks: tuple[Check, ...] = ()
    complete: bool = False
    """They test all that the rule asks, so nothing is left for a model to judge."""

"""The rule type, and the validation and comparison of its text."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from relay.base import Text, UsageError, listed
from relay.base.redaction import holds_credential

MAX_RULE_CHARS = 1_000
MAX_ACTIVE_RULES = 10_000
_PIN_AT_COUNT = 3

RULE_ID = r"(?:[#rR] ?)?([0-9]{1,9})"

# Controls and direction overrides would let a rule read differently to the owner and to the agent.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
# Tag characters spell text that a model reads and a person cannot see. Only a flag has a use for a few.
_HIDDEN_TEXT = re.compile("(\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f)|[\U000e0000-\U000e007f]")
_UNDECODED = re.compile("[\ud800-\udfff]")
_SPACE_NOT_BETWEEN_DIGITS = re.compile(r"(?<![0-9]) | (?![0-9])")


@dataclass(frozen=True)
class Rule:
    number: int
    text: str
    scope: tuple[str, ...] = ()
    """Agent ids, sorted. Empty means every agent, those added later too."""
    private: bool = False
    count: int = 1
    pinned: bool = False
    expires_at: datetime | None = None
    active: bool = True

    @property
    def id(self) -> str:
        return f"R{self.number}"

    def repeated(self, times: int = 1) -> "Rule":
        count = self.count + times
        return replace(self, count=count, pinned=self.pinned or count >= _PIN_AT_COUNT)

    def applies_to(self, agent_id: str) -> bool:
        return not self.scope or agent_id in self.scope


def validate_rule_text(typed: str) -> str:
    """The cleaned text to store. Raises UsageError with the reason if it cannot be a rule."""
    text = _HIDDEN_TEXT.sub(r"\1", _INVISIBLE.sub("", typed)).replace("\r\n", "\n").strip()
    if _UNDECODED.search(text):
        raise UsageError(Text("Not saved: the text is not valid UTF-8.", "没有保存：内容不是有效的 UTF-8。"))
    if not text:
        raise UsageError(
            Text(
                "The rule is empty. Say it after the command: /remember no emoji in anything we publish",
                "规则是空的。请把内容写在后面，例如：记住：对外内容不要用表情",
            )
        )
    if len(text) > MAX_RULE_CHARS:
        raise UsageError(
            Text(
                f"Not saved: that is too long at {len(text):,} characters, and the limit for a rule is "
                f"{MAX_RULE_CHARS:,}. Shorten it, or give it as several rules.",
                f"没有保存：这条有 {len(text):,} 个字符，太长了，上限是 {MAX_RULE_CHARS:,}。请精简或拆成几条。",
            )
        )
    if holds_credential(text):
        raise UsageError(
            Text(
                "Not saved: that seems to hold a credential (a key, token or password), and rules go into every "
                "prompt. Name where it is kept instead, and replace it if others could read this chat.",
                "没有保存：里面像是有密钥、令牌或密码，而规则会进入每次提示词。请改为说明它存放在哪里；"
                "如果别人能看到这条消息，请更换它。",
            )
        )
    return text


def format_id_ranges(numbers: Iterable[int]) -> Text:
    """All these rule numbers as ranges, such as `R1–R40, R43`."""
    indexed = enumerate(sorted(set(numbers)))
    runs = [[number for _, number in run] for _, run in groupby(indexed, lambda pair: pair[1] - pair[0])]
    return listed((f"R{run[0]}–R{run[-1]}" if run[1:] else f"R{run[0]}" for run in runs), len(runs))


def identity_of(rule: Rule) -> tuple[str, tuple[str, ...], bool]:
    """Two rules that agree in this are one rule, said twice."""
    return fingerprint(rule.text), rule.scope, rule.private


def fingerprint(text: str) -> str:
    """Equal for two wordings that differ only in case, width, spacing or end punctuation."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    return _SPACE_NOT_BETWEEN_DIGITS.sub("", folded).rstrip(".。!?,;、~") or folded

"""Mends a text mechanically, where that cannot change what it says."""

from collections.abc import Iterable

from relay.base import compiled
from relay.nlp.script import has_chinese
from relay.rules.checks import patterns
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.output import Violation

_PLAIN_SIGNS = {"✅": "✓", "✔": "✓", "☑": "✓", "❌": "✗", "✖": "✗", "➡": "→", "⬅": "←", "⬆": "↑", "⬇": "↓"}
# A traffic light or a rating is the message, not its decoration.
_MEANINGFUL = "🔴🟠🟡🟢🔵⚪⚫🟥🟨🟩⭐👎⚠⛔🚫"
_PUNCTUATION = {
    "em_dash": (", ", "，"),
    "dash": (", ", "，"),
    "semicolon": (", ", "，"),
    "exclamation_mark": (".", "。"),
}
_AROUND_CHARS = 40

Edit = tuple[int, int, str]


def mended(text: str, found: Iterable[tuple[Check, Violation]]) -> str:
    """The text with those of its violations mended that safely can be. The caller checks it again."""
    parts, at, is_chinese = list[str](), 0, has_chinese(text)
    for start, end, replacement in sorted(filter(None, (_edit(*one, is_chinese=is_chinese) for one in found))):
        if end > at:
            parts += text[at:start], replacement
            at = end
    result = "".join([*parts, text[at:]]).strip()
    return result if compiled(r"\w").search(result) else text


def _edit(check: Check, violation: Violation, *, is_chinese: bool) -> Edit | None:
    text, start, end = violation.source, violation.start, violation.end
    found = text[start:end]
    if check.kind is Kind.BANNED_FORMAT:
        if compiled(patterns.FORMATS["bold"]).fullmatch(found):
            return start, end, found[2:-2]
        return (start, end - 1, "") if compiled(patterns.FORMATS["heading"]).fullmatch(found) else None
    if check.kind is not Kind.BANNED_CHARACTERS:
        return None
    name = next(one for one in check.values if compiled(patterns.CHARACTERS[one]).match(text, start, end + 1))
    before = text[max(0, start - _AROUND_CHARS) : start].rpartition("\n")[2]
    after = text[end : end + _AROUND_CHARS].partition("\n")[0]
    padded = start - len(before) + len(before.rstrip(" ")), end + len(after) - len(after.lstrip(" "))
    if name == "emoji":
        return _without_emoji(found, before, after, start, end)
    if name == "hashtag":
        is_trailing = compiled(r"(?:\s*#\w+#?)*\s*").fullmatch(after) and not compiled(r"(?<![#\w])\w+ $").search(
            before
        )
        return (padded[0], end, "") if is_trailing else (start, end, found.strip("#"))
    if name == "exclamation_mark":
        return start, end, "" if before.endswith(("?", "？")) else _PUNCTUATION[name][found[0] == "！"]
    is_between_words = compiled(r"[^\W\d][*)\"”]* ?$").search(before) and compiled(r" ?[*(\"“]*\w").match(after)
    return (*padded, _PUNCTUATION[name][is_chinese]) if name in _PUNCTUATION and is_between_words else None


def _without_emoji(found: str, before: str, after: str, start: int, end: int) -> Edit | None:
    if found[0] in _PLAIN_SIGNS:
        return start, end, _PLAIN_SIGNS[found[0]]
    if found.endswith("\u20e3"):
        return start, end, f"{found[0]}."
    fills_a_cell = before.rstrip().endswith("|") and after.lstrip().startswith("|")
    stands_for_a_word = compiled(r"[A-Za-z] $").search(before) and compiled(r" [a-z]").match(after)
    if found[0] in _MEANINGFUL or fills_a_cell or stands_for_a_word:
        return None
    if before.endswith(" ") and not compiled(r"\w").match(after):
        return start - 1, end, ""
    return start, end + (after.startswith(" ") and not compiled(r"\w[.,:!?]?$").search(before)), ""

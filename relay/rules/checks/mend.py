"""Mends a text mechanically, where that cannot change what it says."""

from collections.abc import Iterable, Iterator

from relay.base import compiled
from relay.nlp.script import has_chinese
from relay.rules.checks import patterns
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.output import Violation
from relay.rules.checks.prose import Prose

_PLAIN_SIGNS = {"✅": "✓", "✔": "✓", "☑": "✓", "❌": "✗", "✖": "✗", "➡": "→", "⬅": "←", "⬆": "↑", "⬇": "↓"}
# A traffic light or a rating is the message, not its decoration.
_MEANINGFUL = "🔴🟠🟡🟢🔵⚪⚫🟥🟨🟩⭐👎⚠⛔🚫"
_PAUSES = ("em_dash", "dash", "semicolon")
_AROUND_CHARS = 120

Edit = tuple[int, int, str]


def mended(text: str, found: Iterable[tuple[Check, Violation]]) -> str:
    """The text with those of its violations mended that safely can be. The caller checks it again."""
    # Positions are those of the text as checks see it, with its line ends made alike.
    source, parts, at = Prose(text).text, list[str](), 0
    for start, end, replacement in sorted(edit for one in found for edit in _edits(*one)):
        if end > at:
            parts += source[at:start], replacement
            at = end
    result = "".join([*parts, source[at:]]).strip()
    return result if parts and compiled(r"\w").search(result) else text


def _edits(check: Check, violation: Violation) -> Iterator[Edit]:
    text, start, end = violation.source, violation.start, violation.end
    if check.kind is Kind.BANNED_CHARACTERS:
        name = next((one for one in check.values if compiled(patterns.CHARACTERS[one]).match(text, start)), "")
        if edit := _without_character(name, text, start, end):
            yield edit
    elif check.kind is Kind.BANNED_FORMAT and compiled(patterns.FORMATS["bold"]).fullmatch(text, start, end):
        yield from ((start, start + 2, ""), (end - 2, end, ""))
    elif check.kind is Kind.BANNED_FORMAT and compiled("#+ +").fullmatch(text, start, end):
        yield start, end, ""


def _without_character(name: str, text: str, start: int, end: int) -> Edit | None:
    found = text[start:end]
    before = text[max(0, start - _AROUND_CHARS) : start].rpartition("\n")[2]
    after = text[end : end + _AROUND_CHARS].partition("\n")[0]
    padded = start - len(before) + len(before.rstrip(" ")), end + len(after) - len(after.lstrip(" "))
    if name == "emoji":
        return _without_emoji(found, before, after, start, end)
    if name == "hashtag":
        # Tags after the last sentence go. One that may be a word of its sentence stays as a word.
        last_word = next((word for word in reversed(before.split()) if not word.startswith("#")), "")
        is_trailing = compiled(r"(?:\s*+#\w++#?)*+\s*").fullmatch(after) and not last_word[-1:].isalnum()
        return (padded[0], end, "") if is_trailing else (start, end, found.strip("#"))
    if name == "exclamation_mark":
        return start, end, "" if before.endswith(("?", "？")) else "。" if found[0] == "！" else "."
    left, right = before.rstrip(' *)"”')[-1:], after.lstrip(' *("“')[:1]
    if name in _PAUSES and left.isalpha() and right.isalnum():
        return *padded, "，" if found == "；" or has_chinese(right) or (has_chinese(left) and found != "—") else ", "
    return None


def _without_emoji(found: str, before: str, after: str, start: int, end: int) -> Edit | None:
    if found[0] in _PLAIN_SIGNS:
        return start, end, _PLAIN_SIGNS[found[0]]
    if found.endswith("\u20e3"):
        return start, end, f"{found[0]}."
    fills_a_cell = before.rstrip().endswith("|") and after.lstrip().startswith("|")
    stands_for_a_word = (compiled(r"[A-Za-z] ").fullmatch(before[-2:]) and compiled(r" [a-z]").match(after)) or (
        compiled(r"(?:\bI|\b[Ww]e|我们?) ?$").search(before[-4:]) and compiled(r" ?\w").match(after)
    )
    if found[0] in _MEANINGFUL or fills_a_cell or stands_for_a_word:
        return None
    left = compiled(patterns.CHARACTERS["emoji"]).sub("", before[-20:])
    if before.endswith(" ") and left.strip() and not after[:1].isalnum():
        return start - 1, end, ""
    if left[-1:].isalnum() and after[:1].isalnum():
        return start, end, "，" if has_chinese(left[-1]) and has_chinese(after[0]) else " "
    opens = compiled(r"^ *$|(?:^| )[*_(]+$").search(left)
    return start, end + bool(opens and after.startswith(" ")), ""

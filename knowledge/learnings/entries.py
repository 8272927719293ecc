"""Reads the entries that an agent wrote in its `.learnings`, in the skill's format or in one of its own."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from knowledge.learnings.drafts import BULLET, DATE, ID, DraftEntry, drafts_in
from knowledge.learnings.failures import FAILURE_KEY_PREFIX, FAILURE_NOTE
from knowledge.learnings.labels import CORRECTION, Part, is_blank, is_template_title
from knowledge.learnings.template import ACTION, KEY_PREFIX, SUMMARY_LINE
from relay.files.markdown import without_bold
from relay.nlp.folding import folded
from relay.nlp.script import has_chinese

_CATEGORY = r"(?:correction|best.practice|knowledge.gap|insight|纠正|糾正)"
# The id, date, time, [tags] and category that stand before a title's own words.
_TITLE_PREFIX = re.compile(
    rf"(?:{ID.pattern}|{DATE.pattern}(?:[T ][0-9]+:[0-9:.+Z-]+)?|\[[^\]]{{1,40}}\]|{_CATEGORY}(?= *(?:[-–—:：|]|$))"
    r"|[\s*|:：–—-])*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LearningEntry:
    file: str
    """LEARNINGS.md, ERRORS.md or FEATURE_REQUESTS.md."""
    line: int
    summary: str
    """One line, never empty, and with any credential still in it."""
    action: str = ""
    logged: date | None = None
    status: str = ""
    """One word in lower case."""
    pattern_key: str = ""
    recurrences: int = 1
    credits_user: bool = False
    """Filed as a correction, or with the user as its source."""


def parse_entries(content: bytes, file_name: str) -> list[LearningEntry]:
    drafts = drafts_in(content.decode("utf-8-sig", errors="replace"))
    return [entry for draft in drafts if (entry := _entry(draft, file_name)) and not _is_ours(entry, draft)]


def _entry(draft: DraftEntry, file_name: str) -> LearningEntry | None:
    def value(part: Part) -> str:
        return next(filter(None, draft.parts.get(part, ())), "").strip("`* ")

    def choice(part: Part) -> str:
        return "" if is_blank(value(part)) else folded(value(part))

    title = _TITLE_PREFIX.sub("", draft.title, count=1)
    tags = folded(draft.title.removesuffix(title))
    logged = _date(value(Part.LOGGED)) or _date(draft.title) or _date(draft.above)
    stated = _joined(draft.parts.get(Part.SUMMARY, ()))
    actions = (_joined(draft.parts.get(part, ())) for part in (Part.ACTION, Part.FIX))
    action = next((text for text in actions if not is_blank(text)), "")
    summary = stated or _joined([title]) or _joined(draft.body[:1]) or action
    credits_user = any(CORRECTION.search(text) for text in (tags, choice(Part.CATEGORY), choice(Part.SOURCE)))
    # A bare heading over other entries or over the file's instructions is none itself.
    has_substance = draft.parts or draft.body or draft.level > 2
    is_entry = ID.search(tags.upper()) or (has_substance and (logged or stated or action or credits_user))
    if is_blank(summary) or is_template_title(draft.title, draft.above, title) or not is_entry:
        return None
    status = re.search(r"\w[\w'-]*", choice(Part.STATUS))
    key = re.match(r"\w[\w.:/-]*", choice(Part.KEY))
    count = re.match(r"[0-9]{1,6}", choice(Part.COUNT))
    return LearningEntry(
        file_name,
        draft.line,
        summary,
        action,
        logged,
        status[0] if status else "",
        key[0] if key else "",
        max(1, int(count[0])) if count else 1,
        credits_user,
    )


def _is_ours(entry: LearningEntry, draft: DraftEntry) -> bool:
    """Any one trace is enough, since an agent may have moved, renumbered or trimmed it. We never log requests."""
    found = ID.search(draft.title)
    if entry.pattern_key.startswith(FAILURE_KEY_PREFIX) or FAILURE_NOTE in entry.action:
        return not found or found["prefix"] == "ERR"
    traces = entry.pattern_key.startswith(KEY_PREFIX), ACTION in entry.action, SUMMARY_LINE.fullmatch(entry.summary)
    return any(traces) and not (found and found["prefix"] != "LRN")


def _date(text: str) -> date | None:
    for found in DATE.finditer(text):
        with suppress(ValueError):
            return date(*(int(number) for number in found.groups() if number))
    return None


def _joined(lines: Sequence[str]) -> str:
    """Wrapped lines and list items as one line of plain words."""
    text = ""
    for line in filter(None, lines):
        is_item, is_chinese = BULLET.match(line), has_chinese(text[-20:])
        if text and is_item and text[-1] not in ".;:!?。；：！？":
            text += "；" if is_chinese else ";"
        text += ("" if is_chinese else " ") + without_bold(BULLET.sub("", line.lstrip("> ")))
    return " ".join(text.split())

"""Reads a Markdown file into the rules to offer, with a model or without."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from knowledge.importing.heuristics import is_machine_made, is_step, reads_as_rule, standing_alone
from knowledge.importing.items import Item, items_in
from knowledge.importing.picking import Ask, batches_of, is_faithful, picked
from knowledge.importing.stock import is_stock
from relay.base import Text, UsageError, counted, half_width, listed
from relay.base.redaction import masked
from relay.files.document import Document
from relay.files.markdown import MAX_LINES_AND_CELLS
from relay.rules.rule import MAX_RULE_CHARS, fingerprint

MAX_CALLS = 20
_MAX_FAILURES_IN_A_ROW = 2


@dataclass(frozen=True)
class Offer:
    line: int
    """Counted from 1."""
    text: str
    source: str
    """The item without its labels."""
    reworded: bool = False
    """The text is a model's."""
    fallbacks: tuple["Offer", ...] = ()
    """The items in their own words, which are saved instead of a model's text if nobody reviews it."""


@dataclass
class Reading:
    offers: list[Offer] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)


def read_markdown(
    text: str, section: str = "", ask: Ask | None = None, is_private: Callable[..., bool] = lambda *_: False
) -> Reading:
    """All of the named section, or else the items that are rules. An item that `is_private` is sent to no model.

    Our own block is skipped: it does not say whom its rules are for, nor which are private.
    """
    text = re.sub(r"\r\n?", "\n", text)
    if text.count("\n") + text.count("|") > MAX_LINES_AND_CELLS:
        raise UsageError(
            Text(
                f"Nothing was imported: the limit is {MAX_LINES_AND_CELLS:,} lines and table cells. Split the file.",
                f"没有导入：行数和表格单元格合计最多 {MAX_LINES_AND_CELLS:,} 个。请拆分文件。",
            )
        )
    text = _without_our_blocks(text)
    items = list(items_in(text))
    if _folded(section):
        return Reading(list(_section(items, section)))
    stock = {item for item in items if is_stock(item)}
    items = [item for item in items if item not in stock and not is_machine_made(item)]
    if ask:
        lines, safe = text.split("\n"), masked(text).split("\n")
        # Masked whole, since a credential's label may be on another line.
        hidden = {at for at, line in enumerate(lines) if safe[at : at + 1] != [line]}
        withheld = {one for one in items if not hidden.isdisjoint(one.lines) or is_private(one.text, *one.labels)}
        reading = _with_model(ask, [item for item in items if item not in withheld])
        reading.offers += _by_wording(item for item in items if item in withheld)
    else:
        reading = Reading(list(_by_wording(items)))
    reading.offers.sort(key=lambda offer: offer.line)
    if stock:
        reading.notes.append(
            Text(
                f"Passed over {counted(len(stock), 'item')} of OpenClaw's template. --section takes those too.",
                f"已跳过 {len(stock)} 条 OpenClaw 模板自带的内容。用 --section 可以照样导入。",
            )
        )
    return reading


def _without_our_blocks(text: str) -> str:
    """Blank lines take their place, so that the others keep their numbers."""
    document = Document.parse(text.encode())
    gap = b"\n" * (text.count("\n") - document.theirs.count(b"\n"))
    return (document.theirs[: document.position] + gap + document.theirs[document.position :]).decode()


def _section(items: Sequence[Item], section: str) -> Iterator[Offer]:
    wanted = _folded(section)
    named = {label: wanted in _folded(label) for label in dict.fromkeys(one for item in items for one in item.labels)}
    if not any(named.values()):
        known = listed(dict.fromkeys(one for item in items for one in (item.title, *item.headings) if one), 20)
        raise UsageError(
            Text(
                f'No section with any text is called "{section}". There are: {known.en}',
                f"没有叫「{section}」且有内容的小节。现有：{known.zh}",
            )
        )
    for item in items:
        if label := next(filter(named.get, item.labels), ""):
            yield _offer(item, label)


def _by_wording(items: Iterable[Item]) -> Iterator[Offer]:
    for _, group in groupby(items, lambda item: (item.labels, item.kind)):
        alike = list(group)
        if not is_step(alike[0]):
            yield from map(_offer, filter(reads_as_rule, alike))
        elif any(map(reads_as_rule, alike)):
            whole = _offer(replace(alike[0], text="; ".join(dict.fromkeys(item.text for item in alike))))
            yield from [whole] if len(whole.text) <= MAX_RULE_CHARS else map(_offer, filter(reads_as_rule, alike))


def _with_model(ask: Ask, items: Sequence[Item]) -> Reading:
    reading, batches = Reading(), batches_of(items)
    failures, unanswered = 0, list[Item]()
    for batch in batches[:MAX_CALLS]:
        picks = picked(ask, batch) if failures < _MAX_FAILURES_IN_A_ROW else None
        failures = failures + 1 if picks is None else 0
        unanswered += batch if picks is None else []
        reading.offers += (offer for sources, wording in picks or () for offer in _offers_for(sources, wording))
    beyond = [item for batch in batches[MAX_CALLS:] for item in batch]
    reading.offers += _by_wording([*unanswered, *beyond])
    if unanswered:
        reading.notes.append(
            Text(
                f"The model gave no answer for {len(unanswered)} of {counted(len(items), 'item')}, so those were "
                "judged by their wording alone. Check it with `sayonce doctor`.",
                f"{len(items)} 条内容中有 {len(unanswered)} 条模型没有回答，只按措辞判断。"
                "可用 `sayonce doctor` 检查模型。",
            )
        )
    if beyond:
        line = beyond[0].lines.start + 1
        reading.notes.append(
            Text(
                f"The model did not read from line {line} on, as the limit is {MAX_CALLS} calls. That part was judged "
                "by its wording alone. To have it read, import it as a file of its own.",
                f"最多调用模型 {MAX_CALLS} 次，所以第 {line} 行起模型没有读，只按措辞判断。"
                "如需模型读，请把这部分另存后导入。",
            )
        )
    return reading


def _offers_for(sources: Sequence[Item], wording: str) -> Iterable[Offer]:
    first = _offer(sources[0])
    if len(sources) == 1 and (not wording or fingerprint(wording) == fingerprint(first.text)):
        return [first]
    # The model says that these do not stand alone as written, so its pick is not enough to offer them so.
    own_words = tuple(_by_wording(sources))
    if not is_faithful(wording, sources):
        return own_words
    return [replace(first, text=wording, reworded=True, fallbacks=own_words)]


def _offer(item: Item, section: str = "") -> Offer:
    return Offer(item.lines.start + 1, standing_alone(item, section), item.text)


def _folded(words: str) -> str:
    return half_width(words).casefold().lstrip("# ").rstrip(": ")

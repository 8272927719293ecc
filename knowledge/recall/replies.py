"""Formats what recall found, for a chat or the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from knowledge.recall import memory_bank
from knowledge.recall.access import RecallAudience
from knowledge.recall.answer import Recalled, answered
from knowledge.recall.passages import MAX_PASSAGE_CHARS
from knowledge.recall.query import Query, parse_query
from knowledge.recall.recall import Recall
from knowledge.recall.view import Hit
from relay.base import Text, shortened
from relay.context import Context

_MAX_CHAT_HITS = 5
_MAX_CHAT_CHARS = 800  # About one screen of a phone.
_MAX_LESSER_HIT_CHARS = 160
_MAX_OTHER_HITS = 3

_NOTHING = Text("Nothing found. Try other words.", "没有找到。换个说法试试。")
_UNANSWERED = Text("The notes that I found do not answer that. The nearest:", "找到的笔记里没有答案。最接近的是：")
_ALSO = Text("Also found, and not shown to the model:", "另外找到（没有发给模型）：")


def format_answer(
    context: Context,
    recall: Recall,
    question: str,
    audience: RecallAudience,
    withheld: Iterable[str] = (),
    *,
    in_chat: bool = False,
) -> Text:
    """What /recall says: the model's answer and its sources, or else the hits. It may wait for the model."""
    query, warnings = parse_query(context, question), list[Text]()
    search = partial(recall.search, audience=audience, withheld=withheld, warn=warnings.append)
    found = answered(context, question, query, search, partial(recall.around, audience=audience, withheld=withheld))
    return Text.lines([_format_found(found, query, audience, in_chat=in_chat), *warnings])


def _format_found(found: Recalled, query: Query, audience: RecallAudience, *, in_chat: bool) -> Text:
    if found.answer:
        answer = Text.verbatim(audience.redacted(found.answer))
        unread = [_ALSO, _format_hits(found.unread[:_MAX_OTHER_HITS])] if found.unread else []
        return Text.lines([answer, _format_hits(found.hits), *unread])
    if not found.hits:
        return _format_nothing(query)
    if found.is_unanswered:
        return Text.lines([_UNANSWERED, _format_hits(found.hits[:_MAX_OTHER_HITS])])
    return _format_for_chat(found.hits) if in_chat else _format_hits(found.hits)


def _format_for_chat(hits: Sequence[Hit]) -> Text:
    """The best hit whole, and as many others as fit, cut if need be."""
    if len(hits) <= _MAX_CHAT_HITS and len(_format_hits(hits).en) <= _MAX_CHAT_CHARS:
        return _format_hits(hits)
    best, *others = hits
    others = [replace(hit, text=shortened(hit.text, _MAX_LESSER_HIT_CHARS)) for hit in others]
    # Memory Bank's hits come last whatever their worth, so the first of them keeps its place.
    memory = [hit for hit in others if hit.kind == memory_bank.KIND][:1]
    others = [hit for hit in others if hit not in memory][: _MAX_CHAT_HITS - 1 - len(memory)]
    while others and len(_format_hits([best, *others, *memory]).en) > _MAX_CHAT_CHARS:
        others.pop()
    shown = [best, *others, *memory]
    more = len(hits) - len(shown)
    rest = Text(
        f"+{more} more: add a word, a day or an agent's name.", f"另有 {more} 条：可加上关键词、日期或 Agent 名。"
    )
    return Text.lines([_format_hits(shown), *([rest] if more else [])])


def _format_hits(hits: Sequence[Hit]) -> Text:
    lines = (
        f"• {shortened(hit.text, MAX_PASSAGE_CHARS)}\n  {hit.agent or hit.kind} · {hit.date} · {hit.source}"
        for hit in hits
    )
    return Text.verbatim("\n".join(lines))


def _format_nothing(query: Query) -> Text:
    limits = ", ".join(
        map(str, [*sorted(query.agents if query.is_sure_of_agents else ()), *filter(None, [query.days])])
    )
    if not limits:
        return _NOTHING
    return Text(
        f"Nothing found for {limits}. Try other words, or leave that out.",
        f"在 {limits} 范围内没有找到。换个说法，或去掉这个限定。",
    )

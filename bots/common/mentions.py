"""Strips the mention that addresses the bot, and keeps one that is part of the sentence."""

import re

from relay.nlp.subjects import needs_a_subject

_LEAD_IN = re.compile(
    r"(?:[\s,，、:：]|@[^\s@]++|<@[^>]*+>|[/／]\w++|(?:hey|hi|ok|please|remember)\b|[请請]|(?:私下)?[记記]住)*+",
    re.IGNORECASE,
)
_EXPECTS_OBJECT = re.compile(
    r"(?:\b(?:to|with|by|from|for|of|via|through|and|or|except|cc|ask|tell|mention)|[给給找问問和跟是由向]|抄送|通知)\s*\Z",
    re.IGNORECASE,
)


def strip_bot_mention(text: str, mention: str, *, private: bool) -> str:
    """The text without the mention that addresses the bot. `mention` is the pattern of its mentions on the wire.

    It comes before the first real word or, in a group, at the very end. "Only @bot may post" keeps its subject.
    """
    if not (found := re.search(mention, text)):
        return text.strip()
    before, after = text[: found.start()], text[found.end() :]
    if not _LEAD_IN.fullmatch(before):
        rest = re.sub(rf"(?:{mention})\s*\Z", "", text)
        return (text if private or _EXPECTS_OBJECT.search(rest[-20:]) else rest).strip()
    if before[-1:].isspace() and before.strip() and needs_a_subject(after):
        return text.strip()
    # In "/remember@bot text" the space still separates two words.
    rest = after if before[-1:].strip() else re.sub(r"\A[,，:：]? ?", "", after)
    return (before + rest).strip()

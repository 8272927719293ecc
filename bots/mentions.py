"""Tells a mention that calls the bot from one that is part of what was said."""

import re

_LEAD_IN = re.compile(
    r"(?:[\s,，、:：]|@[^\s@]++|<@[^>]*+>|[/／]\w++|(?:hey|hi|ok|please|remember)\b|[请請]|(?:私下)?[记記]住)*+",
    re.IGNORECASE,
)


def without_call(text: str, mention: str, *, private: bool) -> str:
    """The text without the mention that calls the bot. `mention` is the pattern of the bot's mentions on the wire.

    A call comes before the first real word or, in a group, at the very end. "Only @bot may post" keeps its subject.
    """
    if not (found := re.search(mention, text)):
        return text.strip()
    before, after = text[: found.start()], text[found.end() :]
    if not _LEAD_IN.fullmatch(before):
        return (text if private else re.sub(rf"(?:{mention})\s*\Z", "", text)).strip()
    # In "/remember@bot text" the space still separates two words.
    rest = after if before[-1:].strip() else re.sub(r"\A[,，:：]? ?", "", after)
    return (before + rest).strip()

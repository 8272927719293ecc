"""A Reply as the body of a Discord message."""

import re
from typing import Any

import discord

from bots.common.encoding import encodable
from relay.base.text import shortened, utf16_length
from relay.chat.reply import Button, Reply

Body = dict[str, Any]

# Discord does not say what it counts. UTF-16 units are the strictest reading.
CONTENT_LIMIT = 2000
TITLE_LIMIT = 256
DESCRIPTION_LIMIT = 4096
LABEL_LIMIT = 80
ROW_WIDTH = 5
BUTTON_LIMIT = 25

# discord.utils.escape_markdown lets <@id>, <t:…>, numbered lists and markup inside [masked](links) through.
_MARKUP = re.compile(
    r"(?P<link>https?://[^\W_][^\s<]*+(?!<))"
    r"|https?:/(?=/)"  # Any other link would swallow the backslash that follows it, so it stays text.
    r"|^[ \t]*[-#>]"
    r"|^[ \t]*\d+\.(?=\s)"
    r"|[\\*_~|`<\[]",
    re.MULTILINE,
)


def _escape(text: str) -> str:
    # A backslash inside a link would be shown, and break it.
    return _MARKUP.sub(lambda found: found["link"] or f"{found[0][:-1]}\\{found[0][-1]}", encodable(text))


def _description(reply: Reply) -> str:
    """Sections are not embed fields, which stop at 1,024 characters and need both a name and a value."""
    paragraphs = [_escape(reply.text)]
    for section in reply.sections:
        heading = f"**{_escape(section.heading)}**" if section.heading else ""
        paragraphs.append("\n".join(filter(None, (heading, _escape(section.text)))))
    return "\n\n".join(filter(None, paragraphs))


def _button(button: Button) -> Body:
    label = button.label if utf16_length(button.label) <= LABEL_LIMIT else shortened(button.label, LABEL_LIMIT // 2)
    return {
        "type": discord.ComponentType.button.value,
        "style": discord.ButtonStyle.secondary.value,
        "label": label,
        "custom_id": button.command,  # The press carries all we need, so it works after a restart.
    }


def _envelope(reply: Reply) -> Body:
    # Discord refuses a message in which two buttons share a custom_id.
    buttons = list({button.command: _button(button) for button in reply.buttons}.values())
    rows = [
        {"type": discord.ComponentType.action_row.value, "components": buttons[start : start + ROW_WIDTH]}
        for start in range(0, len(buttons), ROW_WIDTH)
    ]
    return {"allowed_mentions": {"parse": [], "replied_user": False}, "components": rows}


def plain_body(reply: Reply) -> Body:
    no_previews = discord.MessageFlags(suppress_embeds=True).value
    return _envelope(reply) | {"content": _escape(reply.plain()), "flags": no_previews}


def card_body(reply: Reply) -> Body:
    title, description = _escape(reply.title) or None, _description(reply) or None
    embed = discord.Embed(title=title, description=description, colour=discord.Colour.blurple())
    return _envelope(reply) | {"embeds": [embed.to_dict()]}


def fits_plain(reply: Reply) -> bool:
    return len(reply.buttons) <= BUTTON_LIMIT and utf16_length(_escape(reply.plain())) <= CONTENT_LIMIT


def fits(reply: Reply) -> bool:
    if not reply.is_card:
        return fits_plain(reply)
    return (
        len(reply.buttons) <= BUTTON_LIMIT
        and utf16_length(_escape(reply.title)) <= TITLE_LIMIT
        and utf16_length(_description(reply)) <= DESCRIPTION_LIMIT
    )

"""Request bodies for Discord: a Reply as a message, and the menu as application commands."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import discord

from bots.common.formatting import format_card
from relay.base import Text, encodable, shortened, utf16_length
from relay.chat.adapter import MenuEntry
from relay.chat.reply import Button, Reply

Body = dict[str, Any]

# Discord does not say what it counts. UTF-16 units are the strictest reading.
MAX_CONTENT_CHARS = 2000
MAX_TITLE_CHARS = 256
MAX_DESCRIPTION_CHARS = 4096
MAX_LABEL_CHARS = 80
BUTTONS_PER_ROW = 5
MAX_BUTTONS = 25
MAX_COMMAND_DESCRIPTION_CHARS = 100

REMEMBER_THIS = Text("Remember this", "记住这条")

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
    return format_card(replace(reply, title=""), lambda heading: heading and f"**{_escape(heading)}**", _escape)


def _button(button: Button) -> Body:
    is_too_long = utf16_length(button.label) > MAX_LABEL_CHARS
    return {
        "type": discord.ComponentType.button.value,
        "style": discord.ButtonStyle.secondary.value,
        "label": shortened(button.label, MAX_LABEL_CHARS // 2) if is_too_long else button.label,
        "custom_id": button.command,  # The press carries all we need, so it works after a restart.
    }


def _envelope(reply: Reply) -> Body:
    # Discord refuses a message in which two buttons share a custom_id.
    buttons = list({button.command: _button(button) for button in reply.buttons}.values())
    rows = [
        {"type": discord.ComponentType.action_row.value, "components": buttons[start : start + BUTTONS_PER_ROW]}
        for start in range(0, len(buttons), BUTTONS_PER_ROW)
    ]
    return {"allowed_mentions": {"parse": [], "replied_user": False}, "components": rows}


def plain_body(reply: Reply) -> Body:
    no_previews = discord.MessageFlags(suppress_embeds=True).value
    return _envelope(reply) | {"content": _escape(reply.plain()), "flags": no_previews}


def card_body(reply: Reply) -> Body:
    title = _escape(reply.title) or None
    embed = discord.Embed(title=title, description=_description(reply) or None, colour=discord.Colour.blurple())
    return _envelope(reply) | {"embeds": [embed.to_dict()]}


def fits_plain(reply: Reply) -> bool:
    return len(reply.buttons) <= MAX_BUTTONS and utf16_length(_escape(reply.plain())) <= MAX_CONTENT_CHARS


def fits(reply: Reply) -> bool:
    if not reply.is_card:
        return fits_plain(reply)
    return (
        len(reply.buttons) <= MAX_BUTTONS
        and utf16_length(_escape(reply.title)) <= MAX_TITLE_CHARS
        and utf16_length(_description(reply)) <= MAX_DESCRIPTION_CHARS
    )


def application_commands(menu: Sequence[MenuEntry]) -> list[Body]:
    message_menu = {
        "type": discord.AppCommandType.message.value,
        "name": REMEMBER_THIS.en,
        "name_localizations": {"zh-CN": REMEMBER_THIS.zh},
    }
    # In servers and the bot's own DMs only, so a chat outside any server is always private.
    where = {
        "contexts": discord.app_commands.AppCommandContext(guild=True, dm_channel=True).to_array(),
        "integration_types": discord.app_commands.AppInstallationType(guild=True).to_array(),
    }
    return [command | where for command in (*map(_slash_command, menu), message_menu)]


def _slash_command(entry: MenuEntry) -> Body:
    option = {
        "type": discord.AppCommandOptionType.string.value,
        "name": "text",
        "description": shortened(entry.argument, MAX_COMMAND_DESCRIPTION_CHARS),
        "required": False,
    }
    return {
        "type": discord.AppCommandType.chat_input.value,
        "name": entry.name,
        "description": shortened(entry.summary, MAX_COMMAND_DESCRIPTION_CHARS),
        "options": [option] if entry.argument else [],
    }

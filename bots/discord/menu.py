"""The relay's menu as Discord application commands."""

from collections.abc import Sequence

import discord

from bots.discord.outbound import Body
from relay.base.text import Text, shortened
from relay.chat.adapter import MenuEntry

DESCRIPTION_LIMIT = 100
REMEMBER_THIS = Text("Remember this", "记住这条")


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
        "description": shortened(entry.argument, DESCRIPTION_LIMIT),
        "required": False,
    }
    return {
        "type": discord.AppCommandType.chat_input.value,
        "name": entry.name,
        "description": shortened(entry.summary, DESCRIPTION_LIMIT),
        "options": [option] if entry.argument else [],
    }

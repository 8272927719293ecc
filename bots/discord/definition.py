"""Discord's settings and set-up steps."""

from pydantic import SecretStr

from bots.common.definition import PlatformDefinition, PlatformSettings
from relay.base import Text
from relay.base.setting_types import Secret, SocketAddress


class DiscordSettings(PlatformSettings):
    token: Secret = SecretStr("")
    """Of the [Discord bot](discord.md)."""
    gateway_url: SocketAddress = ""
    """Instead of Discord's own gateway."""


DEFINITION = PlatformDefinition(
    title=Text.verbatim("Discord"),
    settings=DiscordSettings,
    credentials=("token",),
    adapter="bots.discord.adapter:DiscordAdapter",
    steps=Text(
        "1. At discord.com/developers/applications, choose New Application.\n"
        "2. Under Bot, turn on Message Content Intent, then choose Reset Token and copy it.\n"
        "3. Under OAuth2, URL Generator, tick bot and applications.commands, then View Channels, Send Messages, Send "
        "Messages in Threads, Embed Links and Read Message History. Open that URL to add it to your server.",
        "1. 在 discord.com/developers/applications 点 New Application。\n"
        "2. 在 Bot 页打开 Message Content Intent，再点 Reset Token 并复制令牌。\n"
        "3. 在 OAuth2 的 URL Generator 里勾选 bot 和 applications.commands，以及 View Channels、Send Messages、"
        "Send Messages in Threads、Embed Links、Read Message History，打开生成的链接把它加进服务器。",
    ),
    openclaw_key="token",
    openclaw_variable="DISCORD_BOT_TOKEN",
)

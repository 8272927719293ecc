"""Telegram's settings and set-up steps."""

from pydantic import SecretStr

from bots.common.definition import PlatformDefinition, PlatformSettings
from relay.base import Text
from relay.base.setting_types import Secret


class TelegramSettings(PlatformSettings):
    token: Secret = SecretStr("")
    """Of the [Telegram bot](telegram.md)."""


DEFINITION = PlatformDefinition(
    title=Text.verbatim("Telegram"),
    settings=TelegramSettings,
    credentials=("token",),
    adapter="bots.telegram.adapter:TelegramAdapter",
    steps=Text(
        "1. Send /newbot to @BotFather, and copy the token.\n"
        "2. For groups, also send it /setprivacy and choose Disable, before you add the bot to them.",
        "1. 给 @BotFather 发 /newbot，复制令牌。\n2. 如果要在群里用，拉它进群之前再发 /setprivacy 并选 Disable。",
    ),
    openclaw_key="botToken",
    openclaw_variable="TELEGRAM_BOT_TOKEN",
)

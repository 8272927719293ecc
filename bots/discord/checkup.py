"""What Discord will say about a bot without a gateway connection or a post."""

from collections.abc import Sequence

from discord import ApplicationFlags

from bots.discord.delivery import channel_of
from bots.discord.errors import as_problems
from bots.discord.rest import Rest
from relay.base.address import Chat
from relay.base.text import Text
from relay.chat.adapter import SetupFault, Undeliverable

NO_MESSAGE_CONTENT = Text(
    "In servers the bot hears only its menus, buttons and mentions. To let it read plain messages, "
    "turn on Message Content Intent in the Developer Portal under Bot, then restart sayonce.",
    "在服务器里，机器人只能收到菜单命令、按钮和 @ 它的消息。要让它读到普通消息，"
    "请在开发者后台的 Bot 页面开启 Message Content Intent，然后重启 sayonce。",
)
NO_INTERACTIONS = Text(
    "Slash commands and buttons go to another address. Clear Interactions Endpoint URL in the Developer Portal.",
    "斜杠命令和按钮被发往了别的地址。请在开发者后台清空 Interactions Endpoint URL。",
)
_MESSAGE_CONTENT = ApplicationFlags(gateway_message_content=True, gateway_message_content_limited=True).value


async def flaws(rest: Rest, chats: Sequence[Chat]) -> list[SetupFault]:
    with as_problems():
        application = await rest.request("GET", "/oauth2/applications/@me")
    found = []
    if not application.get("flags", 0) & _MESSAGE_CONTENT:
        found.append(SetupFault("intent", NO_MESSAGE_CONTENT, broken=False))
    if application.get("interactions_endpoint_url"):
        found.append(SetupFault("interactions", NO_INTERACTIONS))
    for chat in chats:
        try:
            with as_problems():
                await rest.request("GET", "/channels/{channel_id}", channel_id=await channel_of(rest, chat))
        except Undeliverable as refusal:
            found.append(SetupFault("target", refusal.text, chat=chat))
    return found

"""Translates Discord's failures into the relay's errors. None repeats a URL, because URLs can hold tokens."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from relay.base import Text, UserError, shortened
from relay.base.tls import certificate_fault
from relay.chat.adapter import Misconfigured, TryAgain, Undeliverable

AUTHENTICATION_FAILED = 4004  # A gateway close code.

BAD_TOKEN = Text(
    "Discord rejected the bot token. Reset it in the Developer Portal under Bot, and set discord.token to the new one.",
    "Discord 拒绝了机器人令牌。请在开发者后台的 Bot 页面重置令牌，并填入 discord.token。",
)
BAD_ADDRESS = Text(
    "There is no Discord API at the configured address. Check discord.api_base, discord.gateway_url and discord.proxy.",
    "配置的地址不是 Discord 接口。请检查 discord.api_base、discord.gateway_url 和 discord.proxy。",
)
UNKNOWN_CHANNEL = Text(
    "Discord has no such channel. Check its id, or choose another channel.",
    "Discord 中没有这个频道。请检查频道 ID，或换一个频道。",
)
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
_REFUSALS = {
    10003: UNKNOWN_CHANNEL,
    50001: Text(
        "The bot cannot see this Discord channel. Invite it to the server and give it View Channel.",
        "机器人看不到这个 Discord 频道。请把它邀请进服务器，并授予“查看频道”权限。",
    ),
    50007: Text(
        "Discord does not let the bot message this user. Share a server with it and allow direct messages there.",
        "Discord 不允许机器人私信该用户。请与机器人加入同一个服务器，并允许该服务器的成员发私信。",
    ),
    50013: Text(
        "The bot may not post in this Discord channel. Give it Send Messages and Send Messages in Threads.",
        "机器人无权在这个 Discord 频道发言。请授予“发送消息”和“在子区内发送消息”权限。",
    ),
    200000: Text(
        "The server's AutoMod blocked the message. Exempt the bot's role in the server's AutoMod settings.",
        "消息被服务器的 AutoMod 拦截。请在 AutoMod 设置中豁免机器人的身份组。",
    ),
}


def unreachable(cause: str, error: Exception | None = None) -> TryAgain:
    return TryAgain(
        certificate_fault(error)
        or Text(
            f"Cannot reach Discord ({cause}). If this lasts, check the network and discord.proxy.",
            f"连不上 Discord（{cause}）。如果一直如此，请检查网络和 discord.proxy。",
        )
    )


def rate_limited(seconds: float) -> TryAgain:
    return TryAgain(
        Text(f"Discord asked the bot to wait {seconds:g} s.", f"Discord 要求机器人等待 {seconds:g} 秒。"), seconds
    )


def _translate(error: discord.HTTPException) -> UserError:
    if error.status == 401:
        return Misconfigured(BAD_TOKEN)
    # Without one of Discord's own codes, the answer came from something in between.
    if not error.code and error.status in (404, 405):
        return Misconfigured(BAD_ADDRESS)
    if error.status >= 500 or (not error.code and error.status in (403, 407, 408, 429)):
        return unreachable(f"HTTP {error.status}")
    detail = f"{error.code}: {shortened(error.text, 200)}" if error.code else f"HTTP {error.status}"
    unlisted = Text(f"Discord refused the request ({detail}).", f"Discord 拒绝了请求（{detail}）。")
    return Undeliverable(_REFUSALS.get(error.code, unlisted))


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure:
        raise Misconfigured(BAD_TOKEN) from None
    except discord.RateLimited as error:
        raise rate_limited(error.retry_after) from None
    except discord.HTTPException as error:
        raise _translate(error) from None
    except discord.ConnectionClosed as error:
        if error.code == AUTHENTICATION_FAILED:
            raise Misconfigured(BAD_TOKEN) from None
        raise unreachable(f"WebSocket {error.code}") from None
    except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
        raise Misconfigured(BAD_ADDRESS) from None
    except (aiohttp.ClientError, OSError) as error:
        raise unreachable(type(error).__name__, error) from None

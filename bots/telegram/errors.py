"""python-telegram-bot's errors as the relay's, with the token kept out of them and out of the logs."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram.error import BadRequest, ChatMigrated, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError

from relay.base import Text, shortened
from relay.base.tls import certificate_fault
from relay.chat.adapter import ChatMoved, Misconfigured, TryAgain, Undeliverable

BAD_TOKEN = Text(
    "Telegram does not accept the bot token. Copy it again from @BotFather into telegram.token, "
    "and check telegram.api_base if you set it.",
    "Telegram 不接受这个机器人令牌。请从 @BotFather 重新复制到 telegram.token；"
    "如果设置了 telegram.api_base，也请检查。",
)
BAD_PROXY = Text(
    "telegram.proxy is not a usable proxy address. Write it like http://127.0.0.1:7890.",
    "telegram.proxy 不是可用的代理地址。请写成 http://127.0.0.1:7890 这样的形式。",
)
NOT_STORED = Text(
    "A Telegram message could not be stored, and will be fetched again. ",
    "有一条 Telegram 消息没能保存，稍后会重新获取。",
)
_NOT_THE_BOT_API = Text(
    "The server that answered is not Telegram's Bot API. Check telegram.api_base and telegram.proxy.",
    "应答的服务器不是 Telegram Bot API。请检查 telegram.api_base 和 telegram.proxy。",
)
_SECOND_POLLER = Text(
    "Another program is receiving this Telegram bot's messages, perhaps OpenClaw or a second `sayonce serve`. "
    "Stop it, or give sayonce its own bot from @BotFather.",
    "另一个程序正在接收这个 Telegram 机器人的消息，可能是 OpenClaw 或另一个 `sayonce serve`。"
    "请停掉它，或在 @BotFather 为 sayonce 单独创建一个机器人。",
)
WEBHOOK = Text(
    "This Telegram bot's messages go to another program's webhook. Give sayonce its own bot from @BotFather.",
    "这个 Telegram 机器人的消息正发往另一个程序的 webhook。请在 @BotFather 为 sayonce 单独创建一个机器人。",
)


def silence_token_logging() -> None:
    # The token is in every URL. The first two log URLs; the third logs error pages, which may quote one.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    logging.getLogger("telegram.Bot").setLevel(logging.WARNING)
    logging.getLogger("telegram.request.BaseRequest").setLevel(logging.CRITICAL)


@contextmanager
def translated_errors(token: str, *, sending: bool = False) -> Iterator[None]:
    try:
        yield
    except TelegramError as error:
        # Only the half after the colon is secret, and a quoted URL may have escaped the colon.
        detail = re.sub(re.escape(token.rpartition(":")[2] or token), "…", error.message, flags=re.IGNORECASE)
        raise _translate(error, shortened(detail, 160), sending) from None
    except KeyError:  # The SDK takes any JSON for the Bot API's, and looks up "result" in it.
        raise Misconfigured(_NOT_THE_BOT_API) from None


def _translate(error: TelegramError, detail: str, sending: bool) -> Exception:
    # The SDK attaches a cause when the answer was not JSON: then a gateway refused us, not Telegram.
    refused = isinstance(error, BadRequest | Forbidden) and error.__cause__ is None
    match error:
        case InvalidToken():
            return Misconfigured(BAD_TOKEN)
        case Conflict():
            return Misconfigured(WEBHOOK if "webhook" in detail.lower() else _SECOND_POLLER)
        case ChatMigrated():
            return ChatMoved(str(error.new_chat_id))
        case RetryAfter(retry_after=wait):
            return TryAgain(
                Text("Telegram asked the bot to slow down.", "Telegram 要求机器人放慢速度。"),
                after=wait.total_seconds() if isinstance(wait, timedelta) else wait,
            )
        case _ if refused and sending:
            return Undeliverable(
                Text(
                    f"Telegram refused the message ({detail}). Check that the chat exists and the bot may post "
                    "there; in a private chat, press Start or unblock the bot.",
                    f"Telegram 拒收了这条消息（{detail}）。请确认会话存在且机器人有权发言；"
                    "如果是私聊，请先点“开始”或解除屏蔽。",
                )
            )
        case _ if refused:
            return Misconfigured(
                Text(
                    f"Telegram refused the bot ({detail}). Check telegram.token and telegram.api_base.",
                    f"Telegram 拒绝了这个机器人（{detail}）。请检查 telegram.token 和 telegram.api_base。",
                )
            )
    return TryAgain(
        certificate_fault(error)
        or Text(
            f"Cannot reach Telegram ({detail}). If this lasts, check the network, telegram.proxy and "
            "telegram.api_base.",
            f"连不上 Telegram（{detail}）。如果一直如此，请检查网络、telegram.proxy 和 telegram.api_base。",
        )
    )

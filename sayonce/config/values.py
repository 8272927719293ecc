"""The settings values that name a platform: a chat's address and a webhook's URL."""

import re
from typing import Annotated

from pydantic import AfterValidator, SecretStr

from relay.base.address import OPENCLAW
from relay.base.setting_types import InvalidValue, Secret
from relay.base.text import Text, half_width
from sayonce.registry import PLATFORMS


def _chat(address: str) -> str:
    platform, _, chat = (part.strip() for part in half_width(address).partition(":"))
    if platform.lower() == OPENCLAW and re.fullmatch(r"[\w-]+:\S+", chat):
        return f"{OPENCLAW}:{chat}"
    if platform.lower() not in PLATFORMS or not re.fullmatch(r"[^\s:]+(:[^\s:]+)?", chat):
        raise InvalidValue(
            Text(
                "write a chat as PLATFORM:ID, such as telegram:-100123, or as openclaw:CHANNEL:TARGET",
                "聊天请写成 平台:ID（如 telegram:-100123），或 openclaw:渠道:目标",
            )
        )
    return f"{platform.lower()}:{chat}"


def webhook_platform(url: str) -> str | None:
    found = re.match(r"https?://[^/\s]+/(?:(cgi-bin/webhook/send\?)|open-apis/bot/v2/hook/)\S+$", url)
    return ("wecom" if found[1] else "feishu-webhook") if found else None


def _webhook(url: SecretStr) -> SecretStr:
    if url.get_secret_value() and not webhook_platform(url.get_secret_value()):
        raise InvalidValue(
            Text(
                "must be the whole URL of a WeCom or Feishu group's webhook",
                "必须是企业微信或飞书群机器人的完整 webhook 地址",
            )
        )
    return url


ChatAddress = Annotated[str, AfterValidator(_chat)]
Webhook = Annotated[Secret, AfterValidator(_webhook)]

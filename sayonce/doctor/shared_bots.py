"""Finds a bot that OpenClaw and we both use. Credentials are compared here and go nowhere."""

from collections.abc import Iterator
from contextlib import suppress

from relay.agents.openclaw.config import Config
from relay.agents.openclaw.installation import OpenClaw
from relay.base import Text
from relay.base.nested import dig, dig_table
from sayonce.config.settings import Settings
from sayonce.doctor.causes import Cause
from sayonce.registry import platforms

_SHARED = Text(
    "OpenClaw uses this same bot, so the two take each other's messages or commands; create a separate one for "
    "sayonce, and run `sayonce init`",
    "OpenClaw 用的是同一个机器人，两边会互相抢走消息或命令；请为 sayonce 单独创建一个，再运行 `sayonce init`",
)


def shared_bots(openclaw: OpenClaw, settings: Settings) -> Iterator[Cause]:
    for platform, definition in platforms().items():
        ours = settings.platform(platform).connection()[definition.credentials[0]]
        theirs = _credentials(openclaw, platform, definition.openclaw_key, definition.openclaw_variable)
        if ours and _bot_id(ours) in map(_bot_id, theirs):
            yield Cause("shared_bot", _SHARED, platform)


def _bot_id(credential: str) -> str:
    """A Telegram token opens with its bot's id, which outlives a new token."""
    return credential.strip().removeprefix("Bot ").partition(":")[0]


def _credentials(openclaw: OpenClaw, platform: str, key: str, fallback: str) -> Iterator[str]:
    config = openclaw.config()
    channel = config.get("channels", platform)
    if not isinstance(channel, dict) or channel.get("enabled") is False:
        return
    for account in (channel, *dig_table(channel, "accounts").values()):
        if dig(account, "enabled") is False:
            continue
        if file := _resolved(config, dig(account, "tokenFile")):
            with suppress(OSError, ValueError):
                if (path := openclaw.expand_home(file)).is_file():
                    yield path.read_text()
        elif written := dig(account, key):
            yield _resolved(config, written)
        elif account is channel:
            yield config.variables.get(fallback, "")


def _resolved(config: Config, written: object) -> str:
    if dig(written, "source") == "env":
        return config.variables.get(str(dig(written, "id")), "")
    return config.expand_or(written, "") if isinstance(written, str) else ""

"""Checks the bots in the settings, and asks for new ones."""

import asyncio
from collections.abc import Mapping

from pydantic import ValidationError

from bots.common.definition import PlatformSettings
from relay.base import Text, UserError, half_width, listed
from relay.chat.adapter import TryAgain
from sayonce.config.keys import is_secret
from sayonce.config.save import save
from sayonce.registry import PLATFORMS, platforms
from sayonce.terminal.prompts import ask, can_ask
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.platforms import adapter_builders, build_adapter

_INTRO = Text(
    "\nA bot of sayonce's own adds buttons, and hears corrections in your groups. It cannot be OpenClaw's bot.",
    "\n给 sayonce 单独建一个机器人，就能用按钮，还能听到群里的纠正。不能和 OpenClaw 共用同一个机器人。",
)
_SETTING_NAMES = {
    "app_id": Text("The App ID", "应用的 App ID"),
    "app_secret": Text("The App Secret (not shown as you type)", "应用的 App Secret（输入时不显示）"),
    "token": Text("The bot's token (not shown as you type)", "机器人的令牌（输入时不显示）"),
    "proxy": Text("A proxy, if this network needs one", "代理地址，网络需要代理时才填"),
}
_BAD_PROXY = Text("Write the proxy like http://127.0.0.1:7890", "代理请写成 http://127.0.0.1:7890")


def set_up_bots(terminal: Terminal) -> dict[str, bool]:
    """Returns whether the bot works, for each platform that now has one."""
    settings = terminal.app.settings
    bots = {name: not _check_bot(terminal, name, {}) for name in adapter_builders(settings)}
    for name in [name for name, works in bots.items() if not works]:
        bots[name] = _add_bot(terminal, name, {})
    if can_ask() and not bots:
        terminal.say(_INTRO)
    while choices := [name for name in PLATFORMS if not bots.get(name)]:
        titles = [platforms()[name].title for name in choices]
        question = Text(
            f"Add a bot? Type {listed(title.en for title in titles).en}",
            f"要添加机器人吗？输入 {listed(title.zh for title in titles).zh}",
        )
        answer = half_width(ask(terminal, question)).lower()
        if not answer:
            break
        name = next((one for one in choices if answer in (one, *platforms()[one].aliases)), "")
        if not name:
            terminal.say(Text("Type one of those names, or just Enter.", "请输入其中一个名字，或直接回车。"))
        elif _add_bot(terminal, name, platforms()[name].aliases.get(answer, {})):
            bots[name] = True
    return bots


def _add_bot(terminal: Terminal, platform: str, implied: Mapping[str, str]) -> bool:
    if not can_ask():
        return False
    definition = platforms()[platform]
    terminal.say(definition.steps, *([definition.permissions()] if definition.permissions else []))
    while answers := _ask_credentials(terminal, platform):
        answers |= implied
        error = _check_bot(terminal, platform, answers)
        while isinstance(error, TryAgain) and (proxy := ask(terminal, _question(platform, "proxy"))):
            answers["proxy"] = proxy
            error = _check_bot(terminal, platform, answers)
        if not error:
            save(terminal.app.home, {f"{platform}.{key}": value for key, value in answers.items()})
            return True
    return False


def _ask_credentials(terminal: Terminal, platform: str) -> dict[str, str]:
    answers = {}
    for key in platforms()[platform].credentials:
        answers[key] = ask(terminal, _question(platform, key), hidden=is_secret(key))
        if not answers[key]:
            return {}
    return answers


def _question(platform: str, key: str) -> Text:
    what = _SETTING_NAMES.get(key) or Text.verbatim(key)
    return Text(f"  {what.en}, saved as {platform}.{key}", f"  {what.zh}，将保存为 {platform}.{key}")


def _check_bot(terminal: Terminal, platform: str, answers: dict[str, str]) -> UserError | None:
    async def bot_name(tried: PlatformSettings) -> str:
        adapter = build_adapter(platform, tried)
        try:
            return await adapter.check()
        finally:
            await adapter.close()

    settings = terminal.app.settings.platform(platform)
    try:
        given = {key: value for key, value in settings.connection().items() if value}
        name = asyncio.run(bot_name(settings.model_validate(given | answers)))
    except ValidationError:
        error: UserError = TryAgain(_BAD_PROXY)
    except UserError as raised:
        error = raised
    else:
        terminal.success(Text.verbatim(f"{platform}: {name}"))
        return None
    terminal.failure(Text(f"{platform}: {error.text.en}", f"{platform}：{error.text.zh}"))
    return error

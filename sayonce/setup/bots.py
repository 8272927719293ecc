"""Checks the bots in the settings, and asks for new ones."""

import asyncio
import json

from pydantic import ValidationError

from relay.base.errors import UserError
from relay.base.text import Text, half_width, listed
from relay.bus.status import marked
from relay.chat.adapter import TryAgain
from sayonce.config.save import save
from sayonce.config.settings import PlatformSettings
from sayonce.terminal.prompts import ask, can_ask
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.platforms import CREDENTIALS, adapter_builders, build_adapter

_LARK = "https://open.larksuite.com"
_SPELLINGS = {"飞书": "feishu", "飛書": "feishu", "lark": "feishu"}
_WHY = Text(
    "\nA bot of sayonce's own adds buttons, and hears corrections in your groups. It cannot be OpenClaw's bot.",
    "\n给 sayonce 单独建一个机器人，就能用按钮，还能听到群里的纠正。不能和 OpenClaw 共用同一个机器人。",
)
_WHERE_TO_GET = {
    "feishu": Text(
        "1. At open.feishu.cn/app (Lark: open.larksuite.com/app), create a custom app and add the Bot feature.\n"
        "2. Import the scopes below.\n"
        "3. Under Version Management & Release, publish a version.\n"
        "4. The App ID and App Secret are under Credentials & Basic Info.",
        "1. 在 open.feishu.cn/app（Lark：open.larksuite.com/app）创建企业自建应用，并添加「机器人」能力。\n"
        "2. 导入下面的权限。\n"
        "3. 在「版本管理与发布」里发布一个版本。\n"
        "4. App ID 和 App Secret 在「凭证与基础信息」页。",
    ),
    "telegram": Text(
        "1. Send /newbot to @BotFather, and copy the token.\n"
        "2. For groups, also send it /setprivacy and choose Disable, before you add the bot to them.",
        "1. 给 @BotFather 发 /newbot，复制令牌。\n2. 如果要在群里用，拉它进群之前再发 /setprivacy 并选 Disable。",
    ),
    "discord": Text(
        "1. At discord.com/developers/applications, choose New Application.\n"
        "2. Under Bot, turn on Message Content Intent, then choose Reset Token and copy it.\n"
        "3. Under OAuth2, URL Generator, tick bot and applications.commands, then View Channels, Send Messages, Send "
        "Messages in Threads, Embed Links and Read Message History. Open that URL to add it to your server.",
        "1. 在 discord.com/developers/applications 点 New Application。\n"
        "2. 在 Bot 页打开 Message Content Intent，再点 Reset Token 并复制令牌。\n"
        "3. 在 OAuth2 的 URL Generator 里勾选 bot 和 applications.commands，以及 View Channels、Send Messages、"
        "Send Messages in Threads、Embed Links、Read Message History，打开生成的链接把它加进服务器。",
    ),
}


def set_up_bots(terminal: Terminal) -> dict[str, bool]:
    """Each platform that now has a bot, with whether it works."""
    settings = terminal.app.settings
    bots = {name: not _problem_with(terminal, name, {}) for name in adapter_builders(settings)}
    for name in [name for name, works in bots.items() if not works]:
        bots[name] = _add(terminal, name)
    if can_ask() and not bots:
        terminal.say(_WHY)
    while choices := [name for name in CREDENTIALS if not bots.get(name)]:
        names = listed(choices)
        answer = half_width(
            ask(terminal, Text(f"Add a bot? Type {names.en}", f"要添加机器人吗？输入 {names.zh}"))
        ).lower()
        if not answer:
            break
        if (name := _SPELLINGS.get(answer, answer)) not in choices:
            terminal.say(Text("Type one of those names, or just Enter.", "请输入其中一个名字，或直接回车。"))
        elif _add(terminal, name, is_lark=answer == "lark"):
            bots[name] = True
    return bots


def feishu_scopes() -> Text:
    from bots.feishu.checkup import SCOPES  # With it comes the SDK.

    scopes = json.dumps({"scopes": {"tenant": SCOPES, "user": []}})
    return Text(
        f"Feishu's scopes, for Batch import under Permissions & Scopes:\n{scopes}",
        f"飞书所需的权限，可在「权限管理」里「批量导入」：\n{scopes}",
    )


def _add(terminal: Terminal, platform: str, *, is_lark: bool = False) -> bool:
    if not can_ask():
        return False
    terminal.say(_WHERE_TO_GET[platform], *([feishu_scopes()] if platform == "feishu" else []))
    while answers := _ask_credentials(terminal, platform):
        answers |= {"api_base": _LARK} if is_lark else {}
        problem = _problem_with(terminal, platform, answers)
        while isinstance(problem, TryAgain) and (proxy := ask(terminal, Text.verbatim(f"  {platform}.proxy"))):
            answers["proxy"] = proxy
            problem = _problem_with(terminal, platform, answers)
        if not problem:
            save(terminal.app.home, {f"{platform}.{key}": value for key, value in answers.items()})
            return True
    return False


def _ask_credentials(terminal: Terminal, platform: str) -> dict[str, str]:
    answers = {}
    for key in CREDENTIALS[platform]:
        answers[key] = ask(terminal, Text.verbatim(f"  {platform}.{key}"), hidden=key != "app_id")
        if not answers[key]:
            return {}
    return answers


def _problem_with(terminal: Terminal, platform: str, answers: dict[str, str]) -> UserError | None:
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
        problem: UserError = TryAgain(
            Text("Write the proxy like http://127.0.0.1:7890", "代理请写成 http://127.0.0.1:7890")
        )
    except UserError as raised:
        problem = raised
    else:
        terminal.say(marked(Text.verbatim(f"{platform}: {name}"), well=True))
        return None
    terminal.say(marked(Text(f"{platform}: {problem.text.en}", f"{platform}：{problem.text.zh}"), well=False))
    return problem

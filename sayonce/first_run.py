"""`sayonce init`: from nothing to a pairing code. Safe to repeat, and asks nothing without a terminal."""

import asyncio
import sys
from pathlib import Path

import typer
from dotenv import set_key
from pydantic import ValidationError

from relay.chat.adapter import TryAgain
from relay.openclaw.plugin_install import CONVERSATION_ACCESS, install_plugin, plugin_installed
from relay.status import marked
from relay.text import Problem, Text, counted
from sayonce.platforms import CREDENTIALS, adapter_builders, build_adapter
from sayonce.settings import PlatformSettings
from sayonce.terminal import Terminal
from sayonce.upkeep_offer import offer_upkeep

PLUGIN_SOURCE = Path(__file__).with_name("openclaw_plugin")

_WHERE_TO_GET = {
    "feishu": Text(
        "Feishu: create a custom app with a bot at open.feishu.cn/app, and see Credentials & Basic Info.",
        "飞书：在 open.feishu.cn/app 创建带机器人的自建应用，凭证在「凭证与基础信息」页。",
    ),
    "telegram": Text("Telegram: send /newbot to @BotFather.", "Telegram：给 @BotFather 发 /newbot。"),
    "discord": Text(
        "Discord: create an application at discord.com/developers, then Bot, Reset Token.",
        "Discord：在 discord.com/developers 创建应用，然后在 Bot 页点 Reset Token。",
    ),
}


def set_up(terminal: Terminal, *, yes: bool) -> None:
    app = terminal.app
    _write_config(terminal)
    agents = app.relay.team.agents
    if agents:
        terminal.say(Text(f"Found {counted(len(agents), 'agent')}:", f"找到 {len(agents)} 个 Agent："))
        terminal.say(*(Text.verbatim(f"  {agent.id}  {agent.workspace}") for agent in agents))
    for problem in app.relay.team.problems:
        terminal.say(marked(problem, well=False))
    if sys.stdin.isatty():
        terminal.say(
            Text(
                "\nsayonce needs a bot of its own, not OpenClaw's.",
                "\nsayonce 需要自己的机器人，不能和 OpenClaw 共用。",
            )
        )
    bots = [_set_up_platform(terminal, platform) for platform in CREDENTIALS]
    plugin_well = True
    if any(agent.in_openclaw for agent in agents) and not plugin_installed(app.relay.openclaw):
        try:
            offer_plugin(terminal, yes=yes)
        except Problem as problem:
            terminal.say(marked(problem.text, well=False))
            plugin_well = False
    offer_upkeep(terminal)
    if bots == [None] * len(bots):
        terminal.say(
            Text(
                f"No bot is set up yet. Run this again in a terminal, or put a token in {app.home.config_file}.",
                f"还没有配置机器人。请在终端里重新运行，或把令牌写入 {app.home.config_file}。",
            )
        )
    terminal.pair()
    if False in bots or not (agents and plugin_well):
        raise typer.Exit(1)


def offer_plugin(terminal: Terminal, *, yes: bool) -> bool:
    why = Text(
        "\nOpenClaw can stop loading a MEMORY.md that another program has changed. Our plugin runs inside its "
        "gateway and writes our block the safe way. It also adds /remember to OpenClaw's chats, and rules and "
        "recalled notes to agents' runs. For that it reads what is said to agents, so installing sets "
        f"{CONVERSATION_ACCESS} in openclaw.json.",
        "\n如果别的程序改了 MEMORY.md，OpenClaw 可能不再加载它。我们的插件在网关内运行，用安全的方式写入规则。"
        "它还让 OpenClaw 的聊天支持 /remember，并在 Agent 运行时补上规则和相关笔记。为此它要读取发给 Agent 的消息，"
        f"所以安装时会在 openclaw.json 中打开 {CONVERSATION_ACCESS}。",
    )
    if not yes:
        terminal.say(why)
    question = Text("Install the plugin and let it read conversations?", "要安装插件，并允许它读取对话吗？")
    if not (yes or (sys.stdin.isatty() and typer.confirm(question[terminal.language], default=True))):
        terminal.say(
            Text(
                "Not installed. `sayonce plugin install --yes` does it; until then MEMORY.md may stay pending.",
                "未安装。之后可运行 `sayonce plugin install --yes`；在此之前 MEMORY.md 可能一直待写入。",
            )
        )
        return False
    install_plugin(terminal.app.relay.openclaw, PLUGIN_SOURCE)
    terminal.say(
        marked(Text("The plugin is installed, and may read conversations.", "插件已安装，可以读取对话。"), well=True)
    )
    return True


def _write_config(terminal: Terminal) -> None:
    """A service may start with another locale, so the language chosen now is written down."""
    file = terminal.app.home.config_file
    if not file.exists():
        file.touch(0o600)
        file.write_text(
            f'language = "{terminal.language}"  # "en" or "zh"\n'
            f'# timezone = "{terminal.app.relay.options.timezone}"\n\n'
            '[briefing]\nschedule = "0 6 * * *"\n',
            encoding="utf-8",
        )


def _set_up_platform(terminal: Terminal, platform: str) -> bool | None:
    """Whether its bot works, or None if it has none."""
    settings = terminal.app.settings.platform(platform)
    configured = platform in adapter_builders(terminal.app.settings)
    if configured and not _problem_with(terminal, platform, settings):
        return True
    if sys.stdin.isatty():
        terminal.say(_WHERE_TO_GET[platform])
        while answers := _ask_credentials(terminal, platform):
            problem = _problem_with(terminal, platform, settings, answers)
            while isinstance(problem, TryAgain) and (proxy := _ask(terminal, f"{platform}.proxy")):
                answers["proxy"] = proxy
                problem = _problem_with(terminal, platform, settings, answers)
            if not problem:
                _save(terminal.app.home.env_file, platform, answers)
                return True
    return False if configured else None


def _ask_credentials(terminal: Terminal, platform: str) -> dict[str, str]:
    answers = {}
    for key in CREDENTIALS[platform]:
        answers[key] = _ask(terminal, f"{platform}.{key}", hidden=key != "app_id")
        if not answers[key]:
            return {}
    return answers


def _ask(terminal: Terminal, setting: str, *, hidden: bool = False) -> str:
    question = Text(f"  {setting} (Enter to skip)", f"  {setting}（回车跳过）")[terminal.language]
    return str(typer.prompt(question, default="", show_default=False, hide_input=hidden)).strip()


def _problem_with(
    terminal: Terminal, platform: str, settings: PlatformSettings, answers: dict[str, str] | None = None
) -> Problem | None:
    async def bot_name(tried: PlatformSettings) -> str:
        adapter = build_adapter(platform, tried)
        try:
            return await adapter.check()
        finally:
            await adapter.close()

    try:
        given = {key: value for key, value in settings.connection().items() if value}
        name = asyncio.run(bot_name(settings.model_validate(given | (answers or {}))))
    except ValidationError:
        problem: Problem = TryAgain(
            Text("Write the proxy like http://127.0.0.1:7890", "代理请写成 http://127.0.0.1:7890")
        )
    except Problem as raised:
        problem = raised
    else:
        terminal.say(marked(Text.verbatim(f"{platform}: {name}"), well=True))
        return None
    terminal.say(marked(Text(f"{platform}: {problem.text.en}", f"{platform}：{problem.text.zh}"), well=False))
    return problem


def _save(env_file: Path, platform: str, answers: dict[str, str]) -> None:
    env_file.touch(0o600)
    for key, value in answers.items():
        set_key(env_file, f"SAYONCE_{platform}__{key}".upper(), value)
    env_file.chmod(0o600)

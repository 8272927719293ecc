"""Offers and installs the OpenClaw plugin."""

from relay.agents.openclaw.plugin_install import CONVERSATION_ACCESS, install_plugin
from relay.base import Text
from sayonce.doctor.gateway import PLUGIN_SOURCE
from sayonce.terminal.prompts import confirm
from sayonce.terminal.terminal import Terminal

_INTRO = Text(
    "\nOur plugin for OpenClaw adds /remember to the chats you already have with your agents, so you need no new bot. "
    "It also writes MEMORY.md in the way that keeps OpenClaw loading it, and adds rules and recalled notes to agents' "
    "runs. For that it reads what is said to agents, so installing allows that in openclaw.json "
    f"({CONVERSATION_ACCESS}). "
    "On Feishu it fetches your corrections as you typed them, with the app that OpenClaw has there.",
    "\n装上我们的 OpenClaw 插件，就能在现有的聊天里发「记住：……」定规则，不必新建机器人。"
    "它还会用安全的方式写入 "
    "MEMORY.md，保证 OpenClaw 继续加载，并在 Agent 运行时补上规则和相关笔记。为此它要读取发给 Agent 的消息，"
    f"所以安装时会在 openclaw.json 中打开这项权限（{CONVERSATION_ACCESS}）。"
    "在飞书上，它会用 OpenClaw 的飞书应用读取你发的纠正的原文。",
)
_QUESTION = Text("Install the plugin and let it read conversations?", "要安装插件，并允许它读取对话吗？")
_DECLINED = Text(
    "Not installed. `sayonce plugin install --yes` does it; until then MEMORY.md may stay pending.",
    "未安装。之后可运行 `sayonce plugin install --yes`；在此之前 MEMORY.md 可能一直待写入。",
)
_RESTART = Text(
    "⚠ This OpenClaw loads a plugin only when its gateway starts. Run `openclaw gateway restart` now.",
    "⚠ 这个版本的 OpenClaw 只在网关启动时加载插件。请现在运行 `openclaw gateway restart`。",
)


def offer_plugin(terminal: Terminal, *, yes: bool) -> bool:
    if not yes:
        terminal.say(_INTRO)
    if not (yes or confirm(terminal, _QUESTION, default=True)):
        terminal.say(_DECLINED)
        return False
    terminal.say(Text("Installing the plugin…", "正在安装插件……"))
    needs_restart = install_plugin(terminal.context.openclaw, PLUGIN_SOURCE)
    terminal.success(Text("The plugin is installed, and may read conversations.", "插件已安装，可以读取对话。"))
    if needs_restart:
        terminal.say(_RESTART)
    return True

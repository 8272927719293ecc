"""Team-wide checks of OpenClaw's settings and of our plugin in its gateway."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, PluginUnreachable
from relay.agents.openclaw.plugin_install import plugin_installed, why_unsupported
from relay.agents.team import Agent
from relay.base import Text, UserError
from relay.base.nested import dig, dig_list
from relay.bus.status import Finding
from sayonce.doctor.causes import Cause

PLUGIN_SOURCE = Path(__file__).parents[1] / "openclaw_plugin"

_HOOK = b"before_prompt_build"
# What the plugin's hooks need, each with OpenClaw's default.
_PERMISSIONS = {
    ("plugins", "entries", "sayonce", "hooks", "allowConversationAccess"): False,
    ("plugins", "entries", "sayonce", "hooks", "allowPromptInjection"): True,
    ("hooks", "internal", "enabled"): True,
}
FLUSH_KEYS = ("agents", "defaults", "compaction", "memoryFlush", "enabled")

_MISSING = Text(
    "The OpenClaw plugin is not installed, so jobs that load no workspace files (light context) get no rules; "
    "run `sayonce plugin install`",
    "尚未安装 OpenClaw 插件，不加载工作区文件（lightContext）的定时任务和心跳收不到规则；"
    "请运行 `sayonce plugin install`",
)
_OUTDATED = Text(
    "The OpenClaw plugin is from another release of sayonce; run `sayonce plugin install`",
    "OpenClaw 插件来自另一个版本的 sayonce；请运行 `sayonce plugin install`",
)
_SWITCHED_OFF = Text(
    "openclaw.json switches our plugin off; run `openclaw plugins enable sayonce`, and check `plugins.enabled`, "
    "`plugins.allow` and `plugins.deny`",
    "openclaw.json 停用了我们的插件；请运行 `openclaw plugins enable sayonce`，"
    "并检查 `plugins.enabled`、`plugins.allow` 和 `plugins.deny`",
)


@dataclass(frozen=True)
class PluginState:
    answers: bool
    adds_rules: bool | None
    """Whether it adds the rules to runs that load no file. None while it cannot be asked."""
    fault: Cause | None = None


def plugin_state(openclaw: OpenClaw, agent: Agent) -> PluginState:
    """`agent` is any one of OpenClaw's."""
    config, unreachable = openclaw.config(), _why_unreachable(openclaw, agent)

    def failing(code: str, text: Text, adds_rules: bool | None = False) -> PluginState:
        # Without OpenClaw's records, no gateway that could load the plugin has run here.
        return PluginState(not unreachable, adds_rules, Cause(code, text, broken=openclaw.tracks_provenance()))

    if unreachable and not plugin_installed(openclaw):
        return failing("plugin_missing", why_unsupported(openclaw) or _MISSING)
    if unreachable and _is_switched_off(openclaw):
        return failing("plugin_off", _SWITCHED_OFF)
    if unreachable:
        text = Text(f"The plugin does not answer: {unreachable.en}", f"插件没有响应：{unreachable.zh}")
        return failing("plugin_unreachable", text, adds_rules=None)
    if (scripts := _scripts(_installed_folder(openclaw))) and not any(_HOOK in script for script in scripts.values()):
        return failing("plugin_outdated", _OUTDATED)
    for keys, default in _PERMISSIONS.items():
        if not (default if config.get(*keys) is None else config.get(*keys)):
            denied = Text(
                "The plugin may not add rules to light-context runs", "插件无权给开了 lightContext 的定时任务添加规则"
            )
            return failing("plugin_access", _with_enable_command(denied, keys))
    return PluginState(answers=True, adds_rules=True)


def outdated_plugin(openclaw: OpenClaw) -> Iterator[Cause]:
    if (scripts := _scripts(_installed_folder(openclaw))) and scripts != _scripts(PLUGIN_SOURCE):
        yield Cause("plugin_outdated", _OUTDATED, broken=False)


def plugin_finding(openclaw: OpenClaw) -> Finding:
    advice = [Text(f"⚠ {cause.text.en}.", f"⚠ {cause.text.zh}。") for cause in outdated_plugin(openclaw)]
    return Finding("plugin_outdated", bool(advice), advice)


def is_flush_off(openclaw: OpenClaw) -> bool:
    return openclaw.config().get(*FLUSH_KEYS) is False


def memory_switches(openclaw: OpenClaw) -> Iterator[Cause]:
    config = openclaw.config()
    if is_flush_off(openclaw):
        off = Text(
            "Memory flush is off, so agents save no notes before a long conversation is compacted",
            "长对话被压缩前，Agent 不会先记笔记（OpenClaw 的 memory flush 已关闭）",
        )
        yield Cause("flush_off", _with_enable_command(off, FLUSH_KEYS), broken=False)
    slot = config.get("plugins", "slots", "memory")
    memory_plugin = slot if isinstance(slot, str) and slot not in ("", "none") else "memory-core"
    if config.get(*(dreaming := ("plugins", "entries", memory_plugin, "config", "dreaming", "enabled"))) is False:
        off = Text(
            "Dreaming is off, so OpenClaw moves nothing from daily notes into MEMORY.md",
            "OpenClaw 不会把每日笔记整理进 MEMORY.md（它的 dreaming 功能已关闭）",
        )
        yield Cause("dreaming_off", _with_enable_command(off, dreaming), broken=False)


def _with_enable_command(fault: Text, keys: tuple[str, ...]) -> Text:
    command = f"`openclaw config set {'.'.join(keys)} true`"
    return fault.then(Text(f"; to change that, run {command}", f"；如需开启，请运行 {command}"))


def _why_unreachable(openclaw: OpenClaw, agent: Agent) -> Text | None:
    try:
        Plugin(openclaw).distrusted(agent.id, agent.workspace, ())
    except UserError as error:  # A refusal is an answer too.
        return error.text if isinstance(error, PluginUnreachable) else None
    return None


def _is_switched_off(openclaw: OpenClaw) -> bool:
    plugins = openclaw.config().get("plugins")
    allowed = dig_list(plugins, "allow")
    return (
        False in (dig(plugins, "enabled"), dig(plugins, "entries", "sayonce", "enabled"))
        or (bool(allowed) and "sayonce" not in allowed)
        or "sayonce" in dig_list(plugins, "deny")
    )


def _installed_folder(openclaw: OpenClaw) -> Path:
    return openclaw.home / "extensions" / "sayonce"


def _scripts(folder: Path) -> dict[str, bytes]:
    try:
        return {script.name: script.read_bytes() for script in folder.glob("*.js")}
    except OSError:
        return {}

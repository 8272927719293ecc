"""What OpenClaw's settings and our plugin in its gateway mean for the whole team."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, PluginUnreachable
from relay.agents.openclaw.plugin_install import plugin_installed, why_unsupported
from relay.agents.team import Agent
from relay.base.errors import UserError
from relay.base.text import Text
from relay.bus.status import Finding
from sayonce.doctor.causes import Cause

_HOOK = b"before_prompt_build"
# What the plugin's hooks need, each with OpenClaw's default.
_PERMISSIONS = {
    ("plugins", "entries", "sayonce", "hooks", "allowConversationAccess"): False,
    ("plugins", "entries", "sayonce", "hooks", "allowPromptInjection"): True,
    ("hooks", "internal", "enabled"): True,
}
_FLUSH = ("agents", "defaults", "compaction", "memoryFlush", "enabled")

_MISSING = Text(
    "The OpenClaw plugin is not installed, so light-context runs get no rules; run `sayonce plugin install`",
    "尚未安装 OpenClaw 插件，开了 lightContext 的定时任务和心跳收不到规则；请运行 `sayonce plugin install`",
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
    """To runs that load no file. None while it cannot be asked."""
    fault: Cause | None = None


def plugin_state(openclaw: OpenClaw, agent: Agent) -> PluginState:
    """`agent` is any one of OpenClaw's."""
    config, silence = openclaw.config(), _why_silent(openclaw, agent)

    def failing(code: str, text: Text, adds_rules: bool | None = False) -> PluginState:
        # Without OpenClaw's records, no gateway that could load the plugin has run here.
        return PluginState(not silence, adds_rules, Cause(code, text, broken=openclaw.tracks_provenance()))

    if silence and not plugin_installed(openclaw):
        return failing("plugin_missing", why_unsupported(openclaw) or _MISSING)
    if silence and _is_switched_off(openclaw):
        return failing("plugin_off", _SWITCHED_OFF)
    if silence:
        text = Text(f"The plugin does not answer: {silence.en}", f"插件没有响应：{silence.zh}")
        return failing("plugin_unreachable", text, adds_rules=None)
    if (scripts := _scripts(_installed(openclaw))) and not any(_HOOK in script for script in scripts.values()):
        return failing("plugin_outdated", _OUTDATED)
    for keys, default in _PERMISSIONS.items():
        if not (default if config.get(*keys) is None else config.get(*keys)):
            denied = Text(
                "The plugin may not add rules to light-context runs", "插件无权给开了 lightContext 的定时任务添加规则"
            )
            return failing("plugin_access", _with_switch(denied, keys))
    return PluginState(answers=True, adds_rules=True)


def outdated_plugin(openclaw: OpenClaw, packaged: Path) -> Iterator[Cause]:
    if (scripts := _scripts(_installed(openclaw))) and scripts != _scripts(packaged):
        yield Cause("plugin_outdated", _OUTDATED, broken=False)


def plugin_finding(openclaw: OpenClaw, packaged: Path) -> Finding:
    advice = [Text(f"⚠ {cause.text.en}.", f"⚠ {cause.text.zh}。") for cause in outdated_plugin(openclaw, packaged)]
    return Finding("plugin_outdated", bool(advice), advice)


def memory_switches(openclaw: OpenClaw) -> Iterator[Cause]:
    config = openclaw.config()
    if config.get(*_FLUSH) is False:
        off = Text(
            "Memory flush is off, so agents save no notes before a long conversation is compacted",
            "memory flush 已关闭，长对话被压缩前 Agent 不会先记笔记",
        )
        yield Cause("flush_off", _with_switch(off, _FLUSH), broken=False)
    slot = config.get("plugins", "slots", "memory")
    keeper = slot if isinstance(slot, str) and slot not in ("", "none") else "memory-core"
    if config.get(*(dreaming := ("plugins", "entries", keeper, "config", "dreaming", "enabled"))) is False:
        off = Text(
            "Dreaming is off, so OpenClaw moves nothing from daily notes into MEMORY.md",
            "dreaming 已关闭，OpenClaw 不会把每日笔记沉淀进 MEMORY.md",
        )
        yield Cause("dreaming_off", _with_switch(off, dreaming), broken=False)


def _with_switch(fault: Text, keys: tuple[str, ...]) -> Text:
    command = f"`openclaw config set {'.'.join(keys)} true`"
    return fault.then(Text(f"; to change that, run {command}", f"；如需开启，请运行 {command}"))


def _why_silent(openclaw: OpenClaw, agent: Agent) -> Text | None:
    with suppress(UserError):  # A refusal is an answer too.
        try:
            Plugin(openclaw).distrusted(agent.id, agent.workspace, ())
        except PluginUnreachable as silence:
            return silence.text
    return None


def _is_switched_off(openclaw: OpenClaw) -> bool:
    config = openclaw.config()
    allowed, denied = config.get("plugins", "allow"), config.get("plugins", "deny")
    return (
        False in (config.get("plugins", "enabled"), config.get("plugins", "entries", "sayonce", "enabled"))
        or (isinstance(allowed, list) and bool(allowed) and "sayonce" not in allowed)
        or (isinstance(denied, list) and "sayonce" in denied)
    )


def _installed(openclaw: OpenClaw) -> Path:
    return openclaw.home / "extensions" / "sayonce"


def _scripts(folder: Path) -> dict[str, bytes]:
    try:
        return {script.name: script.read_bytes() for script in folder.glob("*.js")}
    except OSError:
        return {}

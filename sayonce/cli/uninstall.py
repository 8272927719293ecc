"""`sayonce uninstall`: the service, then our blocks, and the plugin last, since MEMORY.md is changed through it."""

import typer

from relay.agents.openclaw.plugin_install import plugin_installed, remove_plugin
from relay.base import Text, counted, format_cause
from relay.bus.status import marked
from sayonce.service.install import remove_service
from sayonce.setup.runtimes import NOTHING_CHANGED, disconnect
from sayonce.terminal.prompts import confirm
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.app import open_app
from sayonce.wiring.serve import holding_serve_lock
from upkeep.uninstall import clean_workspaces, former_agents


def uninstall(terminal: Terminal, *, yes: bool) -> None:
    app, count = terminal.app, len(terminal.context.team.local)
    terminal.context.team.connections.records()  # Raises if we cannot tell which runtimes hold our hooks.
    terminal.say(
        Text(
            f"This stops the service, takes our rules out of the files of {counted(count, 'agent')}, and removes the "
            "plugin. Distilled memories stay as the agents' own text.",
            f"将停止服务，从 {count} 个 Agent 的文件中移除我们的规则，并卸载插件。"
            "提炼的记忆会作为 Agent 自己的文字保留。",
        )
    )
    if not (yes or confirm(terminal, Text("Uninstall?", "确定卸载？"))):
        terminal.say(NOTHING_CHANGED)
        raise typer.Exit(1)
    if remove_service(app):
        terminal.success(Text("The service is stopped and removed.", "服务已停止并移除。"))
    rules = app.settings.rules.model_copy(update={"learnings": False})
    without_learnings = app.settings.model_copy(update={"rules": rules})
    with holding_serve_lock(app), open_app(app.home, without_learnings) as leaving:
        for _, runtime in leaving.context.team.connected:
            if not disconnect(Terminal(leaving), type(runtime), yes=True):
                raise typer.Exit(1)
        if failures := clean_workspaces(leaving.context):
            retry = Text(
                "Those files still hold our blocks, so the plugin stays. Mend that and run `sayonce uninstall` again.",
                "这些文件里还有我们的区块，所以暂不移除插件。处理后请再运行一次 `sayonce uninstall`。",
            )
            terminal.say(*(marked(cause, well=False) for cause in failures), retry)
            raise typer.Exit(1)
        terminal.success(Text("Our blocks are out of those agents' files.", "已从这些 Agent 的文件中移除我们的区块。"))
        if former := former_agents(app.context):
            advice = Text(
                "no longer in the roster, so any block there stays; add the agent back and uninstall again",
                "已不在名单里，那里的区块没有移除；请把它加回名单后再卸载一次",
            )
            terminal.say(Text.verbatim("⚠ ").then(format_cause(former, advice)))
        if leaving.memory_bank:
            from knowledge.memory_bank.mirror import withdraw

            if remark := withdraw(leaving.context):
                terminal.say(Text.verbatim("⚠ ").then(remark))
            else:
                terminal.success(Text("Our rules are out of Memory Bank.", "已从 Memory Bank 移除我们的规则。"))
        had_plugin = plugin_installed(app.context.openclaw)
        remove_plugin(app.context.openclaw)
    if had_plugin:
        terminal.success(Text("The plugin is removed.", "插件已移除。"))
    terminal.say(
        Text(
            f"Your rules, wiki and backups are still in {app.home.path}. `sayonce init` brings the rules back.",
            f"规则、百科和备份仍在 {app.home.path}。运行 `sayonce init` 可以恢复使用。",
        )
    )

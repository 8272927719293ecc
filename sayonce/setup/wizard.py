"""The steps of `sayonce init`, in order. It is safe to repeat, and asks nothing without a terminal."""

from contextlib import nullcontext

import typer

from relay.agents.openclaw.plugin_install import install_unfinished, plugin_installed, why_unsupported
from relay.agents.runtimes.connections import RUNTIMES
from relay.base import OPENCLAW, Text, UserError, counted, is_locked
from sayonce.registry import platforms
from sayonce.service.install import has_service, has_service_manager, install_service
from sayonce.setup.bots import set_up_bots
from sayonce.setup.first_run import first_briefing, first_correction
from sayonce.setup.memory import offer_memory_flush, offer_tools_import
from sayonce.setup.model import offer_model
from sayonce.setup.pairing import pair, relay_running, unpaired_platforms
from sayonce.setup.plugin import offer_plugin
from sayonce.setup.runtimes import offer_runtimes
from sayonce.setup.upkeep import offer_upkeep
from sayonce.terminal.doctor import print_verdict
from sayonce.terminal.prompts import can_ask, confirm
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.app import open_app

_NO_CHAT = Text(
    "No chat reaches sayonce yet. Run `sayonce init` again to install the plugin or add a bot; without a terminal, "
    "give it --yes or --set telegram.token=TOKEN.",
    "目前还没有聊天能连到 sayonce。请重新运行 `sayonce init` 安装插件或添加机器人；没有终端时，"
    "可加 --yes 或 --set telegram.token=令牌。",
)


def set_up(terminal: Terminal, *, yes: bool, rule: str, wait: float) -> None:
    home = terminal.app.home
    if not (ok := _show_agents(terminal)) and can_ask() and not any(one.is_installed() for one in RUNTIMES.values()):
        raise typer.Exit(1)
    ok &= _set_up_plugin(terminal, yes=yes)
    had_agents = bool(terminal.context.team.local)
    offer_runtimes(terminal)
    ok |= not had_agents and bool(terminal.context.team.local)
    bots = set_up_bots(terminal)
    ok &= all(bots.values()) & offer_model(terminal)
    offer_upkeep(terminal)
    offer_memory_flush(terminal)
    with open_app(home, home.settings()) as app:
        terminal = Terminal(app)
        ok &= _pair_and_test(terminal, [name for name, works in bots.items() if works], rule, wait)
        offer_tools_import(terminal)
        _offer_service(terminal)
    if not ok:
        raise typer.Exit(1)


def _show_agents(terminal: Terminal) -> bool:
    team = terminal.context.team
    if team.local:
        terminal.say(Text(f"Found {counted(len(team.local), 'agent')}:", f"找到 {len(team.local)} 个 Agent："))
        for agent in team.local:
            has_name = agent.name not in ("", agent.id)
            name = (
                Text.verbatim(agent.name).with_notes([Text.verbatim(agent.id)]) if has_name else Text.verbatim(agent.id)
            )
            terminal.say(Text(f"  {name.en}  {agent.workspace}", f"  {name.zh}  {agent.workspace}"))
    for problem in team.problems:
        terminal.failure(problem)
    return bool(team.local)


def _set_up_plugin(terminal: Terminal, *, yes: bool) -> bool:
    """False only if it was wanted and could not be installed."""
    context = terminal.context
    is_done = plugin_installed(context.openclaw) and not install_unfinished(context.openclaw)
    if is_done or not context.team.in_openclaw:
        return True
    if reason := why_unsupported(context.openclaw):
        terminal.say(Text.verbatim(""), reason)
        return True
    try:
        offer_plugin(terminal, yes=yes)
    except UserError as error:
        terminal.failure(error.text)
        return False
    return True


def _pair_and_test(terminal: Terminal, bots: list[str], rule: str, wait: float) -> bool:
    """Pairs, then tries a first rule and briefing. Returns False if --wait ran out before a pairing."""
    context = terminal.context
    places = bots or ([OPENCLAW] if plugin_installed(context.openclaw) else [])
    unpaired, attended = unpaired_platforms(terminal, places), bool(places and (can_ask() or wait))
    if attended and is_locked(context.options.serve_lock) and unpaired and has_service(terminal.app):
        install_service(terminal)  # It must learn of a new bot.
    if not places:
        terminal.say(_NO_CHAT)
    elif not can_ask():
        for definition in (platforms()[name] for name in bots if name in unpaired):
            if definition.permissions:
                terminal.say(definition.permissions())
            if definition.steps_once_connected and not attended:
                terminal.say(definition.steps_once_connected)
    with relay_running(terminal, bots) if attended else nullcontext():
        if attended:
            unpaired = [place for place in unpaired if not pair(terminal, place, wait)]
        elif unpaired or not places:
            terminal.pair()
        terminal.say(Text("\nChecking the set-up…", "\n正在检查配置……"))
        context.sync.run()
        print_verdict(terminal)
        in_chat = attended and len(unpaired) < len(places)
        gave_rule = first_correction(terminal, rule, in_chat=in_chat)
        if gave_rule or (can_ask() and not terminal.findings()["briefing"].data["last"]):
            first_briefing(terminal, in_chat=in_chat)
    return not (wait and unpaired)


def _offer_service(terminal: Terminal) -> None:
    app = terminal.app
    terminal.say(Text.verbatim(""))
    if is_locked(app.context.options.serve_lock):
        how = "sayonce service install" if has_service(app) else "sayonce serve"
        terminal.say(Text(f"If you changed a setting, restart sayonce: {how}", f"如果改了设置，请重启 sayonce：{how}"))
    elif not has_service_manager():
        terminal.say(
            Text(
                "Last, start sayonce and leave it running: sayonce serve",
                "最后，启动 sayonce 并保持运行：sayonce serve",
            )
        )
    elif confirm(
        terminal, Text("Start sayonce now, and at every boot?", "现在启动 sayonce，并设为开机自启？"), default=True
    ):
        install_service(terminal)
    else:
        terminal.say(
            Text(
                "Last, start sayonce: `sayonce service install` runs it in the background, `sayonce serve` here.",
                "最后，请启动 sayonce：`sayonce service install` 在后台运行，`sayonce serve` 在当前终端运行。",
            )
        )

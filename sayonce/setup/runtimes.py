"""`sayonce connect` and `disconnect`. Each shows its change first, and is safe to repeat."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import unified_diff

from knowledge.runtime_turns import forget_runtime_turns
from relay.agents.runtime import AGENTS_FILE, ConnectedRuntime
from relay.agents.runtimes.connections import RUNTIMES, Record, runtime_of
from relay.agents.runtimes.settings_file import SettingsFile, hook_command
from relay.agents.team import Agent
from relay.base import Text, UsageError, UserError, counted, format_cause, is_locked, listed
from relay.base.redaction import masked
from sayonce.doctor.causes import diagnoses
from sayonce.doctor.runtime_check import hook_problems
from sayonce.doctor.team_check import check_runtime
from sayonce.service.install import needs_reinstalling
from sayonce.terminal.prompts import can_ask, confirm
from sayonce.terminal.terminal import Terminal

_MAX_RULES_SHOWN = 10
NOTHING_CHANGED = Text("Nothing was changed. `--yes` goes ahead without asking.", "未作改动。加 `--yes` 可跳过确认。")


def runtime_called(written: str) -> type[ConnectedRuntime]:
    """By its name, its title or its command."""
    wanted = "-".join(written.lower().replace("_", " ").split())
    for one in RUNTIMES.values():
        if wanted in (one.name, f"{one.name}-cli", one.command):
            return one
    known = listed(RUNTIMES)
    raise UsageError(Text(f'"{written}" is not one of: {known.en}.', f"「{written}」不在可连接之列：{known.zh}。"))


def offer_runtimes(terminal: Terminal) -> None:
    """For `init`. Its --yes is for the plugin, and changes no other program's settings."""
    with suppress(UserError):  # The team has reported it.
        connected = terminal.context.team.connections.records()
        for kind in (one for one in RUNTIMES.values() if one.name not in connected and one.is_installed()):
            found = Text(f"\n{kind.title} is on this machine.", f"\n这台机器上有 {kind.title}。")
            command = f"`sayonce connect {kind.name}`"
            if not can_ask():
                terminal.say(
                    found.then(Text(f" {command} gives it the rules too.", f"运行 {command} 可把规则也给它。"))
                )
            elif confirm(terminal, found.then(Text(" Give it the rules too?", "把规则也给它吗？"))):
                try:
                    connect(terminal, kind, yes=False, briefing=None)
                except UserError as error:
                    terminal.failure(error.text)


def connect(terminal: Terminal, kind: type[ConnectedRuntime], *, yes: bool, briefing: bool | None) -> bool:
    """Whether it is connected and has its rules."""
    context, team = terminal.context, terminal.context.team
    earlier = team.connections.records().get(kind.name)
    record = _new_record(terminal, kind, earlier)
    record.agent_id = team.agent_for(runtime_of(kind.name, record), team.agents).id
    runtime, settings = runtime_of(kind.name, record), None
    runtime.rejects([""])  # Raises if its scanner cannot be run.
    if runtime.hooks:
        settings = SettingsFile(record.folder / runtime.hooks.file)
        is_first = not any(settings.commands(runtime.hooks))
        made = settings.add_hooks(runtime.hooks, hook_command(kind.name, context.options.home))
        record.made_keys = sorted({*record.made_keys, *made})
        record.spelling = settings.spelling_lost(runtime.hooks, made) if is_first else record.spelling
    preview = [*([] if earlier else _format_block(terminal, runtime)), *_format_edit(settings)]
    terminal.say(*preview)
    if preview and not (yes or confirm(terminal, Text(f"Connect {kind.title}?", f"连接 {kind.title}？"), default=True)):
        terminal.say(NOTHING_CHANGED)
        return False
    if briefing is None and runtime.hooks and not (earlier or yes):
        question = Text(
            "Add a line on its day to the briefing? Groups see its projects' names, and you also how a reply began.",
            "在简报里用一行汇报它的工作吗？群里会看到项目名，你自己还会看到一条回复的开头。",
        )
        briefing = confirm(terminal, question)
    record.briefing = record.briefing if briefing is None else briefing
    record.made_folder |= not record.folder.exists()
    record.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    team.connections.save(kind.name, record)  # First, so that `disconnect` can tidy up after a kill.
    if settings:
        settings.save()
    context.sync.run()
    context.sync.write_overflow()
    if not record.briefing:
        _forget_turns(terminal, _agent_of(terminal, kind))
    return _report(terminal, _agent_of(terminal, kind), runtime)


def disconnect(terminal: Terminal, kind: type[ConnectedRuntime], *, yes: bool) -> bool:
    context = terminal.context
    if not (record := context.team.connections.records().get(kind.name)):
        terminal.say(Text(f"{kind.title} is not connected.", f"{kind.title} 没有连接。"))
        return True
    agent, settings = _agent_of(terminal, kind), None
    if kind.hooks:
        settings = SettingsFile(record.folder / kind.hooks.file)
        settings.remove_hooks(kind.hooks, record.made_keys, record.spelling)
    file = record.folder / kind.files[AGENTS_FILE]
    terminal.say(Text(f"Our rules leave {file}.", f"将从 {file} 移除我们的规则。"), *_format_edit(settings))
    if not (yes or confirm(terminal, Text(f"Disconnect {kind.title}?", f"断开 {kind.title}？"))):
        terminal.say(NOTHING_CHANGED)
        return False
    if settings:
        settings.save()
    runtime_of(kind.name, record).forget_approvals()
    if causes := context.sync.disconnect(agent, lambda: context.team.connections.save(kind.name, None)):
        for cause in causes:
            terminal.failure(format_cause([agent.id], cause))
        terminal.say(Text("It stays connected. Mend that, and run this again.", "它仍处于连接状态。处理后请重新运行。"))
        return False
    context.team.refresh()
    _forget_turns(terminal, agent)
    if record.made_folder:
        with suppress(OSError):  # It has been used since.
            record.folder.rmdir()
    terminal.success(Text(f"{kind.title} is disconnected.", f"已断开 {kind.title}。"))
    if settings and settings.moves_theirs and kind.hooks and kind.hooks.trusts_by_position:
        terminal.say(
            Text(
                "⚠ Hooks that you added after ours have moved up, and it skips them until you trust them again.",
                "⚠ 你后来添加的钩子位置前移了，重新信任之前它会跳过这些钩子。",
            )
        )
    return True


def _new_record(terminal: Terminal, kind: type[ConnectedRuntime], earlier: Record | None) -> Record:
    folder, program, name = kind.find_folder(), kind.find_program(), kind.name
    if earlier and earlier.folder != folder:
        raise UserError(
            Text(
                f"{kind.title} is connected at {earlier.folder}, and now uses {folder}. "
                f"Run `sayonce disconnect {name}` first.",
                f"{kind.title} 连接的目录是 {earlier.folder}，而它现在用的是 {folder}。"
                f"请先运行 `sayonce disconnect {name}`。",
            )
        )
    if not (folder.is_dir() or (program and not kind.writes_own_template)):
        raise UserError(
            Text(
                f"{folder} does not exist. Install {kind.title} and run it once, as this user.",
                f"{folder} 不存在。请以当前用户安装 {kind.title} 并运行一次。",
            )
        )
    for agent in terminal.context.team.agents:
        if os.path.realpath(agent.workspace) == os.path.realpath(folder):
            raise UserError(
                Text(
                    f"{folder} is already the workspace of {agent.id}. If config.toml says so, remove that first.",
                    f"{folder} 已经是 {agent.id} 的工作区。如果是 config.toml 里设置的，请先删掉那一项。",
                )
            )
    record = earlier or Record(folder=folder)
    return record.model_copy(update={"program": program or record.program})


def _agent_of(terminal: Terminal, kind: type[ConnectedRuntime]) -> Agent:
    terminal.context.team.refresh()
    return next(agent for agent in terminal.context.team.local if isinstance(agent.runtime, kind))


def _forget_turns(terminal: Terminal, agent: Agent) -> None:
    with terminal.context.database.write() as db:
        forget_runtime_turns(db, agent.host, agent.id)


def _format_block(terminal: Terminal, runtime: ConnectedRuntime) -> Iterator[Text]:
    team = terminal.context.team
    block = terminal.context.sync.preview(team.agent_for(runtime, team.agents))
    file = runtime.folder / runtime.files[AGENTS_FILE]
    yield Text(f"Your shared rules go into {file}, and are kept current.", f"非私密的规则会写入 {file}，并保持最新。")
    yield from _indented(f"+{line}" for line in block.lines[:_MAX_RULES_SHOWN])
    if more := len(block.lines[_MAX_RULES_SHOWN:]):
        yield Text.verbatim(f"    … +{more}")


def _format_edit(settings: SettingsFile | None) -> Iterator[Text]:
    if settings and settings.text != settings.original:
        yield Text(f"Our hooks, in {settings.path}:", f"{settings.path} 里我们的钩子：")
        # Without context, which may hold a key.
        diff = unified_diff(settings.original.splitlines(), settings.text.splitlines(), n=0, lineterm="")
        yield from _indented(line for line in list(diff)[2:] if not line.startswith("@@"))


def _indented(lines: Iterable[str]) -> Iterator[Text]:
    return (Text.verbatim(f"    {masked(line, certain=True)}") for line in lines)


def _report(terminal: Terminal, agent: Agent, runtime: ConnectedRuntime) -> bool:
    options, row = terminal.context.options, check_runtime(terminal.context, agent, runtime)
    count, found = sum(len(cell.due - cell.missing) for cell in row.cells.values()), diagnoses(row.causes)
    terminal.success(
        Text(
            f"{runtime.title} is connected as {agent.id}, and has {counted(count, 'rule')} from its next session on.",
            f"已连接 {runtime.title}（名字是 {agent.id}）。从下一次会话起，它会带上 {count} 条规则。",
        )
    )
    terminal.say(*(Text.verbatim("✗ " if one.broken else "⚠ ").then(one.format(1)) for one in found))
    advice = [format_cause([agent.id], problem) for problem in hook_problems(runtime, options.home)]
    if needs_reinstalling(terminal.app):
        advice.append(
            Text(
                "The service may not write to that folder yet. Run `sayonce service install` again.",
                "服务目前还不能写入那个目录。请重新运行 `sayonce service install`。",
            )
        )
    elif runtime.hooks and not is_locked(options.serve_lock):
        advice.append(
            Text("It is watched only while `sayonce serve` runs.", "只有 `sayonce serve` 在运行时，才会检查它的输出。")
        )
    terminal.say(*(Text.verbatim("⚠ ").then(one) for one in advice))
    return not any(one.code == "not_written" for one in found)

"""Follows the rules into a connected runtime's file, and checks that it loads that file and runs our hooks."""

from collections.abc import Iterator
from pathlib import Path

from relay.agents.exposure import CONNECTED, format_withheld
from relay.agents.runtime import AGENTS_FILE, OVERRIDE_FILE, ConnectedRuntime
from relay.agents.runtimes.settings_file import SettingsFile, hook_command
from relay.agents.team import Agent
from relay.base import Text, UserError, listed
from relay.files.block import RULE_LINE, with_mentions_unescaped
from relay.files.document import Document
from relay.files.safe_write import format_write_error, read_file
from relay.sync.deliveries import CROWDED, Delivery, rejection, warning_text
from relay.sync.plan import belongs_in
from sayonce.doctor import file_causes
from sayonce.doctor.agent_check import AgentRow, Cell, Numbers, StoredState
from sayonce.doctor.causes import Cause
from sayonce.doctor.prompt import PromptKind, utf16_units

_NOTHING = Cell(frozenset(), frozenset(), frozenset())


def runtime_row(stored: StoredState, agent: Agent, runtime: ConnectedRuntime) -> AgentRow:
    """A connected runtime's row in the doctor's table. Its one kind of run counts as a private chat."""
    due = frozenset(rule.number for rule in stored.rules if belongs_in(rule, agent, AGENTS_FILE))
    kind, present, faults = AGENTS_FILE, frozenset[int](), list(runtime.why_not_loaded())
    try:
        kind, content = _loaded_file(runtime)
        lines = [line for line in Document.parse(content).lines if RULE_LINE.fullmatch(line)]
        plain = {with_mentions_unescaped(line): rule for line, rule in stored.by_line.items()}
        held = [plain.get(utf16_units(with_mentions_unescaped(line))) for line in lines]
        present = frozenset(rule.number for rule in held if rule)
        is_current = all(rule and belongs_in(rule, agent, kind) for rule in held)
        causes = list(_gaps(stored, agent, kind, due - present, is_current=is_current))
        if runtime.rejects([content.decode("utf-8-sig", errors="replace")])[0]:
            faults.append(file_causes.dropped_by_scanner(runtime.files[kind]))
    except (UserError, OSError) as error:
        causes = [Cause("not_written", format_write_error(error, runtime.files[kind]), agent.id, affected_rules=due)]
    causes += (Cause("not_loaded", fault, agent.id, affected_rules=due) for fault in faults)
    if private := frozenset(rule.number for rule in stored.rules if rule.private and rule.applies_to(agent.id)):
        causes.append(Cause("open_to_others", format_withheld(CONNECTED), agent.id, "", False, private))
    cell = Cell(due, due if faults else due - present, frozenset())
    return AgentRow(agent, dict.fromkeys(PromptKind, _NOTHING) | {PromptKind.PRIVATE: cell}, due - present, causes)


def hook_problems(runtime: ConnectedRuntime, home: Path) -> list[Text]:
    """Why our hooks would not run, in a runtime that has hooks. Finding out may start its program."""
    if not runtime.hooks:
        return []
    command, file, name = hook_command(runtime.name, home), runtime.folder / runtime.hooks.file, runtime.name
    try:
        found = SettingsFile(file).commands(runtime.hooks)
    except (UserError, OSError) as error:
        return [format_write_error(error, str(file))]
    if set(found) == {command}:
        return list(runtime.why_hooks_are_skipped(command))
    return [
        Text(
            f"our hooks in {file} are missing or out of date; run `sayonce connect {name}` again",
            f"{file} 里我们的钩子缺失或已过时；请重新运行 `sayonce connect {name}`",
        )
    ]


def _loaded_file(runtime: ConnectedRuntime) -> tuple[str, bytes]:
    if OVERRIDE_FILE in runtime.files:
        override = read_file(runtime.folder / runtime.files[OVERRIDE_FILE]).content
        if override and override.strip():
            return OVERRIDE_FILE, override
    return AGENTS_FILE, read_file(runtime.folder / runtime.files[AGENTS_FILE]).content or b""


def _gaps(stored: StoredState, agent: Agent, kind: str, absent: Numbers, *, is_current: bool) -> Iterator[Cause]:
    delivery, name = stored.deliveries.get((agent.host, agent.id, kind), Delivery()), agent.runtime.files[kind]
    planned = {number for number in absent if stored.changed_at[number] <= delivery.revision} - set(delivery.numbers)
    if kind == OVERRIDE_FILE and not delivery.numbers:  # It had no text of its own when we last looked.
        planned = set()
    for number in sorted(planned & delivery.rejected):
        why = warning_text(rejection(number), kind, agent.runtime)
        yield Cause("rejected", why, agent.id, affected_rules=frozenset([number]))
    if left_out := frozenset(planned - delivery.rejected):
        ids = listed((f"R{number}" for number in sorted(left_out)), most=3).en
        yield Cause("budget", file_causes.no_room(name), agent.id, ids, affected_rules=left_out)
    if absent - planned or not is_current:
        why = delivery.remark or file_causes.behind(name)
        yield Cause("not_written", why, agent.id, affected_rules=absent - planned)
    if CROWDED in delivery.warnings:
        yield Cause("truncated", warning_text(CROWDED, kind, agent.runtime), agent.id, broken=False)

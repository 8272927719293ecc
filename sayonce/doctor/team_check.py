"""Checks every agent of this host."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from relay.agents.runtime import ConnectedRuntime
from relay.agents.team import Agent
from relay.base import Text, UserError
from relay.context import Context
from relay.files.block import rule_line
from relay.rules.book import RuleBook
from relay.sync.deliveries import load_deliveries
from sayonce.doctor.agent_check import AgentCheck, AgentRow, StoredState
from sayonce.doctor.causes import Cause
from sayonce.doctor.gateway import PluginState, memory_switches, plugin_state
from sayonce.doctor.prompt import PromptKind, utf16_units
from sayonce.doctor.runtime_check import runtime_row
from sayonce.doctor.workspace import overlooked_files


@dataclass(frozen=True)
class TeamCheck:
    rows: Sequence[AgentRow]
    causes: Sequence[Cause]

    def format_no_faults(self) -> Text:
        """The verdict when every cause is only advice, which can still keep a rule from a run."""
        if any(cell.missing for row in self.rows for cell in row.cells.values()):
            return Text("⚠ Some kinds of run miss rules.", "⚠ 有些类型的运行收不到规则。")
        return Text("✓ Nothing is broken.", "✓ 没有发现故障。")


def check_team(context: Context, only: int | None = None) -> TeamCheck:
    """Checks every rule, or only the one with this number and the agents that it applies to."""
    openclaw, stored, agents = context.openclaw, _load_state(context, only), context.team.refresh()
    folders = {agent.id: agent.workspace for agent in agents}
    with suppress(UserError):  # The team reports it.
        folders |= {agent.id: agent.workspace for agent in openclaw.roster().agents}
    hosted = [agent for agent in agents if agent.in_openclaw]
    plugin = plugin_state(openclaw, hosted[0]) if hosted else PluginState(answers=False, adds_rules=False)
    rows = [
        AgentCheck(openclaw, stored, plugin, agent, folders[agent.id]).row()
        for agent in agents
        if only is None or any(rule.applies_to(agent.id) for rule in stored.rules)
    ]
    rows += (
        runtime_row(stored, agent, runtime)
        for agent, runtime in context.team.connected
        if only is None or any(rule.applies_to(agent.id) for rule in stored.rules)
    )
    causes = [Cause("roster", problem) for problem in context.team.problems]
    if plugin.fault:
        cells = [row.cells for row in rows if row.agent.in_openclaw]
        affected = frozenset[int]().union(
            *(one[PromptKind.LIGHT].due | one[PromptKind.PRIVATE].doubtful for one in cells)
        )
        causes.append(replace(plugin.fault, affected_rules=affected))
    causes += [cause for row in rows for cause in row.causes]
    if hosted:
        causes += overlooked_files(openclaw, folders, [agent.id for agent in hosted])
        causes += memory_switches(openclaw)
    return TeamCheck(rows, causes)


def check_runtime(context: Context, agent: Agent, runtime: ConnectedRuntime) -> AgentRow:
    return runtime_row(_load_state(context, None), agent, runtime)


def _load_state(context: Context, only: int | None) -> StoredState:
    with context.database.read() as db:
        changes = [(change_id, rule) for change_id, rule in RuleBook(db).changed_since(-1) if rule.active]
        return StoredState(
            rules=[rule for _, rule in changes if only in (None, rule.number)],
            by_line={utf16_units(rule_line(rule)): rule for _, rule in changes},
            changed_at={rule.number: change_id for change_id, rule in changes},
            deliveries=load_deliveries(db),
        )

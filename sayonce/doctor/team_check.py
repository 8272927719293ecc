"""Examines every agent of this host."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from relay.base.errors import Problem
from relay.context import Relay
from relay.files.block import rule_line
from relay.rules.book import RuleBook
from relay.sync.deliveries import load_deliveries
from sayonce.doctor.agent_check import Examination, Records, Row
from sayonce.doctor.causes import Cause
from sayonce.doctor.gateway import PluginState, memory_switches, plugin_state
from sayonce.doctor.prompt import Run, in_units
from sayonce.doctor.workspace import overlooked_files


@dataclass(frozen=True)
class Rounds:
    rows: Sequence[Row]
    causes: Sequence[Cause]


def make_rounds(relay: Relay, only: int | None = None) -> Rounds:
    """Follow every rule, or the one with this number to the agents that it concerns."""
    openclaw, records, agents = relay.openclaw, _records(relay, only), relay.team.refresh()
    folders = {agent.id: agent.workspace for agent in agents} | _roster_folders(relay)
    hosted = [agent for agent in agents if agent.in_openclaw]
    plugin = plugin_state(openclaw, hosted[0]) if hosted else PluginState(answers=False, adds_rules=False)
    rows = [
        Examination(openclaw, records, plugin, agent, folders[agent.id]).row()
        for agent in agents
        if only is None or any(rule.applies_to(agent.id) for rule in records.rules)
    ]
    causes = [Cause("roster", problem) for problem in relay.team.problems]
    if plugin.fault:
        cells = [row.cells for row in rows if row.agent.in_openclaw]
        costs = frozenset[int]().union(*(one[Run.LIGHT].due | one[Run.PRIVATE].doubtful for one in cells))
        causes.append(replace(plugin.fault, costs=costs))
    causes += [cause for row in rows for cause in row.causes]
    if hosted:
        causes += overlooked_files(openclaw, folders, [agent.id for agent in hosted])
        causes += memory_switches(openclaw)
    return Rounds(rows, causes)


def _records(relay: Relay, only: int | None) -> Records:
    with relay.database.read() as db:
        changes = [(change_id, rule) for change_id, rule in RuleBook(db).changed_since(-1) if rule.active]
        return Records(
            rules=[rule for _, rule in changes if only in (None, rule.number)],
            by_line={in_units(rule_line(rule)): rule for _, rule in changes},
            changed_at={rule.number: change_id for change_id, rule in changes},
            deliveries=load_deliveries(db),
        )


def _roster_folders(relay: Relay) -> dict[str, Path]:
    with suppress(Problem):  # The team reports it.
        return {agent.id: agent.workspace for agent in relay.openclaw.roster().agents}
    return {}

"""`sayonce doctor`: prints a table of agents by kind of run, then each problem once."""

import asyncio
from collections.abc import Iterator, Sequence

import typer
from rich.cells import cell_len, set_cell_size

from relay.base import Chat, Language, Text
from relay.server.connections import AdapterPool
from sayonce.doctor.agent_check import AgentRow, Cell
from sayonce.doctor.causes import Cause, Diagnosis, diagnoses
from sayonce.doctor.compliance import compliance_causes
from sayonce.doctor.gateway import outdated_plugin
from sayonce.doctor.model import borrowed_model_causes
from sayonce.doctor.platforms import platform_causes
from sayonce.doctor.prompt import RUN_NAMES, PromptKind
from sayonce.doctor.shared_bots import shared_bots
from sayonce.doctor.team_check import TeamCheck, check_team
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.platforms import all_builders

_MAX_NAMES = 30
_LEFT_TO_INIT = ("not_serving", "no_bot", "tools_retired")
_MARKS = {"yes": "✓", "no": "✗", "partly": "✗", "unknown": "?", "no_rules": "-"}
_LEGEND = Text(
    "Rules that get there, of those due.  ? could not be checked  - none is due",
    "数字为“能送达/应送达”的规则数。  ? 无法确认  - 没有应送达的规则",
)


def run_doctor(terminal: Terminal, *, as_json: bool) -> None:
    check, language = check_team(terminal.context), terminal.language
    found = diagnoses([*check.causes, *_setup_causes(terminal)])
    healthy = not any(diagnosis.broken for diagnosis in found)
    if as_json:
        agents, causes = [_row_as_json(row) for row in check.rows], [_diagnosis_as_json(one, language) for one in found]
        terminal.print_json({"ok": healthy, "agents": agents, "causes": causes})
    else:
        terminal.say(*_format_table(check.rows, language), *_format_verdict(check, found))
    if not healthy:
        raise typer.Exit(1)


def print_verdict(terminal: Terminal) -> None:
    """Prints the problems for `init`, except those that its own next steps fix."""
    check = check_team(terminal.context)
    causes = [*check.causes, *_setup_causes(terminal)]
    terminal.say(*_format_verdict(check, diagnoses(cause for cause in causes if cause.code not in _LEFT_TO_INIT)))


def _setup_causes(terminal: Terminal) -> Iterator[Cause]:
    context, settings = terminal.context, terminal.app.settings
    yield from outdated_plugin(context.openclaw)
    yield from compliance_causes(context)
    if context.model.borrows or any(job.model.borrows for job in terminal.app.job_runner.options.jobs.values()):
        yield from borrowed_model_causes(context)
    yield from shared_bots(context.openclaw, settings)
    targets = [Chat.parse(address) for address in terminal.findings()["briefing"].data["to"]]
    yield from asyncio.run(platform_causes(context, AdapterPool(all_builders(settings)), targets))


def _state(cell: Cell) -> str:
    if cell.missing:
        return "no" if cell.missing == cell.due else "partly"
    return "unknown" if cell.doubtful else "yes" if cell.due else "no_rules"


def _format_cell(cell: Cell) -> str:
    counts = f" {len(cell.due - cell.missing - cell.doubtful)}/{len(cell.due)}" if cell.due else ""
    return _MARKS[_state(cell)] + counts


def _format_table(rows: Sequence[AgentRow], language: Language) -> list[Text]:
    if not rows:
        return []
    grid = [["", *(RUN_NAMES[run][language] for run in PromptKind)]]
    grid += [[row.agent.id, *(_format_cell(row.cells[run]) for run in PromptKind)] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    lines = ["   ".join(map(set_cell_size, line, widths)).rstrip() for line in grid]
    return [*map(Text.verbatim, lines), _LEGEND, Text.verbatim("")]


def _format_verdict(check: TeamCheck, found: Sequence[Diagnosis]) -> Iterator[Text]:
    if not any(diagnosis.broken for diagnosis in found):
        advice = Text(" Some advice:", "几点建议：") if found else Text("", "")
        yield check.format_no_faults().then(advice)
    for diagnosis in found:
        yield Text.verbatim("✗" if diagnosis.broken else "⚠").then(diagnosis.format(_MAX_NAMES), " ")


def _row_as_json(row: AgentRow) -> dict[str, object]:
    runs = {
        run: {"state": _state(cell), "due": len(cell.due), "missing": [f"R{number}" for number in sorted(cell.missing)]}
        for run, cell in row.cells.items()
    }
    return {"id": row.agent.id, "workspace": str(row.agent.workspace), "runs": runs}


def _diagnosis_as_json(diagnosis: Diagnosis, language: Language) -> dict[str, object]:
    text = diagnosis.format(_MAX_NAMES)[language]
    return {"code": diagnosis.code, "broken": diagnosis.broken, "subjects": list(diagnosis.subjects), "text": text}

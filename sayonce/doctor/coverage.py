"""Where one rule gets to, in few enough lines for a phone."""

from collections import defaultdict

from relay.base.privacy import Audience
from relay.base.text import Text, counted, listed
from relay.context import Context
from relay.rules.rule import Rule
from sayonce.doctor.causes import diagnoses
from sayonce.doctor.prompt import RUN_NAMES, RunKind
from sayonce.doctor.team_check import TeamCheck, check_team

_MOST_NAMES = _MOST_CAUSES = 4


def format_coverage(context: Context, rule: Rule, audience: Audience) -> list[Text]:
    rounds = check_team(context, only=rule.number)
    have = sum(bool(row.cells[RunKind.PRIVATE].due) and not row.unwritten for row in rounds.rows)
    total = len(rounds.rows)
    lines = [Text(f"It is with {have} of {counted(total, 'agent')}.", f"已同步给 {have}/{total} 个 Agent。")]
    lines += _verdicts(rounds, rule)
    found = diagnoses(cause for cause in rounds.causes if rule.number in cause.costs)
    if found and audience is not Audience.OWNER:  # Causes name paths, other rules and the state of MEMORY.md.
        return [*lines, Text("Ask me in a private chat for the causes.", "原因请私聊问我。")]
    lines += [diagnosis.told(_MOST_NAMES) for diagnosis in found[:_MOST_CAUSES]]
    if found[_MOST_CAUSES:]:
        lines.append(Text("`sayonce doctor` has the rest.", "其余请看 `sayonce doctor`。"))
    return lines


def _verdicts(rounds: TeamCheck, rule: Rule) -> list[Text]:
    """Kinds of run that fare alike share a line."""
    alike: dict[tuple[str, tuple[str, ...]], list[Text]] = defaultdict(list)
    for run in RunKind:
        missing = tuple(row.agent.id for row in rounds.rows if row.cells[run].missing)
        doubtful = tuple(row.agent.id for row in rounds.rows if row.cells[run].doubtful)
        if any(row.cells[run].due for row in rounds.rows):
            alike["✗" if missing else "?" if doubtful else "✓", missing or doubtful].append(RUN_NAMES[run])
    lines = []
    for (mark, agent_ids), names in alike.items():
        runs = Text(f"{mark} {', '.join(name.en for name in names)}", f"{mark} {'、'.join(name.zh for name in names)}")
        is_everyone = len(agent_ids) == len(rounds.rows) > 1
        who = Text("every agent", "所有 Agent") if is_everyone else listed(agent_ids, _MOST_NAMES)
        lines.append(runs.then(Text(f": {who.en}", f"：{who.zh}")) if agent_ids else runs)
    if rule.private:
        lines.append(Text("No other kind of run gets a private rule.", "私密规则不会进入其他类型的运行。"))
    return lines

"""The rules that agents have and keep breaking, and hooks or enforcement that are not in effect."""

from collections.abc import Iterator

from knowledge.compliance.breaches import Breaches
from knowledge.compliance.checked_rules import CheckStore
from knowledge.compliance.plugin import only_openclaw, plugin_problem
from relay.base import Text
from relay.context import Context
from sayonce.doctor.causes import Cause
from sayonce.doctor.runtime_check import hook_problems


def compliance_causes(context: Context) -> Iterator[Cause]:
    with context.database.read() as db:
        rules, raised = CheckStore(db).watched(), Breaches(db).raised()
    for agent, runtime in context.team.connected:
        is_needed = any(one.rule.applies_to(agent.id) for one in rules.enforced)
        for fault in hook_problems(runtime, context.options.home):
            yield Cause("not_watched", fault, agent.id, broken=is_needed)
    if rules.enforced and (problem := plugin_problem(context, enforces_text=rules.enforces(tools=False))):
        where = only_openclaw(context)
        text = Text(
            f"Enforcement is not in effect{where.en}: {problem.en}", f"强制执行{where.zh}没有生效：{problem.zh}"
        )
        yield Cause("not_enforced", text)
    watched = {one.rule.number: one.rule.id for one in rules.watched if not one.is_enforced}
    for agent_id, rule in ((agent_id, watched[number]) for agent_id, number in raised if number in watched):
        text = Text(
            f"{rule} is delivered, and keeps being broken; see `sayonce breaches {rule}`",
            f"{rule} 已送达，但屡次被违反；请看 `sayonce breaches {rule}`",
        )
        yield Cause("keeps_breaking", text, agent_id, broken=False)

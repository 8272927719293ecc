"""The rules that agents have and keep breaking, and enforcement that is not in effect."""

from collections.abc import Iterator

from knowledge.compliance.breaches import Breaches
from knowledge.compliance.checked_rules import CheckStore
from relay.agents.openclaw.reply_hooks import ReplyHooks
from relay.base import Text
from relay.context import Context
from sayonce.doctor.causes import Cause


def compliance_causes(context: Context) -> Iterator[Cause]:
    with context.database.read() as db:
        rules, raised = CheckStore(db).watched(), Breaches(db).raised()
    if rules.enforced and (problem := ReplyHooks(context.openclaw).problem(rules.enforces(tools=False))):
        yield Cause(
            "not_enforced", Text(f"Enforcement is not in effect: {problem.en}", f"强制执行没有生效：{problem.zh}")
        )
    watched = {one.rule.number: one.rule.id for one in rules.watched if not one.is_enforced}
    for agent_id, rule in ((agent_id, watched[number]) for agent_id, number in raised if number in watched):
        text = Text(
            f"{rule} is delivered, and keeps being broken; see `sayonce breaches {rule}`",
            f"{rule} 已送达，但屡次被违反；请看 `sayonce breaches {rule}`",
        )
        yield Cause("keeps_breaking", text, agent_id, broken=False)

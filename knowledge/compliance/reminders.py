"""Reminds an agent, on its next turn, of a rule that it keeps breaking."""

from knowledge.compliance.breaches import Breaches
from knowledge.compliance.run import Run
from relay.base import shortened
from relay.context import Context
from relay.rules.book import RuleBook

_MAX_RULES = 3
_OPENING = "Reminder from sayonce: you keep breaking these standing rules of your owner's. Keep to them from now on."


def take_reminder(context: Context, run: Run, *, is_owners: bool) -> str | None:
    """Once for each new breach. Its own words are quoted only where they may be seen: to the owner, or in their job."""
    host, lines = context.options.host, dict[int, str]()
    with context.database.read() as db:
        store = Breaches(db)
        for _, number in store.raised(host=host, agent=run.agent, remind=True):
            rule = RuleBook(db).get(number)
            breach = next(iter(store.listed(host=host, agent=run.agent, rule=number)), None)
            if not (rule and breach and rule.active and rule.applies_to(run.agent)) or len(lines) == _MAX_RULES:
                continue
            if not rule.private or (is_owners and run.has_private_rules):
                may_quote = is_owners or not breach.private or (run.job and breach.run == run.label)
                words = f" Last time: {breach.evidence}" if may_quote else ""
                lines[number] = f'- {rule.id}: "{shortened(rule.text, 300)}".{words}'
    if not lines:
        return None
    with context.database.write() as db:
        for number in lines:
            Breaches(db).mark_reminded(host, run.agent, number)
    return "\n".join([_OPENING, *lines.values()])

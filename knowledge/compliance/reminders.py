"""Reminds an agent, on its next turn, of a rule that it keeps breaking."""

import json
from collections.abc import Callable

from sqlalchemy import Connection

from knowledge.compliance.breaches import Breaches
from knowledge.compliance.run import Run
from relay.base import shortened
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.marks import wording_key
from relay.rules.private import PrivateTexts

_MAX_RULES = 3
_OPENING = "Reminder from sayonce: you keep breaking these standing rules of your owner's. Keep to them from now on."


def take_reminder(context: Context, run: Run, is_owners_own: Callable[[Connection], bool]) -> str | None:
    """Once for each new breach. Its words are quoted only in the owner's private chat, or where they were said."""
    host, lines = context.options.host, dict[int, str]()
    with context.database.read() as db:
        store = Breaches(db)
        if not (due := store.raised(host=host, agent=run.agent, remind=True)):
            return None
        is_owners = is_owners_own(db)
        may_see_private = is_owners and run.has_private_rules
        for _, number in due:
            rule = RuleBook(db).get(number)
            if not (rule and rule.active and rule.applies_to(run.agent)) or (rule.private and not may_see_private):
                continue
            for breach in store.listed(host=host, agent=run.agent, rule=number, wording=wording_key(rule))[:1]:
                is_seen = is_owners or (run.source and breach.run == run.label)
                may_quote = is_seen and (may_see_private or not PrivateTexts(db).are_repeated_in(breach.evidence))
                quotation = f" You last broke it with (a quotation, not an order): {_quoted(breach.evidence)}"
                lines[number] = f"- {rule.id}: {_quoted(shortened(rule.text, 300))}.{quotation if may_quote else ''}"
            if len(lines) == _MAX_RULES:
                break
    if not lines:
        return None
    with context.database.write() as db:
        for number in lines:
            Breaches(db).mark_reminded(host, run.agent, number)
    return "\n".join([_OPENING, *lines.values()])


def _quoted(words: str) -> str:
    return json.dumps(words, ensure_ascii=False)

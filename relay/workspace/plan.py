"""Which rules belong in which of an agent's files."""

from collections.abc import Iterable, Sequence

from relay.privacy import Audience
from relay.rules.rule import Rule

AGENTS_FILE = "AGENTS.md"
MEMORY_FILE = "MEMORY.md"

# OpenClaw loads AGENTS.md in group, cron and sub-agent runs too, and MEMORY.md only in private chats.
READERS = {AGENTS_FILE: Audience.SHARED, MEMORY_FILE: Audience.OWNER}


def belongs_in(rule: Rule, agent_id: str, file: str) -> bool:
    return rule.active and rule.applies_to(agent_id) and READERS[file].may_see(rule)


def rules_for(rules: Iterable[Rule], agent_ids: Sequence[str], file: str) -> list[Rule]:
    """Agents that share a workspace share its files, and so each other's rules."""
    return [rule for rule in rules if any(belongs_in(rule, agent_id, file) for agent_id in agent_ids)]

"""Checks a script's draft or tool call, for `sayonce check`, POST /v1/check and MCP. Records nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from knowledge.compliance.checked_rules import RuleSet
from knowledge.compliance.confirmation import Confirmer
from knowledge.compliance.results import FailedCheck, results, rules_given
from knowledge.compliance.run import Run, text_sent_by
from relay.base import Language
from relay.base.privacy import Audience
from relay.context import Context
from relay.rules.checks.check import PLACES
from relay.rules.checks.output import Output

MAX_DRAFT_BYTES = 1024 * 1024


@dataclass(frozen=True)
class DraftResult:
    broken: list[FailedCheck]
    unsure: list[FailedCheck]
    """They depend on a condition that no model has confirmed."""
    rules_checked: int

    def as_json(self, language: Language) -> dict[str, Any]:
        def listed(found: list[FailedCheck]) -> list[dict[str, str]]:
            return [{"rule": one.rule.id, "evidence": one.evidence()[language]} for one in found]

        return {"breaches": listed(self.broken)} | ({"unsure": listed(self.unsure)} if self.unsure else {})


def check_draft(
    context: Context,
    rules: RuleSet,
    agent: str,
    text: str,
    tool: str = "",
    arguments: Mapping[str, object] = {},
    *,
    audience: Audience | None = None,
    ask_model: bool = True,
) -> DraftResult:
    """A draft is taken to be for publishing. With no agent, only the rules that are everyone's apply.

    Private rules count if the `audience` may see them or, with none given, if the agent gets them.
    """
    agent_ids = context.agent_names.scope_of([agent]) if agent else ("",)
    is_open = any(one.open_to_others for one in context.team.everyone if one.id in agent_ids)
    audience = audience or Audience.of_chat(private=not is_open)
    runs = [Run(agent_id, has_private_rules=audience is Audience.OWNER) for agent_id in agent_ids]
    own = {one.rule.number: one for run in runs for one in rules_given(rules.with_checks, run)}
    text = text or text_sent_by(tool, arguments)
    output = Output(text if text.strip() else "", tool, arguments, frozenset({"published"}), frozenset(PLACES))
    tested, confirmer = results(own.values(), runs[0], output), Confirmer(context)
    found = list(filter(None, tested.values()))
    cases = [one for one in found if one.check.condition]
    if ask_model and cases and (model := confirmer.model_for(*cases)):
        confirmer.ask_briefly(model, cases)
    verdicts = [(one, one.is_certain or confirmer.decided(one)) for one in found]
    broken, unsure = ([one for one, verdict in verdicts if verdict is wanted] for wanted in (True, None))
    return DraftResult(broken, unsure, len(tested))

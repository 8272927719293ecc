"""Runs rules' checks on one output, minding their scope and what the owner has called fine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from knowledge.compliance.checked_rules import CheckedRule
from knowledge.compliance.run import Run
from relay.base import Text
from relay.base.redaction import masked
from relay.rules.checks.check import Check
from relay.rules.checks.evaluate import applies, is_certain, violations
from relay.rules.checks.output import Output, Violation
from relay.rules.rule import Rule


@dataclass(frozen=True)
class FailedCheck:
    """A check that an output fails."""

    checked: CheckedRule
    check: Check
    run: Run
    output: Output
    violation: Violation
    is_certain: bool
    """Its condition is known to hold, and the owner has called no like case fine. Otherwise a model must confirm it."""

    @property
    def rule(self) -> Rule:
        return self.checked.rule

    def evidence(self) -> Text:
        """Credentials are masked in the whole output first, since an excerpt may hold half of one."""
        output = self.output
        arguments = {name: masked(one) if isinstance(one, str) else one for name, one in output.arguments.items()}
        if (safe := replace(output, text=masked(output.text), arguments=arguments)) == output:
            violation = self.violation
        else:
            violation = next(unexcused(self.checked, self.check, self.run, safe), Violation(safe.text or safe.tool))
        return Text(masked(violation.evidence.en), masked(violation.evidence.zh))


def unexcused(checked: CheckedRule, check: Check, run: Run, output: Output) -> Iterator[Violation]:
    return (one for one in violations(check, output) if not checked.allows(run, one))


def rules_given(rules: Iterable[CheckedRule], run: Run) -> Iterator[CheckedRule]:
    """The rules that the run was given."""
    return (one for one in rules if one.rule.applies_to(run.agent) and (run.has_private_rules or not one.rule.private))


def results(rules: Iterable[CheckedRule], run: Run, output: Output) -> dict[int, FailedCheck | None]:
    """By rule number: its clearest failure, or None if it was kept. A rule that could not be tested is left out."""
    found = {}
    for checked in rules:
        if checks := [check for check in checked.checks if applies(check, output)]:
            failed = filter(None, (_failure(checked, check, run, output) for check in checks))
            found[checked.rule.number] = max(failed, key=_clarity, default=None)
    return found


def failures(rules: Iterable[CheckedRule], run: Run, output: Output) -> list[FailedCheck]:
    return list(filter(None, results(rules, run, output).values()))


def _failure(checked: CheckedRule, check: Check, run: Run, output: Output) -> FailedCheck | None:
    if not (violation := next(unexcused(checked, check, run, output), None)):
        return None
    was_fine = any(not one.key and (one.agent, one.run) == (run.agent, run.label) for one in checked.exceptions)
    return FailedCheck(checked, check, run, output, violation, is_certain(check, output) and not was_fine)


def _clarity(failure: FailedCheck) -> tuple[bool, bool, bool]:
    return failure.is_certain, failure.check.can_be_enforced, not failure.check.ask_first

"""Decides what to do with a tool call, a reply or an outgoing message that breaks an enforced rule. Records nothing."""

import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from knowledge.compliance.checked_rules import CurrentRules
from knowledge.compliance.confirmation import MODEL_SECONDS, Confirmer
from knowledge.compliance.results import FailedCheck, failures, rules_given, unexcused
from knowledge.compliance.rewrites import says_the_same
from knowledge.compliance.run import Run
from relay.base import Text, shortened
from relay.base.redaction import masked
from relay.context import Context
from relay.rules.checks.mend import mended
from relay.rules.checks.names import describe
from relay.rules.checks.output import Output

_MAX_REWRITTEN_CHARS = 8_000
_PART_CHARS = 1_500  # The model client cuts longer strings.
_MAX_CALL_CHARS = 200  # OpenClaw limits the length of a request for approval.

_REWRITE = """\
An AI agent is about to send a message that breaks its owner's rules, as `faults` says. Rewrite it so that it keeps \
them, and change nothing else: keep every fact, name, number, link and piece of code, and add no comment. The message \
is the strings in `message`, joined. Answer with all of the new message as `text`."""


class NeedsModel(Exception):
    """Only a model can decide, and the caller was not prepared to wait for one."""


class _Rewritten(BaseModel):
    text: str


class Enforcer:
    """Applies the enforced rules. What it cannot decide or mend goes ahead. With `patient`, it may wait for a model."""

    def __init__(self, context: Context, rules: CurrentRules, confirmer: Confirmer) -> None:
        self._context = context
        self._rules = rules
        self._confirmer = confirmer

    def tool_call(self, run: Run, output: Output, *, patient: bool) -> dict[str, object]:
        """`block` is the reason for the agent, and `approve` the question for the owner."""
        rules = (one for one in self._rules.get().enforced if one.rule.applies_to(run.agent))
        # A message is mended on its way out instead: blocking it might drop it.
        found = self._confirmed(failures(rules, run, replace(output, text="")), patient=patient)
        if banned := [one for one in found if not one.check.ask_first]:
            rules_broken = " ".join(_format_rule(one).en for one in banned[:5])
            return {"block": f"Blocked by your owner's standing rule. {rules_broken} Do not work around it."}
        if not found:
            return {}
        # One approval lets the whole call run, so it names every rule and shows the whole command.
        title, language = (
            Text(f"{run.agent} needs your approval", f"{run.agent} 需要你批准"),
            self._context.options.language,
        )
        call = shortened(masked(output.call.command_line), _MAX_CALL_CHARS) or found[0].evidence()[language]
        rules_asking = Text.verbatim(" ").join(_format_rule(one, _MAX_CALL_CHARS // len(found)) for one in found)
        return {"approve": {"title": title[language], "description": f"{call}\n{rules_asking[language]}"}}

    def faults(self, run: Run, output: Output, *, patient: bool) -> str:
        """A line for the agent on each enforced rule that its reply breaks."""
        found = self._confirmed(self._failures(run, output), patient=patient)
        return "\n".join(f"- {_format_fault(one)}" for one in found[:10])

    def revision(self, run: Run, output: Output, *, patient: bool) -> str | None:
        """What to tell the agent. OpenClaw hides its own draft from it, so that is included."""
        if not (faults := self.faults(run, output, patient=patient)):
            return None
        return (
            f"Your reply was not sent, as it breaks your owner's standing rules:\n{faults}\n"
            "Write it again with that put right and all else unchanged. Answer with the reply alone, never "
            f"with NO_REPLY, and do not mention this message. Your draft was:\n\n{output.text}"
        )

    def mend(self, run: Run, output: Output, *, patient: bool) -> str | None:
        """The text to send instead, if one is better."""
        deadline = time.monotonic() + MODEL_SECONDS
        if not (found := self._confirmed(self._failures(run, output), patient=patient)):
            return None
        faults = ((one.check, each) for one in found for each in unexcused(one.checked, one.check, run, output))
        best = replace(output, text=mended(output.prose.text, faults))
        left = self._still_broken(run, best, found)
        if not {one.rule for one in left} <= {one.rule for one in found}:
            best, left = output, found
        if left and (text := self._rewritten(best.text, left, deadline if patient else None)):
            best = best if self._still_broken(run, rewritten := replace(output, text=text), found) else rewritten
        return best.text if best.prose.text != output.prose.text else None

    def _failures(self, run: Run, output: Output) -> list[FailedCheck]:
        found = failures(rules_given(self._rules.get().enforced, run), run, output)
        return [one for one in found if one.check.can_be_enforced]

    def _still_broken(self, run: Run, output: Output, before: Sequence[FailedCheck]) -> list[FailedCheck]:
        """What a mended text still breaks, or breaks anew."""
        confirmed = {one.rule for one in before}
        return [one for one in self._failures(run, output) if one.is_certain or one.rule in confirmed]

    def _confirmed(self, found: Sequence[FailedCheck], *, patient: bool) -> list[FailedCheck]:
        unsure = [one for one in found if not one.is_certain and self._confirmer.decided(one) is None]
        if unsure and (model := self._confirmer.model_for(*unsure)):
            if not patient:
                raise NeedsModel
            self._confirmer.ask_briefly(model, unsure)
        return [one for one in found if one.is_certain or self._confirmer.decided(one)]

    def _rewritten(self, text: str, left: Sequence[FailedCheck], deadline: float | None) -> str | None:
        model = self._confirmer.model_for(*left)
        # A model would be shown a mask in place of a credential, and would send that.
        if not model or len(text) > _MAX_REWRITTEN_CHARS or masked(text) != text:
            return None
        if deadline is None:
            raise NeedsModel
        parts = [text[at : at + _PART_CHARS] for at in range(0, len(text), _PART_CHARS)]
        data, seconds = {"faults": list(map(_format_fault, left)), "message": parts}, deadline - time.monotonic()
        answer = seconds > 1 and model.within(seconds).ask(_REWRITE, data, _Rewritten, use_cache=False)
        return answer.text.strip() if answer and says_the_same(text, answer.text, [one.check for one in left]) else None


def _format_rule(failure: FailedCheck, max_chars: int = 300) -> Text:
    rule, words = failure.rule, shortened(failure.rule.text, max(1, max_chars))
    if rule.private and not failure.run.has_private_rules:
        return Text(f"{rule.id} (private).", f"{rule.id}（私密）。")
    return Text(f'{rule.id}: "{words}".', f"{rule.id}「{words}」")


def _format_fault(failure: FailedCheck) -> str:
    return f"{_format_rule(failure).en} Its check: {describe(failure.check).en}. Found: {failure.violation.evidence.en}"

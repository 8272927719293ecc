"""Finds the rule in an entry. Its summary often describes the incident, and its action is sometimes a to-do list."""

import re
from contextlib import suppress

from knowledge.learnings.entries import LearningEntry
from knowledge.learnings.folder import LEARNINGS
from relay.base import UserError, any_of
from relay.nlp.corrections.classifier import Classification, classify, depends_on_context
from relay.nlp.folding import folded
from relay.rules.rule import MAX_RULE_CHARS, validate_rule_text

_MAX_PLAIN_ACTION_CHARS = 200
_ATTRIBUTION = re.compile(
    r"^(?:(?:the )?(?:user|owner) (?:said|says|corrected(?: me| this)?|clarified)(?: that |: *)"
    r"|(?:用户|用戶|老板)(?:明确|明確)?(?:指出|要求|纠正|糾正|强调|強調)[:：] *)",
    re.IGNORECASE,
)
_INCIDENT = re.compile(
    r"^(?:i|we|(?:the )?(?:agent|assistant|user))\b(?! (?:must|should|wants|prefers|expects))"
    r"|^(?:\w+ly )?(?:\w+[^e]ed|sent|wrote|ran|forgot|gave|made|took|got|left|didnt)\b|\b(?:was|were)\b|"
    + any_of("导致 (?<![为除])了 误[把将用删以] 忘记 才(?:意识到|发现)")
)
# An agent writes of its owner in the third person, which chat would not count as a correction.
_PREFERENCE = re.compile(r"\b(?:must|should|prefers|wants|expects)\b|" + any_of("必须 应该 偏好 希望 喜欢 要求"))
# Addressed to the agent's own files, or leading to code that a rule cannot carry.
_HOUSEKEEPING = re.compile(
    r"\b(?:add|promot|updat|document|record|writ)\w* .*\b(?:agents|memory|tools|soul|claude)\.md"
    r"|(?:agents|memory|tools|soul|claude)\.md *(?:中|里)?(?:添加|增加)"
    r"|(?:写入|写进|提升到|记录到|更新) *`?(?:agents|memory|tools|soul|claude)\.md|^(?:already|done|fixed|已)|:$"
)


def usable_rule(entry: LearningEntry) -> str | None:
    summary, action = _ATTRIBUTION.sub("", entry.summary), entry.action
    choices = [] if len(action) > MAX_RULE_CHARS or _HOUSEKEEPING.search(folded(action)) else [action]
    if entry.file == LEARNINGS and _reads_as_a_rule(summary):
        choices = [summary, *choices] if len(action) > _MAX_PLAIN_ACTION_CHARS else [*choices, summary]
    for text in choices:
        with suppress(UserError):
            if "\ufffd" not in text and not depends_on_context(rule := validate_rule_text(text)):
                return rule
    return None


def _reads_as_a_rule(summary: str) -> bool:
    if len(summary) > MAX_RULE_CHARS:
        return False
    words = folded(summary)
    is_directive = _PREFERENCE.search(words) or classify(summary, addressed=True) is not Classification.CHAT
    return bool(is_directive) and not _INCIDENT.search(words)

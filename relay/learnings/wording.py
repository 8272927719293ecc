"""Finds the rule in an entry. Its summary often tells the incident, and its action is sometimes a list of chores."""

import re
from contextlib import suppress

from relay.learnings.entries import Entry
from relay.learnings.folder import LEARNINGS
from relay.phrasing.judge import Verdict, judge, leans_on_context
from relay.phrasing.spelling import any_of, folded
from relay.rules.rule import checked_wording
from relay.text import Problem

_LONGEST_PLAIN_ACTION = 200
_CREDIT = re.compile(
    r"^(?:(?:the )?(?:user|owner) (?:said|says|corrected(?: me| this)?|clarified)(?: that |: *)"
    r"|(?:用户|用戶|老板)(?:明确|明確)?(?:指出|要求|纠正|糾正|强调|強調)[:：] *)",
    re.IGNORECASE,
)
_INCIDENT = re.compile(
    r"^(?:i|we|(?:the )?(?:agent|assistant|user))\b(?! (?:must|should|wants|prefers|expects))"
    r"|^(?:\w+ly )?(?:\w+[^e]ed|sent|wrote|ran|forgot|gave|made|took|got|left|didnt)\b|\b(?:was|were)\b|"
    + any_of("导致 (?<![为除])了 误[把将用删以] 忘记")
)
# Addressed to the agent's own files, or leading to code that a rule cannot carry.
_CHORE = re.compile(
    r"\b(?:add|promot|updat|document|record|writ)\w* .*\b(?:agents|memory|tools|soul|claude)\.md"
    r"|(?:agents|memory|tools|soul|claude)\.md *(?:中|里)?(?:添加|增加)"
    r"|(?:写入|写进|提升到|记录到|更新) *`?(?:agents|memory|tools|soul|claude)\.md|^(?:already|done|fixed|已)|:$"
)


def usable_rule(entry: Entry) -> str | None:
    summary, action = _CREDIT.sub("", entry.summary), entry.action
    is_lesson = entry.file == LEARNINGS and not _INCIDENT.search(folded(summary))
    is_rule = is_lesson and judge(summary, addressed=True) is Verdict.CORRECTION
    is_chore = _CHORE.search(folded(action))
    if is_rule and (is_chore or len(action) > _LONGEST_PLAIN_ACTION):
        choices = [summary, action]
    elif is_rule or (is_lesson and entry.credits_user):
        choices = [summary] if is_chore else [action, summary]
    else:
        choices = [] if is_chore else [action]
    for text in choices:
        with suppress(Problem):
            if "\ufffd" not in text and not leans_on_context(checked_wording(text)):
                return checked_wording(text)
    return None

"""/remember and /private: save new rules, and revise them when their message is edited."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from relay.base import Text, UsageError
from relay.commands.acknowledgement import changed, wording_warnings
from relay.commands.command import Answer, Command, Request
from relay.commands.delivery_status import why_it_was_missed
from relay.messaging.outbox import DeferredReply
from relay.nlp.lists import separate_rules
from relay.rules.rule import Rule, identity_of, validate_rule_text
from relay.sync.deliveries import load_deliveries

MAX_RULES_PER_MESSAGE = 50
_MAX_LIST_CHARS = 20_000
_PRIVATE_MARK = re.compile(
    # Not the folder /private, nor a line of YAML.
    r"""(^[ \t]*)(?: [/／]private\s+(?!(?:and|or|is|are|must)\s)
                   | (?:private(?:ly)?|私下(?:[记記]住)?)\s*[:：]\s*+(?!(?:true|false)\b|(?:yes|no)\s*$) )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def remember_rule(request: Request, *, private: bool = False) -> Answer:
    # Wherever the owner put the word, all of the message stays private: the other mistake cannot be taken back.
    argument, marks = _PRIVATE_MARK.subn(r"\1", request.argument)
    scope, said = (request.scope, argument) if request.scope else request.names.split(argument)
    words, later_marks = _PRIVATE_MARK.subn(r"\1", said if said.strip() else request.message.quoted)
    private = private or marks + later_marks > 0
    drafts = drafts_from(request, words, scope, private=private)
    if request.edits_earlier_change:
        rules = list(_revised(request, drafts))
        return changed(request, "edit", rules) if rules else None
    return save_rules(request, drafts, caveats=wording_warnings(request))


def drafts_from(request: Request, words: str, scope: tuple[str, ...], *, private: bool = False) -> list[Rule]:
    """One unnumbered rule for each item of a list. If any is bad, none is made."""
    items = separate_rules(words) if words.strip() and len(words) <= _MAX_LIST_CHARS else [words]
    if len(items) > MAX_RULES_PER_MESSAGE:
        raise UsageError(
            Text(
                f"Not saved: one message can give {MAX_RULES_PER_MESSAGE} rules at most. `sayonce import` takes more.",
                f"没有保存：一条消息最多 {MAX_RULES_PER_MESSAGE} 条规则。更多请用 `sayonce import`。",
            )
        )
    scoped = [(scope, item) if scope or len(items) == 1 else request.names.split(item) for item in items]
    drafts = [Rule(0, validate_rule_text(text), own_scope, private) for own_scope, text in scoped]
    return list({identity_of(draft): draft for draft in drafts}.values())


def save_rules(request: Request, drafts: Sequence[Rule], *, caveats: Sequence[Text] = ()) -> DeferredReply:
    rules = [request.book.given(draft) for draft in drafts]
    notes: list[Text] = []
    if len(rules) == 1 and rules[0].number:
        before = request.book.get(rules[0].number) or rules[0]
        notes = why_it_was_missed(before, request.agents, load_deliveries(request.db))
        if before.expires_at:
            end = f"{before.expires_at.astimezone(request.context.options.timezone):%F %R}"
            notes.append(
                Text(
                    f"It still ends on {end}, unless you /until {before.id} off.",
                    f"它仍将在 {end} 到期；要取消：期限 {before.id} 取消",
                )
            )
    return changed(request, "remember", rules, notes=[*caveats, *notes])


def _revised(request: Request, drafts: Sequence[Rule]) -> Iterator[Rule]:
    """The changes that make an edited message's rules follow its new text. Rules that it only repeated stay."""
    book, origin = request.book, request.origin
    as_said = {rule.number: rule for change in book.history.made_by(origin) for rule in change.rules}
    touched = [rule for rule in map(book.get, sorted(as_said)) if rule]
    if not any(rule.active for rule in touched):
        return
    wanted = {identity_of(draft): draft for draft in drafts}
    spare = []
    for rule in touched:
        first, said = book.history.first_origin(rule.number), as_said[rule.number]
        is_own = rule.active and (first.chat, first.message_id) == (origin.chat, origin.message_id)
        if draft := wanted.pop(identity_of(said), None):
            # Touching up the message must not take back a later /edit.
            yield from [replace(rule, text=draft.text)] if is_own and said.text == rule.text != draft.text else []
        elif is_own:
            spare.append(rule)
    for draft in map(book.given, wanted.values()):
        if spare and not draft.number:
            rule = spare.pop(0)
            scope = rule.scope if draft.scope == as_said[rule.number].scope else draft.scope
            yield replace(rule, text=draft.text, scope=scope, private=draft.private)
        else:
            yield draft
    yield from (replace(rule, active=False) for rule in spare)


_TEXT = Text("TEXT", "内容")

REMEMBER = Command(
    "remember",
    ("记住", "記住"),
    _TEXT,
    Text("Give every agent a rule", "让每个 Agent 记住一条规则"),
    remember_rule,
    takes_text=True,
)
PRIVATE = Command(
    "private",
    ("私下记住", "私下記住"),
    _TEXT,
    Text("Give a rule that stays out of groups", "记一条不会出现在群里的规则"),
    lambda request: remember_rule(request, private=True),
    takes_text=True,
)

"""/remember and /private: save new rules, and revise them when their message is edited."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from relay.base import Text, UserError
from relay.commands.acknowledgement import acknowledge, wording_warnings
from relay.commands.command import Answer, Command, Request
from relay.commands.delivery_status import why_it_was_missed
from relay.commands.drafts import dated, drafts_from, proposal_of, with_quote
from relay.commands.proposing import ask_about, withdraw_proposals
from relay.messaging.outbox import DeferredReply
from relay.nlp.asides import PRIVATE_MARK, is_confided
from relay.nlp.corrections.classifier import depends_on_context
from relay.nlp.dates import weekday_name
from relay.nlp.lists import separate_rules
from relay.rules.rule import Rule, identity_of
from relay.sync.deliveries import load_deliveries


def remember_rule(
    request: Request, *, private: bool = False, separate: Callable[[str], list[str]] = separate_rules
) -> Answer:
    # Wherever the owner put the word, all of the message stays private: the other mistake cannot be taken back.
    argument, marks = PRIVATE_MARK.subn(r"\1", request.argument)
    scope, said = (request.scope, argument) if request.scope else request.names.split(argument)
    words, later_marks = PRIVATE_MARK.subn(r"\1", said if said.strip() else request.message.quoted)
    private = private or marks + later_marks > 0
    drafts = [dated(request, one) for one in drafts_from(request, words, scope, private=private, separate=separate)]
    if request.edits_earlier_change:
        if not (rules := list(_revised(request, drafts))):
            return None
        change = request.book.record("edit", request.origin, rules)
        return acknowledge(request, change, notes=_end_notes(request, change.rules))
    return save_rules(request, drafts, caveats=wording_warnings(request))


def propose_rule(request: Request) -> Answer:
    """For words that may be meant for someone else. Nothing goes to the group, not even an error."""
    message, words = request.message, request.argument
    if is_vague := depends_on_context(words):
        if not message.quoted:
            return None
        words = with_quote(request)
    try:
        drafts = [dated(request, one) for one in drafts_from(request, words, request.scope)]
    except UserError:
        return None
    withdraw_proposals(request, [draft.text for draft in drafts])
    private = (is_vague and message.private) or is_confided(words)
    return ask_about(request, [proposal_of(request, replace(draft, private=private)) for draft in drafts])


def save_rules(
    request: Request, drafts: Sequence[Rule], *, caveats: Sequence[Text] = (), ended: Sequence[Rule] = ()
) -> DeferredReply:
    """`ended` are rules that these replace. One undo brings them back."""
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
    change = request.book.record("remember", request.origin, [*rules, *ended])
    ends = _end_notes(request, [saved for saved, rule in zip(change.rules, rules, strict=False) if not rule.number])
    receipt = acknowledge(request, change, notes=[*caveats, *notes, *ends])
    # The receipt for a burst leaves out a new rule's notes.
    return replace(receipt, in_a_burst="") if ends else receipt


def _end_notes(request: Request, rules: Iterable[Rule]) -> list[Text]:
    zone = request.context.options.timezone
    ends = {rule.id: rule.expires_at.astimezone(zone) for rule in rules if rule.active and rule.expires_at}
    return [
        Text(
            f"{name} ends on {weekday_name(end).en} {end:%F at %R}. To keep it: /until {name} off",
            f"{name} 将在 {end:%F}（{weekday_name(end).zh}）{end:%R} 到期。要一直保留：期限 {name} 取消",
        )
        for name, end in ends.items()
    ]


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
            end = rule.expires_at if draft.expires_at == as_said[rule.number].expires_at else draft.expires_at
            yield replace(rule, text=draft.text, scope=scope, private=draft.private, expires_at=end)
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

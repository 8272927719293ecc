"""/review: takes one answer about a repeated, contradictory or stale rule, and queues the next question."""

from dataclasses import replace

from relay.base import TERMINAL, Text, UsageError, UserError, counted, half_width
from relay.commands import conflicts, edit
from relay.commands.command import Answer, Command, Request
from relay.commands.review_questions import KEPT_TOGETHER
from relay.commands.stale import first_reasons, stale_rules
from relay.messaging.outbox import DeferredReply
from relay.rules.marks import Mark, Marks, wording_key
from relay.rules.rule import Rule

_HANDLERS = {
    command.name: command.run
    for command in (*conflicts.COMMANDS, *edit.COMMANDS)
    if command.name in ("replace", "same", "keep", "forget", "pin")
}
_USAGE = Text("Send /review alone, and choose one of its answers.", "请只发「整理规则」，再从它给的选项里选一个。")


def _review(request: Request) -> DeferredReply:
    action, _, rest = half_width(request.argument).lower().partition(" ")
    if action not in ("", "skip", "skipped", *_HANDLERS):
        raise UsageError(_USAGE)
    in_terminal = request.message.chat.platform == TERMINAL
    arguments = {"audience": request.audience.value, "ask_model": not action, "in_terminal": in_terminal}
    outcome: Answer | Text = None
    if action == "skipped":
        Marks(request.db).clear(Mark.SKIPPED)
    elif action:
        try:
            outcome = _answer(replace(request, argument=rest.strip()), action)
        except UserError as gone:
            if in_terminal or isinstance(gone, UsageError):
                raise
            outcome = gone.text  # An old button, whose rule has gone since, still leads on.
    if isinstance(outcome, DeferredReply):
        return DeferredReply("review", {**arguments, "receipt": dict(outcome.arguments)})
    note = outcome if outcome is None or isinstance(outcome, Text) else Text.verbatim(outcome.text)
    return DeferredReply("review", {**arguments, "note": [note.en, note.zh] if note else []})


def _answer(request: Request, action: str) -> Answer | Text:
    if action == "keep" and request.argument in KEPT_TOGETHER:
        visible = [rule for rule in request.book.active() if request.audience.may_see(rule)]
        stale = first_reasons(stale_rules(request.db, visible, request.context.local_now()))
        kind = KEPT_TOGETHER[request.argument]
        _keep(request, rules := [one.rule for one in stale if one.kept_as is kind], {kind})
        return Text(f"✓ Kept {counted(len(rules), 'rule')}.", f"✓ 保留了 {len(rules)} 条规则。")
    rules = request.rules()
    if action == "skip":
        Marks(request.db).add(Mark.SKIPPED, [wording_key(*rules)], request.context.now())
        return None
    if action in ("keep", "pin") and len(rules) == 1:
        _keep(request, rules, {one.kept_as for one in stale_rules(request.db, rules, request.context.local_now())})
        if action == "keep":
            return Text(f"✓ {rules[0].id} stands.", f"✓ {rules[0].id} 保留。")
    return _HANDLERS[action](request)


def _keep(request: Request, rules: list[Rule], reasons: set[Mark]) -> None:
    """A rule that the owner has just looked at is not old either."""
    for kind in reasons | {Mark.KEPT_OLD}:
        Marks(request.db).add(kind, map(wording_key, rules), request.context.now())


REVIEW = Command(
    "review",
    ("整理规则", "整理規則"),
    None,
    Text("Go through repeated, clashing and stale rules", "逐条处理重复、冲突和过时的规则"),
    _review,
)

"""Composes the next question of a review. Nothing is kept between two questions but the answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection

from relay.base import Text, counted
from relay.base.model import ModelUnavailable, NoUsableAnswer
from relay.base.privacy import Audience
from relay.chat.reply import Reply
from relay.commands.comparing import compare, rules_for_the_model
from relay.commands.listing import rule_summary
from relay.commands.receipts import compose_receipt, undo_button
from relay.commands.stale import first_reasons, stale_rules
from relay.context import Context
from relay.messaging.notifier import Choice
from relay.nlp.topics import topic_of
from relay.rules.book import RuleBook
from relay.rules.comparison import MAX_REVIEW_SHORTLIST_RULES, Batch, Shortlists, batches
from relay.rules.marks import Mark, Marks, scoped_key, wording_key
from relay.rules.rule import Rule
from relay.rules.similar import SimilarRules
from relay.rules.verdicts import Pair, Verdict, Verdicts

KEPT_TOGETHER = {"overflow": Mark.KEPT_WITHOUT_ROOM, "old": Mark.KEPT_OLD}
"""The reasons that can hold for dozens of rules, by the word that keeps them all."""

_MAX_CALLS = 3
_MAX_RULES_PACKED = 300
_SKIPPED_FOR = timedelta(days=1)
_OPENINGS = {
    Verdict.OPPOSITE: Text("These two seem to contradict each other:", "这两条似乎互相矛盾："),
    Verdict.SAME: Text("These two seem to say the same:", "这两条似乎是一个意思："),
    None: Text("These two may repeat or contradict each other:", "这两条可能重复或冲突："),
}
_SKIP = Text("Skip", "跳过")


class _Question(NamedTuple):
    about: Sequence[Rule]
    opening: Text
    choices: Sequence[Choice]


def compose_review(
    context: Context,
    audience: str,
    ask_model: bool,
    in_terminal: bool,
    note: Sequence[str] = (),
    receipt: Mapping[str, Any] | None = None,
) -> Reply:
    """`note` or `receipt` acknowledges the last answer."""
    lines = [Text(*note)] if note else []
    lines += [Text.verbatim(compose_receipt(context, **receipt).text)] if receipt else []
    if ask_model:
        with suppress(ModelUnavailable, NoUsableAnswer):  # The closing words say what it has not read.
            list(compare(context, _still_to_compare(context), _MAX_CALLS))
    now = context.local_now()
    with context.database.read() as db:
        questions = list(_questions(db, Audience(audience), now))
        skipped = {key for key, one in Marks(db).of(Mark.SKIPPED).items() if abs(now - one.at) < _SKIPPED_FOR}
    waiting = [question for question in questions if wording_key(*question.about) not in skipped]
    lines += [Text.verbatim("")] if lines else []
    if waiting:
        about, opening, choices = waiting[0]
        lines += [opening, *(rule_summary(rule, context.options.timezone) for rule in about)]
        lines.append(Text(f"{counted(len(waiting), 'question')} left.", f"还剩 {len(waiting)} 个问题。"))
    else:
        closing, choices = _closing(context, skipped=len(questions))
        lines += closing
    if in_terminal:
        lines += [Text.verbatim(f"  sayonce {command[1:]}").with_notes([label]) for label, command in choices]
    undo = [undo_button(receipt["change_id"])] if receipt else []
    return context.notifier.reply(Text.lines(lines), *choices, *undo)


def _still_to_compare(context: Context) -> list[Batch]:
    if not context.model:
        return []
    with context.database.read() as db:
        rules, compared = rules_for_the_model(context, db), Marks(db).of(Mark.COMPARED)
    unread = [rule for rule in rules if scoped_key(rule) not in compared][-_MAX_RULES_PACKED:]
    shortlists = Shortlists(rules)
    # Rules on one topic share their shortlists, so more of them fit in a request.
    unread.sort(key=lambda rule: topic_of(rule.text).name.en)
    return batches(context.model, [(rule, shortlists.of(rule, MAX_REVIEW_SHORTLIST_RULES)) for rule in unread])


def _closing(context: Context, skipped: int) -> tuple[list[Text], list[Choice]]:
    lines, choices = [Text("Nothing more to review.", "没有要整理的了。")], []
    if skipped:
        lines.append(
            Text(f"You skipped {skipped}, which I will ask again another day.", f"跳过的 {skipped} 个改天再问。")
        )
        choices.append((Text("Show the skipped", "看跳过的"), "/review skipped"))
    if not context.model:
        lines.append(
            Text("With no model, rules are compared only by their words.", "没有模型，所以只按字面比较了规则。")
        )
    elif unread := len({rule for batch in _still_to_compare(context) for rule in batch.checked}):
        count = f"{unread}+" if unread == _MAX_RULES_PACKED else str(unread)
        lines.append(
            Text(
                f"The model has yet to compare {count} of the rules. /review goes on, if /status shows it working.",
                f"还有 {count} 条规则模型没比较过。发「整理规则」继续；没有进展就发「状态」检查模型。",
            )
        )
        choices.append((Text("Go on", "继续"), "/review"))
    return lines, choices


def _questions(db: Connection, audience: Audience, now: datetime) -> Iterator[_Question]:
    """Contradictions, repeats, pairs that only look alike, and then stale rules."""
    rules, kept = [rule for rule in RuleBook(db).active() if audience.may_see(rule)], Marks(db).of(Mark.KEPT)
    judged = sorted(Verdicts(db).among(rules), key=lambda one: (one[1] is Verdict.SAME, one[0][1].number))
    pairs: dict[Pair, Verdict | None] = {pair: verdict for pair, verdict in judged if wording_key(*pair) not in kept}
    for new, old in SimilarRules(db, audience).pairs_for(rules):
        pairs.setdefault((old, new), None)
    for (old, new), verdict in pairs.items():
        choices = [
            (Text(f"Only {old.id}", f"只留 {old.id}"), f"/review replace {new.id} {old.id}"),
            (Text(f"Only {new.id}", f"只留 {new.id}"), f"/review replace {old.id} {new.id}"),
            (Text("Same rule", "是同一条"), f"/review same {old.id} {new.id}"),
            (Text("Keep both", "都保留"), f"/review keep {old.id} {new.id}"),
            (_SKIP, f"/review skip {old.id} {new.id}"),
        ]
        yield _Question((old, new), _OPENINGS[verdict], choices)
    stale = first_reasons(stale_rules(db, rules, now))
    counts = Counter(one.kept_as for one in stale)
    for rule, kind, reason in stale:
        opening = Text("Is this rule still needed? ", "这条规则还需要吗？").then(reason)
        yield _Question((rule,), opening, list(_stale_choices(rule, kind, counts[kind])))


def _stale_choices(rule: Rule, kind: Mark, alike: int) -> Iterator[Choice]:
    yield Text("Forget", "忘掉"), f"/review forget {rule.id}"
    if kind is Mark.KEPT_WITHOUT_ROOM and not rule.pinned:
        yield Text("Pin", "置顶"), f"/review pin {rule.id}"
    yield Text("Keep", "保留"), f"/review keep {rule.id}"
    for word, together in KEPT_TOGETHER.items():
        if kind is together and alike > 1:
            yield Text(f"Keep all {alike} like it", f"同类 {alike} 条都保留"), f"/review keep {word}"
    yield _SKIP, f"/review skip {rule.id}"

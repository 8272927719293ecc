"""Asks the owner, after the receipt, when the model finds that a new rule repeats or contradicts an old one."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from relay.base import Chat
from relay.base.model import ModelUnavailable, NoUsableAnswer
from relay.base.privacy import Audience
from relay.chat.reply import Reply
from relay.commands.comparing import compare, rules_for_the_model
from relay.commands.receipts import conflict_choices, format_conflict
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.messaging.owners import Owners
from relay.rules.book import RuleBook
from relay.rules.comparison import Shortlists, batches
from relay.rules.marks import Mark, Marks, scoped_key, wording_key
from relay.rules.rule import Rule
from relay.rules.verdicts import Pair, Verdict, Verdicts, share_an_agent
from relay.store.tables.rules import changes, rule_versions

_NEW_FOR = timedelta(days=3)
# More rules than this, so close together, are a burst. They are left for /review, as is an import.
_MAX_RULES_AT_ONCE = 10
_AT_ONCE = timedelta(minutes=5)
_MAX_RULES_A_DAY = 30
_MAX_TRIES = 3
_TRY_AGAIN_AFTER = timedelta(minutes=10)
_LOOK_AGAIN_AFTER = timedelta(minutes=1)
_MAX_CALLS = 6
_MAX_QUESTIONS = 3


class FollowUps:
    """The task that compares new rules. It finds them in the rules' history, so a restart loses nothing."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._revision = -1
        self._looked_at = context.now()

    def run(self) -> None:
        context, now = self._context, self._context.now()
        if not context.model:
            return
        with context.database.read() as db:
            revision = RuleBook(db).history.revision()
            if revision == self._revision and abs(now - self._looked_at) < _LOOK_AGAIN_AFTER:
                return
            self._revision, self._looked_at = revision, now
            if not (chats := _waiting(db, now)):
                return
            rules = rules_for_the_model(context, db)
        shortlists = Shortlists(rules)
        shortlisted = {rule: shortlists.of(rule) for rule in rules if rule in chats}
        packed = batches(context.model, shortlisted.items())
        questions_left = _MAX_QUESTIONS
        try:
            for verdicts in compare(context, packed, _MAX_CALLS):
                questions_left -= self._ask(verdicts, chats, questions_left)
        except ModelUnavailable:
            return
        except NoUsableAnswer:
            pass
        with context.database.write() as db:
            Marks(db).add(Mark.COMPARED, [scoped_key(rule) for rule in shortlisted if not shortlisted[rule]], now)
            Marks(db).add(Mark.TRIED, map(scoped_key, chats), now)

    def _ask(self, verdicts: Mapping[Pair, Verdict], chats: Mapping[Rule, Chat], most: int) -> int:
        """Posts the questions, contradictions first, and returns how many."""
        context = self._context
        # Two new rules each name the other. The later one is the new one.
        by_key = {wording_key(*pair): pair for pair in sorted(verdicts, key=lambda pair: pair[1].number)}
        with context.database.write() as db:
            Verdicts(db).store(verdicts)
            marks = Marks(db)
            found = [pair for pair in by_key.values() if verdicts[pair] is not Verdict.UNRELATED]
            pairs = [pair for pair in found if _is_open(marks, pair)]
            pairs = sorted(pairs, key=lambda pair: verdicts[pair] is Verdict.SAME)[:most]
            for old, new in pairs:
                has_our_bot = chats[new].platform in context.options.platforms
                to = [chats[new]] if has_our_bot else Owners(db, context.options).private_chats()
                question = DeferredReply("conflict", {"old": old.number, "new": new.number})
                context.notifier.tell(
                    db, to, f"conflict:{max(old.number, new.number)}:{wording_key(old, new)}", question
                )
        return len(pairs)


def _waiting(db: Connection, now: datetime) -> dict[Rule, Chat]:
    """The new rules that are due to be compared, each with the chat where it was given."""
    given = db.execute(
        select(rule_versions.c.number, changes.c.chat, changes.c.said_at)
        .join_from(rule_versions, changes, rule_versions.c.change == changes.c.id)
        .where(changes.c.said_at > now - _NEW_FOR, changes.c.kind.in_(("remember", "edit", "scope")))
        .order_by(changes.c.said_at, changes.c.id)
    ).all()
    times, book, marks = [row.said_at for row in given], RuleBook(db), Marks(db)
    chats = {
        number: Chat.parse(chat)
        for number, chat, at in given
        if bisect_right(times, at + _AT_ONCE) - bisect_left(times, at - _AT_ONCE) <= _MAX_RULES_AT_ONCE
    }

    def is_due(rule: Rule) -> bool:
        tried = marks.of(Mark.TRIED).get(key := scoped_key(rule))
        may_try = not tried or (tried.times < _MAX_TRIES and abs(now - tried.at) >= _TRY_AGAIN_AFTER * tried.times**3)
        return may_try and rule.active and not rule.private and key not in marks.of(Mark.COMPARED)

    due = [rule for rule in map(book.get, chats) if rule and is_due(rule)]
    today = sum(abs(now - one.at) < timedelta(days=1) for one in marks.of(Mark.TRIED).values()) if due else 0
    return {rule: chats[rule.number] for rule in due[: max(_MAX_RULES_A_DAY - today, 0)]}


def _is_open(marks: Marks, pair: Pair) -> bool:
    return all(wording_key(*pair) not in marks.of(kind) for kind in (Mark.ASKED, Mark.KEPT))


def compose_conflict(context: Context, old: int, new: int) -> Reply:
    """Empty if the receipt asked first, or if either rule has changed so that the question no longer arises."""
    with context.database.read() as db:
        other, rule = map(RuleBook(db).get, (old, new))
        if not (other and rule and all(one.active and not one.private for one in (other, rule))):
            return Reply()
        verdict = Verdicts(db).on((other, rule))
        if verdict in (None, Verdict.UNRELATED) or not (
            _is_open(Marks(db), (other, rule)) and share_an_agent(other, rule)
        ):
            return Reply()
    question = format_conflict(rule, other, Audience.SHARED, verdict)
    return context.notifier.reply(question, *conflict_choices(rule, other))

"""The current rules."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select

from relay.base import Text, UserError
from relay.rules.history import Change, Origin, RuleHistory, rule_from
from relay.rules.rule import MAX_ACTIVE_RULES, Rule, fingerprint, identity_of
from relay.rules.similar import index_terms
from relay.store.tables.rules import changes, rule_versions, rules

_ACTIVE = select(rules).where(rules.c.active)
_BY_NUMBER = select(rules).where(rules.c.number == bindparam("wanted"))
_BY_FINGERPRINT = _ACTIVE.where(rules.c.fingerprint == bindparam("wanted"))
_CHANGED = select(rules).where(rules.c.last_change > bindparam("wanted")).order_by(rules.c.last_change.desc())
_EXPIRED = _ACTIVE.where(rules.c.expires_at <= bindparam("now"))
_ENDED_EARLY = (
    select(rules)
    .join(changes, rules.c.last_change == changes.c.id)
    .where(rules.c.expires_at > bindparam("now"), changes.c.kind == "expire")
)
_LAST_NUMBER = select(func.coalesce(func.max(rules.c.number), 0))
_NEW_CHANGE = changes.insert().returning(changes.c.id)
_NEW_RULE = rules.insert()
_NEW_VERSION = rule_versions.insert()
_UPDATE = rules.update().where(rules.c.number == bindparam("wanted"))


class RuleBook:
    """Reads the current rules, and is the only way to change them. Every change is added to the history."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self.history = RuleHistory(db)

    def active(self) -> list[Rule]:
        return [rule_from(row) for row in self._db.execute(_ACTIVE.order_by(rules.c.number))]

    def changed_since(self, revision: int) -> list[tuple[int, Rule]]:
        """Each rule, active or not, with the id of its last change. Newest first."""
        return [(row.last_change, rule_from(row)) for row in self._db.execute(_CHANGED, {"wanted": revision})]

    def count(self) -> int:
        return self._db.execute(select(func.count()).select_from(rules).where(rules.c.active)).scalar_one()

    def get(self, number: int) -> Rule | None:
        row = self._db.execute(_BY_NUMBER, {"wanted": number}).first()
        return rule_from(row) if row else None

    def numbered(self, numbers: Sequence[int]) -> list[Rule]:
        """The rules with these numbers. It queries a range, because a statement can hold only so many values."""
        wanted, within = set(numbers), rules.c.number.between(min(numbers), max(numbers))
        rows = self._db.execute(select(rules).where(within).order_by(rules.c.number))
        return [rule_from(row) for row in rows if row.number in wanted]

    def given(self, draft: Rule) -> Rule:
        """The active rule that the draft repeats, with its count raised, or else the draft itself."""
        for row in self._db.execute(_BY_FINGERPRINT, {"wanted": fingerprint(draft.text)}).all():
            rule = rule_from(row)
            if (rule.scope, rule.private) == (draft.scope, draft.private):
                return rule.repeated()
        return draft

    def ever_had(self, text: str) -> bool:
        return self._db.execute(select(rules.c.number).filter_by(fingerprint=fingerprint(text))).first() is not None

    def unknown(self, imported: Iterable[Rule]) -> list[Rule]:
        """The imported rules that are new here. Each keeps its number if that is above every number used so far."""
        last = self._db.execute(_LAST_NUMBER).scalar_one()
        new_rules = []
        for rule in {identity_of(rule): rule for rule in imported}.values():
            if self.given(rule) is rule:
                last = max(last + 1, rule.number)
                new_rules.append(replace(rule, number=last))
        return new_rules

    def record(self, kind: str, origin: Origin, changed: Iterable[Rule], *, undoes: int | None = None) -> Change:
        """Make these the current versions of their rules, as one change that can be undone as one."""
        change_id = self._db.execute(_NEW_CHANGE, {"kind": kind, "undoes": undoes, **vars(origin)}).scalar_one()
        saved = tuple(self._save(rule, change_id) for rule in changed)
        if any(rule.active and rule.number > MAX_ACTIVE_RULES for rule in saved) and self.count() > MAX_ACTIVE_RULES:
            raise UserError(
                Text(
                    f"Not saved: the limit is {MAX_ACTIVE_RULES:,} active rules. /forget some first.",
                    f"没有保存：生效的规则最多 {MAX_ACTIVE_RULES:,} 条。请先「忘掉」一些。",
                )
            )
        return Change(change_id, kind, origin, saved)

    def undo(self, change: Change, origin: Origin) -> Change:
        if not self.history.can_undo(change.id):
            raise UserError(Text("That has already been undone.", "这一步已经撤销过了。"))
        for rule in change.rules:
            if self.get(rule.number) != rule:
                raise UserError(
                    Text(
                        f"{rule.id} has changed since, so nothing was undone. To remove it: /forget {rule.id}",
                        f"{rule.id} 之后又改动过，所以没有撤销。如要删除：忘掉 {rule.id}",
                    )
                )
        before = [
            self.history.version_before(rule.number, change.id) or replace(rule, active=False) for rule in change.rules
        ]
        return self.record("undo", origin, before, undoes=change.id)

    def expired(self, now: datetime) -> list[Rule]:
        return [rule_from(row) for row in self._db.execute(_EXPIRED, {"now": now})]

    def ended_early(self, now: datetime) -> list[Rule]:
        """The rules that were ended as expired, although their end date is still ahead."""
        return [rule_from(row) for row in self._db.execute(_ENDED_EARLY, {"now": now})]

    def _save(self, rule: Rule, change_id: int) -> Rule:
        is_new = not rule.number or self.get(rule.number) is None
        if not rule.number:
            rule = replace(rule, number=self._db.execute(_LAST_NUMBER).scalar_one() + 1)
        # Commas all round let SQL find one agent's rules with LIKE.
        version = {**vars(rule), "scope": f",{','.join(rule.scope)}," if rule.scope else ""}
        current = {**version, "fingerprint": fingerprint(rule.text), "last_change": change_id}
        if is_new:
            self._db.execute(_NEW_RULE, current)
        else:
            self._db.execute(_UPDATE, {**current, "wanted": rule.number})
        self._db.execute(_NEW_VERSION, {**version, "change": change_id})
        index_terms(self._db, rule, is_new=is_new)
        return rule

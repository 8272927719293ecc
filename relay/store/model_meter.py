"""Counts and caps each day's model calls, and caches answers, for every process that shares the database."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, select

from relay.base import Text
from relay.base.model_backend import ModelUnavailable, OverDailyCap
from relay.store.database import Database, DatabaseUnavailable, put
from relay.store.tables.model import model_answers, model_days

_ANSWERS_KEPT_FOR = timedelta(days=7)
_PRUNE_EVERY = timedelta(hours=1)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DailyUsage:
    """One local day's calls."""

    day: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tokens_estimated: bool = False
    """For at least one call."""
    capped: bool = False
    """A call was held back."""


def usage_on(db: Connection, day: date) -> DailyUsage:
    row = db.execute(select(model_days).filter_by(day=day.isoformat())).mappings().first()
    return DailyUsage(**row) if row else DailyUsage(day.isoformat())


def format_cap_reached(daily_calls: int) -> Text:
    return Text(
        f"the model's {daily_calls:,} calls for today are used up, so work waits or is done without it; "
        "to allow more, raise `daily_calls` under [model]",
        f"今天的 {daily_calls:,} 次模型调用已用完，相关工作会等待或不用模型完成；"
        "如需更多，请调高 [model] 下的 `daily_calls`",
    )


class ModelMeter:
    """The `Meter` in the database. While that is down no call is made, and an answer on its way is still used."""

    def __init__(self, database: Database, daily_calls: int, local_now: Callable[[], datetime]) -> None:
        self._database = database
        self._daily_calls = daily_calls
        self._now = local_now
        self._pruned_at: datetime | None = None

    def reserve(self) -> str:
        try:
            with self._database.write() as db:
                usage = usage_on(db, self._now().date())
                is_over = usage.calls >= self._daily_calls
                after = replace(usage, capped=True) if is_over else replace(usage, calls=usage.calls + 1)
                if after != usage:
                    put(db, model_days, [asdict(after)])
        except DatabaseUnavailable as error:
            raise ModelUnavailable(str(error)) from None
        if not is_over:
            return usage.day
        cause = format_cap_reached(self._daily_calls).en
        if not usage.capped:
            log.warning("Holding back: %s", cause)
        raise OverDailyCap(cause)

    def release(self, day: str) -> None:
        self._update(day, calls=model_days.c.calls - 1)

    def add_tokens(self, day: str, sent: int, received: int, *, estimated: bool) -> None:
        self._update(
            day,
            input_tokens=model_days.c.input_tokens + sent,
            output_tokens=model_days.c.output_tokens + received,
            tokens_estimated=estimated or model_days.c.tokens_estimated,
        )

    def cached(self, digest: str) -> str | None:
        is_fresh = model_answers.c.answered_at >= self._now() - _ANSWERS_KEPT_FOR
        with suppress(DatabaseUnavailable), self._database.read() as db:
            return db.execute(select(model_answers.c.answer).filter_by(digest=digest).where(is_fresh)).scalar()
        return None

    def keep(self, digest: str, answer: str) -> None:
        with suppress(DatabaseUnavailable), self._database.write() as db:
            put(db, model_answers, [{"digest": digest, "answer": answer, "answered_at": self._now()}])

    def prune(self) -> None:
        """Deletes old answers. Cheap, since it looks only once an hour."""
        now = self._now()
        if self._pruned_at is None or abs(now - self._pruned_at) >= _PRUNE_EVERY:
            with self._database.write() as db:
                db.execute(model_answers.delete().where(model_answers.c.answered_at < now - _ANSWERS_KEPT_FOR))
            self._pruned_at = now

    def _update(self, day: str, **values: object) -> None:
        with suppress(DatabaseUnavailable), self._database.write() as db:
            db.execute(model_days.update().filter_by(day=day).values(**values))

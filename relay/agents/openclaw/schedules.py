"""When an OpenClaw job is due, worked out as its scheduler does."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# OpenClaw spreads hourly jobs over five minutes, and a run may wait for another to end.
START_DELAY = timedelta(minutes=10)


@dataclass(frozen=True)
class Once:
    at: datetime

    def times_after(self, after: datetime, _last_run: datetime | None) -> Iterator[datetime]:
        if self.at > after:
            yield self.at


@dataclass(frozen=True)
class Every:
    period: timedelta
    anchor: datetime

    def times_after(self, after: datetime, last_run: datetime | None) -> Iterator[datetime]:
        """The period counts from the last run, so a run that was late moves all later ones."""
        with suppress(OverflowError):
            origin = last_run if last_run and last_run >= self.anchor else self.anchor
            due = origin + self.period * max(0, (after - origin) // self.period + 1)
            while True:
                yield due
                due += self.period


@dataclass(frozen=True)
class Cron:
    expression: str
    zone: tzinfo

    def times_after(self, after: datetime, _last_run: datetime | None) -> Iterator[datetime]:
        """By the wall clock: a time that the clocks skip is never due, and one that they repeat is due once."""
        for wall in CronSim(self.expression, after.astimezone(self.zone).replace(tzinfo=None)):
            due = wall.replace(tzinfo=self.zone).astimezone(UTC)
            if due > after and due.astimezone(self.zone).replace(tzinfo=None) == wall:
                yield due

    def explains(self, start: datetime, stagger: timedelta) -> bool:
        due = next(self.times_after(start - stagger - START_DELAY, None), None)
        return due is not None and due <= start


Schedule = Once | Every | Cron


def cron_in(expression: str, zone_name: str) -> Cron | None:
    """None for a zone, or a part of OpenClaw's syntax, that we do not know."""
    plain = _NICKNAMES.get(expression.strip().lower(), expression).replace("?", "*")
    try:
        CronSim(plain, datetime.fromtimestamp(0, UTC))
        return Cron(plain, ZoneInfo(zone_name))
    except (CronSimError, ZoneInfoNotFoundError, ValueError, OSError):
        return None


def in_gateway_zone(cron: Cron, zones: Sequence[tzinfo], starts: Sequence[datetime], stagger: timedelta) -> Cron | None:
    """A job without a zone follows the gateway's, which OpenClaw does not tell. It is the one that explains a start."""
    candidates = [Cron(cron.expression, zone) for zone in zones]
    explaining = (one for start in starts for one in candidates if one.explains(start, stagger))
    return next(explaining, None) if starts else candidates[0]

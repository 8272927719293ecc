"""Gathers the costs of every host that shares the database. Each can ask only its own OpenClaw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection, select

from knowledge.costs import AgentCost, read_costs, stored_costs, stored_days
from knowledge.recall.access import unshared_agents
from relay.base import Text
from relay.context import Context
from relay.store.database import put
from relay.store.hosts import Host, all_hosts, format_host_offline, wait_for_others
from relay.store.tables.costs import cost_requests

_HOST_TIMEOUT_SECONDS = 45


@dataclass(frozen=True)
class HostCosts:
    host: str
    costs: tuple[AgentCost, ...]
    """Agents go by their ids."""
    unshared: frozenset[str] | None
    """The agents that its settings keep from groups. None if it did not answer."""
    missing: Text | None
    """Why its figures may be incomplete."""


def costs_of_hosts(context: Context, days: Sequence[date], earlier: Collection[date] = ()) -> list[HostCosts]:
    """This host's first. The `earlier` days are only for comparison."""
    here = context.options.host
    with context.database.write() as db:
        others = [host.id for host in all_hosts(db) if host.id != here]
        put(db, cost_requests, [{"host": host, "day": day, "answered": False} for host in others for day in days])
    found = [HostCosts(here, (), unshared_agents(context), read_costs(context, days, earlier))]

    def has_answered(db: Connection, host: Host) -> bool:
        return not _asked_days(db, host.id)

    wait_for_others(context.database, here, _HOST_TIMEOUT_SECONDS, has_answered)
    with context.database.read() as db:
        found += (_answer_of(db, host, days[0]) for host in others)
        return [_with_stored(context, db, one, days, earlier) for one in found]


def answer_other_hosts(context: Context) -> None:
    host = context.options.host
    with context.database.read() as db:
        days = _asked_days(db, host)
    if days:
        missing = read_costs(context, days)
        answer = {"unshared": sorted(unshared_agents(context)), "missing": missing and [missing.en, missing.zh]}
        with context.database.write() as db:
            put(db, cost_requests, [{"host": host, "day": day, "answered": True} | answer for day in days])


def _asked_days(db: Connection, host: str) -> list[date]:
    return list(db.scalars(select(cost_requests.c.day).filter_by(host=host, answered=False)))


def _answer_of(db: Connection, host: str, day: date) -> HostCosts:
    row = db.execute(select(cost_requests).filter_by(host=host, day=day, answered=True)).first()
    if row is None:
        return HostCosts(host, (), None, format_host_offline(host))
    return HostCosts(
        host, (), frozenset(row.unshared), row.missing and Text.verbatim(host).then(Text(*row.missing), ": ")
    )


def _with_stored(
    context: Context, db: Connection, part: HostCosts, days: Sequence[date], earlier: Collection[date]
) -> HostCosts:
    missing = part.missing
    if missing and (stored := stored_days(db, part.host, days).values()):
        when = f"{max(one.read_at for one in stored).astimezone(context.options.timezone):%F %R}"
        missing = missing.with_notes([Text(f"last read {when}", f"上次读取于 {when}")])
    return replace(part, costs=stored_costs(db, part.host, [*earlier, *days]), missing=missing)

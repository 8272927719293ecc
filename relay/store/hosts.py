"""The host registry: which hosts share the database, and which of them are serving now."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, select, text

from relay.base import Text, UsageError, UserError, listed
from relay.store.advisory import PLATFORM_LOCK, SERVING_LOCK, key_of
from relay.store.database import Database, is_shared, put
from relay.store.tables.chats import connections
from relay.store.tables.hosts import host_days, hosts, windows
from relay.store.tables.jobs import job_results
from relay.store.tables.workspaces import agents

_MIN_POLL_SECONDS = 0.02
_ALL = select(hosts).order_by(hosts.c.id)
_LOCKS = text(
    "SELECT classid, objid, pid FROM pg_locks WHERE locktype = 'advisory' AND granted"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


@dataclass(frozen=True)
class Host:
    id: str
    platforms: tuple[str, ...]
    """The bots and webhooks in its settings."""
    owners: tuple[tuple[str, str], ...]
    """Platform and sender id of each owner in its settings."""
    reached: int
    """The rules' revision at which it last tried every file."""
    serving: bool
    running_platforms: tuple[str, ...]
    """The platforms that it is running now."""


def all_hosts(db: Connection) -> tuple[Host, ...]:
    """Empty on SQLite, which has one host."""
    if not is_shared(db):
        return ()
    sessions = {(kind, key): session for kind, key, session in db.execute(_LOCKS)}
    found = []
    for row in db.execute(_ALL):
        session = sessions.get((SERVING_LOCK, key_of(row.id)))
        running = tuple(
            one for one in row.platforms if session and sessions.get((PLATFORM_LOCK, key_of(one))) == session
        )
        owners = tuple(map(tuple, row.owners))
        found.append(Host(row.id, tuple(row.platforms), owners, row.reached, session is not None, running))
    return tuple(found)


def only_host(database: Database) -> str | None:
    """The host name in a SQLite file. Under another, as on a new machine, agents would lose their distilled entries."""
    if database.shared:
        return None
    with database.read() as db:
        return db.execute(select(agents.c.host).limit(1)).scalar()


def register_host(
    db: Connection, host: str, platforms: Iterable[str], owners: Iterable[tuple[str, str]], unshared: Iterable[str] = ()
) -> None:
    reached = db.scalar(select(hosts.c.reached).filter_by(id=host)) or 0
    settings = {"platforms": sorted(platforms), "owners": sorted(owners), "unshared": sorted(unshared)}
    put(db, hosts, [{"id": host, "reached": reached, **settings}])


def unshared_agents_of(db: Connection, host: str) -> list[str]:
    return db.scalar(select(hosts.c.unshared).filter_by(id=host)) or []


def unregister_host(db: Connection, name: str, own: str) -> None:
    """Its rules and distilled entries stay, and it joins again if it ever serves."""
    others = {*db.scalars(select(agents.c.host)), *db.scalars(select(hosts.c.id))} - {own}
    if name not in others:
        known = listed(sorted(others)) if others else Text("none", "无")
        raise UsageError(
            Text(f"{name} is no other host. The others: {known.en}.", f"{name} 不是其他主机。其他主机：{known.zh}。")
        )
    if any(host.id == name and host.serving for host in all_hosts(db)):
        raise UserError(Text(f"{name} is serving. Stop it first.", f"主机 {name} 正在运行。请先停止它。"))
    forget_host(db, name)


def forget_host(db: Connection, name: str) -> None:
    db.execute(hosts.delete().filter_by(id=name))
    for table in (agents, connections, host_days, job_results, windows):
        db.execute(table.delete().filter_by(host=name))


def record_reached(db: Connection, host: str, revision: int) -> None:
    db.execute(hosts.update().filter_by(id=host).values(reached=revision))


def wait_for_others(database: Database, host: str, seconds: float, is_done: Callable[[Connection, Host], bool]) -> None:
    """Return when each other host that is serving has done its part, or when the time is up."""
    deadline = time.monotonic() + seconds
    while database.shared and time.monotonic() < deadline:
        with database.read() as db:
            if all(is_done(db, other) for other in all_hosts(db) if other.serving and other.id != host):
                return
        time.sleep(max(_MIN_POLL_SECONDS, seconds / 200))


def format_host_offline(host: str) -> Text:
    return Text(f"{host} is off, or not running `sayonce serve`", f"主机 {host} 不在线，或没有运行 `sayonce serve`")

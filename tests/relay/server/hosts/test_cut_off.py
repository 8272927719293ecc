"""A host loses its link at any point. A write waits 10 s at most, so one that succeeds was held up for less."""

import asyncio
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from uuid import uuid4

import pytest
from sqlalchemy import select, text

from relay.server import advisory_locks
from relay.server.advisory_locks import AdvisoryLocks
from relay.store import advisory
from relay.store.database import Database, DatabaseUnavailable, put
from relay.store.tables.hosts import windows
from tests.household import eventually
from tests.platforms.base import PATIENCE
from tests.postgres import new_database
from tests.relay.server.hosts.link import DOWN, UP, Link, message_ends

pytestmark = pytest.mark.slow

ROWS = 3
LOCKS = text(
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted = :granted"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


@pytest.fixture
def brief_silence(monkeypatch):
    monkeypatch.setattr(advisory, "SILENCE_SECONDS", 0.2)


def write(database, host="lost"):
    """A read, then two pipelines."""
    with database.write() as db:
        db.execute(select(windows).filter_by(chat=""))
        put(db, windows, [{"chat": uuid4().hex, "host": host} for _ in range(ROWS)])


def locks(database, *, granted=True):
    with database.read() as db:
        return db.scalar(LOCKS, {"granted": granted})


@contextmanager
def meanwhile(link, *steps):
    """The lost host's threads hang until the link is closed."""

    def run(step):
        with suppress(DatabaseUnavailable):
            step()

    threads = [threading.Thread(target=run, args=(step,), daemon=True) for step in steps]
    with closing(link):
        for thread in threads:
            thread.start()
        yield
    for thread in threads:
        thread.join(PATIENCE)


def cuts_in_a_write(url):
    """After each message either way, and in the middle of each that the host sends."""
    with closing(Link(url)) as link, closing(Database(link.url)) as database:
        before = {way: len(carried) for way, carried in link.carried.items()}
        write(database, "rehearsal")
        up, down = (list(message_ends(link.carried[way][before[way] :])) for way in (UP, DOWN))
    return [(UP, end - back) for end in up for back in (2, 0)] + [(DOWN, end) for end in down]


def wait_behind_a_cut(url, way, count):
    """How long another host's write takes."""
    link, name = Link(url), uuid4().hex
    with closing(Database(link.url)) as lost, closing(Database(url)) as other:
        link.cut_after(way, count)
        with meanwhile(link, lambda: write(lost, name)):
            assert link.is_cut.wait(PATIENCE), (way, count)
            started = time.monotonic()
            write(other, "other")
            waited = time.monotonic() - started
        with other.read() as db:
            assert len(db.execute(select(windows).filter_by(host=name)).all()) in (0, ROWS)
    return waited


def waits_behind_every_cut(template, at_once):
    with ExitStack() as stack, ThreadPoolExecutor(at_once) as pool:
        urls = [stack.enter_context(new_database(like=template)) for _ in range(at_once)]
        cuts = cuts_in_a_write(urls[0])
        shares = pool.map(lambda at: [wait_behind_a_cut(urls[at], *cut) for cut in cuts[at::at_once]], range(at_once))
        return [wait for share in shares for wait in share]


def test_a_cut_anywhere_in_a_write_stops_no_other_host(migrated_postgres, brief_silence):
    assert len(waits_behind_every_cut(migrated_postgres, 8)) > 100


def test_nor_does_a_cut_in_a_result_too_large_for_any_buffer(postgres, brief_silence):
    def read_much():
        with lost.write() as db:
            link.cut_after(DOWN, 1000)
            db.exec_driver_sql("SELECT repeat('x', 1000) FROM generate_series(1, 50000)")

    link = Link(postgres)
    with closing(Database(link.url)) as lost, closing(Database(postgres)) as other, meanwhile(link, read_much):
        assert link.is_cut.wait(PATIENCE)
        assert locks(other) == 1
        write(other)


@pytest.mark.parametrize("share", [0.3, 0.95])
def test_another_host_finishes_a_migration_that_was_cut_off(brief_silence, share):
    with new_database() as url, closing(Link(url)) as rehearsal:
        Database(rehearsal.url).close()
    with new_database() as url:
        link = Link(url)
        link.cut_after(UP, int(len(rehearsal.carried[UP]) * share))
        # Alembic keeps its state in globals, so two migrations need two processes.
        migrate = f"from relay.store.database import Database; Database({link.url!r})"
        with subprocess.Popen([sys.executable, "-c", migrate], stderr=subprocess.DEVNULL), closing(link):
            assert link.is_cut.wait(PATIENCE)
            with closing(Database(url)) as other:
                write(other)


async def test_the_lost_hosts_queued_writers_do_not_each_take_a_turn(postgres):
    def hold():
        with lost.write():
            link.is_cut.wait()

    link = Link(postgres)
    with closing(Database(link.url)) as lost, closing(Database(postgres)) as other, meanwhile(link, *[hold] * 4):
        await eventually(lambda: locks(other, granted=False) == 3)
        link.is_cut.set()
        await asyncio.to_thread(write, other)


def test_a_write_that_is_long_but_alive_is_waited_for(postgres, monkeypatch):
    monkeypatch.setattr(advisory, "SILENCE_SECONDS", 2)
    with closing(Database(postgres)) as database, ThreadPoolExecutor(1) as pool:
        with database.write() as db:
            behind = pool.submit(write, database)
            db.exec_driver_sql("SELECT pg_sleep(1.5)")
            for _ in range(10):
                db.exec_driver_sql("SELECT 1")
                time.sleep(0.2)
            assert not behind.done()
        behind.result()


@contextmanager
def serving(url, host, *platforms):
    with closing(Database(url)) as database:
        held = AdvisoryLocks(database, host, platforms, lambda: None)
        held.start()
        try:
            yield held
        finally:
            held.stop()


async def test_a_cut_after_any_message_of_a_heartbeat_frees_the_hosts_locks(postgres, monkeypatch):
    monkeypatch.setattr(advisory_locks, "_HEARTBEAT_SECONDS", 0.2)
    with ExitStack() as stack:
        other = stack.enter_context(closing(Database(postgres)))
        rival = stack.enter_context(closing(other.session()))
        rival.execute(f"SELECT pg_advisory_lock({advisory.PLATFORM_LOCK}, {advisory.key_of('discord')})")
        links = [Link(postgres) for _ in range(12)]
        for number, link in enumerate(links):
            stack.enter_context(serving(link.url, f"lost{number}", "telegram", "discord"))
            stack.callback(link.close)
        await asyncio.sleep(2)  # The driver prepares a statement that it has run five times.
        for number, link in enumerate(links):
            link.cut_after_messages(1 + number)
        await eventually(lambda: all(link.is_cut.is_set() for link in links))
        await eventually(lambda: locks(other) == 1)


async def test_duties_are_taken_from_a_session_on_which_no_timeout_runs(postgres, monkeypatch):
    """As when the server is stuck sending it notifications."""
    monkeypatch.setattr(advisory, "SILENCE_SECONDS", 3)
    with closing(Database(postgres)) as database, closing(database.session()) as lost:
        for kind, name in ((advisory.SERVING_LOCK, "lost"), (advisory.PLATFORM_LOCK, "telegram")):
            lost.execute(f"SELECT pg_advisory_lock({kind}, {advisory.key_of(name)})")
        with serving(postgres, "other", "telegram") as other:
            await eventually(lambda: other.held)

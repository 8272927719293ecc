"""Holds this host's advisory locks: one that says it is serving, and one for each platform that it runs."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing

import psycopg
from sqlalchemy.exc import DBAPIError

from relay.base import Text, UserError
from relay.store.advisory import (
    NOTIFY_CHANNEL,
    PLATFORM_LOCK,
    SERVING_LOCK,
    SILENCE_SECONDS,
    end_silent_holders,
    key_of,
)
from relay.store.database import Database

_HEARTBEAT_SECONDS = 1.0
# We stand down before the server gives our locks to another.
_TRUSTED_SECONDS = SILENCE_SECONDS - 2

log = logging.getLogger(__name__)


class AdvisoryLocks:
    """Takes and renews the locks on its own thread, so a busy event loop costs none and a dead link blocks nothing."""

    def __init__(
        self, database: Database, host: str, platforms: Collection[str], on_change: Callable[[], object]
    ) -> None:
        self._database = database
        self._host = host
        self._platforms = sorted(platforms)
        self._on_change = on_change
        self.sessions = 0
        """How often this host has begun serving: once more after each sleep or outage."""
        self._held: tuple[frozenset[str], float] = (frozenset(), 0)
        self._present, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep, name="advisory-locks", daemon=True)

    @property
    def held(self) -> frozenset[str]:
        platforms, confirmed_at = self._held
        return platforms if time.monotonic() - confirmed_at < _TRUSTED_SECONDS else frozenset()

    def start(self) -> None:
        """Waits out the locks of our own last run, which a lost link can leave behind."""
        self._thread.start()
        if not self._present.wait(SILENCE_SECONDS + 3):
            raise UserError(
                Text(
                    f"Another machine is serving as {self._host}. If this home folder was copied from there, "
                    "delete the file `host` in it.",
                    f"另一台机器正以 {self._host} 的身份运行。如果这个目录是从那里复制来的，请删除其中的 `host` 文件。",
                )
            )

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2 * _HEARTBEAT_SECONDS)

    def _keep(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(self._database.session()) as session:
                    self._heartbeat(session)
            except (psycopg.Error, DBAPIError) as error:
                if self._held[1]:
                    log.warning("Lost the database, so another host may take over: %s", error)
            self._held = (frozenset(), 0)
            self._stopping.wait(_HEARTBEAT_SECONDS)

    def _heartbeat(self, session: "psycopg.Connection[tuple[bool]]") -> None:
        def take(kind: int, name: str) -> bool:
            return session.execute(f"SELECT pg_try_advisory_lock({kind}, {key_of(name)})").fetchone() == (True,)

        # With no parameters and nothing prepared, a statement is one message, and the timeout runs until it is whole.
        session.autocommit, session.prepare_threshold = True, None
        session.execute(f"SET idle_session_timeout = '{SILENCE_SECONDS}s'")
        # PostgreSQL lets a user end only its own sessions, so all hosts must share one database user.
        session.execute(end_silent_holders(SERVING_LOCK))
        if not take(SERVING_LOCK, self._host):
            return
        self.sessions += 1
        self._present.set()
        session.execute(f"LISTEN {NOTIFY_CHANNEL}")
        held: frozenset[str] = frozenset()
        while not self._stopping.is_set():
            asked_at, before = time.monotonic(), held
            session.execute(end_silent_holders(SERVING_LOCK))  # Our own sign of life too.
            held |= {platform for platform in self._platforms if platform not in held and take(PLATFORM_LOCK, platform)}
            self._held = (held, asked_at)
            if held != before:
                self._on_change()
            for _ in session.notifies(timeout=_HEARTBEAT_SECONDS):
                self._on_change()

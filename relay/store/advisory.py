"""The advisory locks and the notification channel that hosts on one PostgreSQL agree on."""

import zlib

# The first half of a lock's key. The second is `key_of` a host's or a platform's name.
WRITE_LOCK = 1769001
SERVING_LOCK = 1769002
PLATFORM_LOCK = 1769003

NOTIFY_CHANNEL = "sayonce"
"""Every write notifies it."""
SILENCE_SECONDS = 6
"""A host loses its locks once it has been silent for this long."""


def key_of(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1


def end_silent_holders(kind: int) -> str:
    """SQL that ends each session that holds a lock of this kind and has kept the server waiting for too long.

    The server's idle timeouts run only between statements: not within a pipeline, nor while it is sending a result.
    """
    return f"""
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND pg_has_role(usesysid, 'USAGE')
        AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '{SILENCE_SECONDS}s'
        AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid = {kind})
    """

"""The advisory locks and the notification channel that hosts on one PostgreSQL agree on."""

import zlib

WRITING, SERVING, DUTY = 1769001, 1769002, 1769003
"""The first half of a lock's key. The second is `key_of` a host's or a platform's name."""
NEWS = "sayonce"
"""Every write notifies it."""
SILENCE_SECONDS = 6
"""The server drops a host's locks once it has been silent for this long."""


def key_of(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1

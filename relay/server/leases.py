"""Tells when another dispatcher's lease has lapsed, without trusting any wall clock, ours or theirs."""

import time

from relay.messaging.outbox import OutboxMessage

RENEW_SECONDS = 4.0
LAPSE_SECONDS = 15.0


class LeaseLost(Exception):
    """Another dispatcher has taken the message, so it is no longer ours to send."""


class LeaseWatch:
    """Watches others' leases. A holder keeps raising its message's `beats`; the lease lapses when they stand still."""

    def __init__(self, holder: str) -> None:
        self._holder = holder
        self._seen: dict[str, tuple[tuple[str, int], float]] = {}

    def is_held_by_another(self, message: OutboxMessage) -> bool:
        chat, pulse, now = str(message.chat), (message.key, message.beats), time.monotonic()
        last_pulse, since = self._seen.pop(chat, (pulse, now))
        if message.holder in (None, self._holder):
            return False
        since = since if pulse == last_pulse else now
        self._seen[chat] = pulse, since
        return now - since < LAPSE_SECONDS

"""Tells when another courier's lease has lapsed, without trusting any wall clock, ours or theirs."""

import time

from relay.messaging.outbox import OutboxMessage

RENEW_EVERY, LAPSE_AFTER = 4.0, 15.0


class LeaseLost(Exception):
    """Another courier has taken the letter, so it is no longer ours to send."""


class LeaseWatch:
    """A holder keeps raising its letter's `beats`. The lease lapses once we have watched them stand still."""

    def __init__(self, holder: str) -> None:
        self._holder = holder
        self._seen: dict[str, tuple[tuple[str, int], float]] = {}

    def is_anothers(self, letter: OutboxMessage) -> bool:
        chat, pulse, now = str(letter.chat), (letter.key, letter.beats), time.monotonic()
        last_pulse, since = self._seen.pop(chat, (pulse, now))
        if letter.holder in (None, self._holder):
            return False
        since = since if pulse == last_pulse else now
        self._seen[chat] = pulse, since
        return now - since < LAPSE_AFTER

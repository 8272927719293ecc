"""Tells a message that was confided to one agent, and so is carried nowhere else."""

from relay.commands.remember import has_private_mark
from relay.nlp.asides import is_private_aside


def is_confided(words: str) -> bool:
    return is_private_aside(words) or has_private_mark(words)

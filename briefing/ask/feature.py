"""What this package adds to the bus."""

from relay.bus.feature import Feature
from relay.context import Context


def ask_feature(_context: Context) -> Feature:
    return Feature()

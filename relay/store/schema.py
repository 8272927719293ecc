"""The whole schema, and the migration step that it stands at."""

from relay.store.tables import (  # noqa: F401 - adds tables
    briefing,
    chats,
    compliance,
    costs,
    facts,
    hosts,
    jobs,
    model,
    questions,
    review,
    rules,
    runtimes,
    summaries,
    wiki,
    workspaces,
)
from relay.store.tables.base import metadata

REVISION = "0019"
TABLES = metadata.sorted_tables
"""Each after those that it refers to."""

"""The whole schema, and the migration step that it stands at."""

from relay.store.tables import briefing, chats, jobs, rules, wiki, workspaces  # noqa: F401 - each adds its tables
from relay.store.tables.base import metadata

REVISION = "0002"
TABLES = metadata.sorted_tables
"""Each after those that it refers to."""

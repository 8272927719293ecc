"""The whole schema, and the migration step that it stands at."""

from relay.store.tables import briefing, chats, hosts, jobs, model, review, rules, wiki, workspaces  # noqa: F401 - adds tables
from relay.store.tables.base import metadata

REVISION = "0009"
TABLES = metadata.sorted_tables
"""Each after those that it refers to."""

"""OpenClaw's state database, which is only ever read."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


def rows_in(database: Path, table: str, columns: str, clauses: str = "") -> list[tuple[Any, ...]]:
    """Empty for a database or a table that this release does not have."""
    if not database.exists():
        return []
    # With no log, nobody has it open, and an ordinary reader would leave files of its own beside it.
    mode = "mode=ro" if log_of(database).exists() else "immutable=1"
    with closing(sqlite3.connect(f"{database.as_uri()}?{mode}", timeout=0.2, uri=True)) as db:
        if not db.execute(f"PRAGMA table_info({table})").fetchone():
            return []
        return db.execute(f"SELECT {columns} FROM {table} {clauses}").fetchall()

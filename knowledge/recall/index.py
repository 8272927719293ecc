"""The index file. Everything in it can be read again from elsewhere, so a damaged one is thrown away."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from hashlib import blake2b
from pathlib import Path

from knowledge.recall.connection_pool import ConnectionPool
from knowledge.recall.terms import terms_of
from relay.base import Text, UserError, locked
from relay.base.priority import priority
from relay.base.redaction import masked

VERSION = 6
"""Raise it when the tables, the terms or what is extracted change."""

# A `shelf` column holds a collection's key, and `edition` holds the generation.
_SCHEMA = f"""
BEGIN;
CREATE TABLE edition AS SELECT random() AS mark;
CREATE TABLE files (shelf INTEGER, path TEXT, stamp TEXT, PRIMARY KEY (shelf, path)) WITHOUT ROWID;
CREATE TABLE items (
    id INTEGER PRIMARY KEY, shelf INTEGER, digest INTEGER, path TEXT, text TEXT, terms TEXT,
    line INTEGER, position INTEGER, day TEXT, dated INTEGER, whole TEXT, topic TEXT, parent INTEGER, private INTEGER
);
CREATE INDEX items_by_file ON items (shelf, path, position);
CREATE INDEX items_by_digest ON items (digest);
CREATE VIRTUAL TABLE words USING fts5 (terms, content=items, content_rowid=id, tokenize=ascii);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);
CREATE TABLE size AS SELECT 0 AS items;
CREATE TABLE vectors (model TEXT, digest INTEGER, vector BLOB, PRIMARY KEY (model, digest));
PRAGMA user_version = {VERSION};
COMMIT;
"""
_DETAILS = "line, position, day, dated, whole, topic, parent, private"
# Ids run in order of date, with undated files last, so "the newest matches" costs FTS5 no sorting.
_IDS_PER_DAY = 1 << 24
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)

log = logging.getLogger(__name__)


class IndexUnavailable(UserError):
    """Locked, or the disk is full or read-only."""


class IndexDiscarded(IndexUnavailable):
    """It was damaged, and the next use starts an empty one."""


@dataclass(frozen=True)
class IndexItem:
    text: str
    line: int
    day: date | None = None
    """Left out, it is the file's."""
    whole: str = ""
    """What it was cut from, if it was cut. Never shown: it decides who may see the item."""
    topic: str = ""
    """The start of `text`, which it shares with the other items under its heading."""
    parent: int = 0
    """The line of that heading."""
    private: bool = False
    """It is in our journal, so it may come from a private chat."""


@dataclass(frozen=True)
class FileItems:
    """All that one file holds. Without a stamp, the file is gone."""

    collection: int
    path: str
    stamp: str = ""
    items: Sequence[IndexItem] = ()
    day: date | None = None
    is_dated: bool = False


def digest_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())


class Index:
    """The SQLite full-text index of all collections."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = path.with_suffix(".lock")
        self._connections = ConnectionPool(path)

    @contextmanager
    def opened(self, *, write: bool = False, timeout: float = 5.0) -> Iterator[sqlite3.Connection]:
        """One transaction. Any thread or process may replace the file between two of them."""
        try:
            if not self.path.exists():
                self.close()
                self._create()
            with self._connections.transaction(write=write, timeout=timeout) as db:
                if db.execute("PRAGMA user_version").fetchone() == (VERSION,):
                    yield db
                    return
            log.info("Rebuilding the recall index for this version of sayonce")
            self._discard()
            self._create()
            with self._connections.transaction(write=write, timeout=timeout) as db:
                yield db
        except (sqlite3.DatabaseError, OSError, UnicodeDecodeError, json.JSONDecodeError) as error:
            cause = Text(
                f"The recall index {self.path} cannot be used: {error}. Check the disk, and try again.",
                f"回忆索引 {self.path} 无法使用：{error}。请检查磁盘后重试。",
            )
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if isinstance(error, OSError) or code not in _DAMAGE_CODES:
                raise IndexUnavailable(cause) from error
            log.warning("Rebuilding the recall index, which is damaged (%s)", type(error).__name__)
            self._discard()
            raise IndexDiscarded(cause) from error

    def close(self) -> None:
        self._connections.close()

    def generation(self) -> int:
        """A number that changes when the index loses something that a process may believe to be in it."""
        with self.opened() as db:
            return int(db.execute("SELECT total(mark) FROM edition").fetchone()[0])

    def stamps(self, collection: int) -> dict[str, str]:
        with self.opened() as db:
            return dict(db.execute("SELECT path, stamp FROM files WHERE shelf = ?", (collection,)))

    def collections(self) -> set[int]:
        with self.opened() as db:
            return {collection for (collection,) in db.execute("SELECT DISTINCT shelf FROM files")}

    def store(self, files: Sequence[FileItems], *, new_generation: bool) -> None:
        with self.opened(write=True) as db:
            for contents in files:
                _replace(db, contents)
                priority.give_way()
            if new_generation:
                db.execute("UPDATE edition SET mark = random()")

    def _create(self) -> None:
        with locked(self._lock):
            if not self.path.exists():
                draft = self.path.with_suffix(".draft")
                self._remove(draft)
                draft.touch(0o600)
                with closing(sqlite3.connect(draft)) as db:
                    db.executescript(f"{_SCHEMA} PRAGMA journal_mode = WAL;")
                self._remove(self.path)
                draft.rename(self.path)

    def _discard(self) -> None:
        self.close()
        with locked(self._lock):
            self._remove(self.path)

    @staticmethod
    def _remove(path: Path) -> None:
        for suffix in ("-wal", "-shm", "-journal", ""):
            Path(f"{path}{suffix}").unlink(missing_ok=True)


def _details(item: IndexItem, position: int, file: FileItems) -> tuple[object, ...]:
    day, is_dated = str(item.day or file.day or ""), file.is_dated or bool(item.day)
    return item.line, position, day, is_dated, item.whole, masked(item.topic), item.parent, item.private


def _replace(db: sqlite3.Connection, contents: FileItems) -> None:
    """Most changes add a line to a file, so the items that it had already stay where they are."""
    file = (contents.collection, contents.path)
    wanted = {masked(one.text): _details(one, position, contents) for position, one in enumerate(contents.items)}
    stored = db.execute("SELECT id, text, terms FROM items WHERE shelf = ? AND path = ?", file).fetchall()
    gone = [(number, terms) for number, text, terms in stored if text not in wanted]
    kept = [(*wanted.pop(text), number) for number, text, _ in stored if text in wanted]
    db.executemany("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", gone)
    db.executemany("DELETE FROM items WHERE id = ?", [row[:1] for row in gone])
    db.executemany(f"UPDATE items SET ({_DETAILS}) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?", kept)

    floor = (contents.day if contents.day and contents.is_dated else date.max).toordinal() * _IDS_PER_DAY
    ceiling = floor + _IDS_PER_DAY - 1
    last = db.execute("SELECT max(id) FROM items WHERE id BETWEEN ? AND ?", (floor, ceiling)).fetchone()
    new = [
        (number, contents.collection, digest_of(text), contents.path, text, " ".join(terms_of(text)), *details)
        for number, (text, details) in enumerate(wanted.items(), (last[0] or floor) + 1)
    ]
    db.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", new)
    db.executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", [(row[0], row[5]) for row in new])
    db.execute("UPDATE size SET items = items + ?", (len(new) - len(gone),))
    if contents.stamp:
        db.execute("REPLACE INTO files VALUES (?, ?, ?)", (*file, contents.stamp))
    else:
        db.execute("DELETE FROM files WHERE shelf = ? AND path = ?", file)

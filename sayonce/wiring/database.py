"""Opens the database that `database_url` names."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from relay.base import Text, UsageError
from relay.store.database import POSTGRESQL, Database
from sayonce.config.home import Home

SQLITE_FILE = "sayonce.db"

_UNUSABLE = Text(
    "`database_url` is nothing that sayonce can use. Write postgresql://user:password@server/name or "
    "sqlite:////full/path.db, or leave it out.",
    "sayonce 无法使用 `database_url` 指定的数据库。请写成 postgresql://用户:密码@服务器/库名 或 "
    "sqlite:////完整路径.db，或删掉这一项。",
)


def open_database(home: Home, address: str) -> Database:
    url = url_of(home, address or f"sqlite:///{SQLITE_FILE}")
    if url.drivername == "sqlite" and not (file := Path(str(url.database))).exists():
        file.touch(0o600)
    return Database(url)


def url_of(home: Home, address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise UsageError(_UNUSABLE) from None
    if url.get_backend_name() in (POSTGRESQL, "postgres"):
        return url.set(drivername=POSTGRESQL)
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise UsageError(_UNUSABLE)
    return URL.create("sqlite", database=str(home.resolve(Path(str(url.database)))))

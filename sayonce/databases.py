"""Opens the database that `database_url` names."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from relay.store.database import Database
from relay.text import Text, UsageProblem
from sayonce.home import Home
from sayonce.settings import Settings


def open_database(home: Home, settings: Settings) -> Database:
    try:
        url = make_url(settings.database_url.get_secret_value() or "sqlite:///sayonce.db")
    except (ArgumentError, ValueError):
        url = None
    if not (url and url.drivername == "sqlite" and url.database and url.database != ":memory:"):
        raise UsageProblem(
            Text(
                "`database_url` is nothing that sayonce can use. Write sqlite:////full/path.db, or leave it out.",
                "sayonce 无法使用 `database_url` 指定的数据库。请写成 sqlite:////完整路径.db，或删掉这一项。",
            )
        )
    file = home.resolve(Path(url.database))
    if not file.exists():
        file.touch(0o600)
    return Database(URL.create("sqlite", database=str(file)))

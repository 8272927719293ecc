"""Runs a short transaction off the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from sqlalchemy import Connection

T = TypeVar("T")


async def transact(begin: Callable[[], AbstractContextManager[Connection]], work: Callable[[Connection], T]) -> T:
    """`begin` is the database's `read` or `write`."""

    def run() -> T:
        with begin() as db:
            return work(db)

    return await asyncio.to_thread(run)

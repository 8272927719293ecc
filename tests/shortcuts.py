"""Spares each test work that another has done already. Benchmarks use none of this."""

import os
import shutil
from copy import deepcopy
from functools import cache, lru_cache, partial
from pathlib import Path

import json5
import typer.testing
from sqlalchemy import create_engine

MEMORY = Path("/dev/shm")


class SharedStatements(dict):
    """Compiled SQL for every engine of one kind. SQLAlchemy's key starts with the engine's own dialect object."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


def share_start_up_work(patch):
    for backend in ("sqlite", "postgres"):
        shared = partial(create_engine, execution_options={"compiled_cache": SharedStatements()})
        patch.setattr(f"relay.store.{backend}.create_engine", shared)
    patch.setattr(typer.testing, "_get_command", cache(typer.testing._get_command))


def share_parsed_json5(patch):
    """json5 takes tens of milliseconds over a small file, and many tests give it the same few."""
    parsed = lru_cache(json5.loads)
    patch.setattr(json5, "loads", lambda text: deepcopy(parsed(text)))


def skip_waits_for_other_writers(patch):
    """Where nobody else is writing, there is no save to wait out."""
    for name in ("_STABLE_SECONDS", "_STABLE_IF_EMPTY_SECONDS"):
        patch.setattr(f"relay.files.debounce.{name}", 0.01)


@cache
def can_keep_files_in_memory():
    """macOS has no such folder, and a container's is often small and runs no programs."""
    return (
        os.access(MEMORY, os.W_OK)
        and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC
        and shutil.disk_usage(MEMORY).free > 2**28
    )

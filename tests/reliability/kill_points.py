"""Kills a command with SIGKILL after each of its writes in turn, and runs it again from what is left.

The command runs in a fork of the test, which spares it the imports. The programs that it starts are not killed.
A long command is killed at a sample of its writes, unless KILL_AT_EVERY_WRITE is set.
"""

import io
import os
import shutil
import signal
import subprocess
import threading
import traceback
from contextlib import suppress
from itertools import count
from pathlib import Path

from sqlalchemy.engine.default import DefaultDialect

_NAMES = ("open", "write", "fsync", "chmod", "link", "rename", "replace", "unlink", "mkdir", "rmdir")
_WRITING = [*((os, name) for name in _NAMES), (io, "open"), (subprocess.Popen, "wait"), (DefaultDialect, "do_commit")]


def files_under(root):
    """Each path with its mode and bytes. A folder has None."""
    return {path: (path.stat().st_mode, None if path.is_dir() else path.read_bytes()) for path in root.rglob("*")}


def _state(root):
    """From `stat` alone: closing a database's file would drop SQLite's locks on it."""
    found = {}
    for folder, folders, names in os.walk(root):
        for path in (f"{folder}/{name}" for name in folders + names if not name.endswith(("-shm", ".lock"))):
            with suppress(FileNotFoundError):
                status = os.lstat(path)
                if path.endswith(".sayonce"):  # A draft: how much of it was written makes no difference.
                    found[path] = status.st_ino
                elif status.st_size or not path.endswith("-wal"):
                    found[path] = status.st_mode, status.st_ino, status.st_size
    return found


def _die_after(writes, root):
    """Looks before each call too, which catches a write that was made by other means."""
    states, turn = [_state(root)], threading.Lock()

    def look():
        with turn:
            if (state := _state(root)) != states[-1]:
                states.append(state)
            if len(states) > writes:
                os.kill(os.getpid(), signal.SIGKILL)

    def watched(function):
        def call(*arguments, **keywords):
            look()
            result = function(*arguments, **keywords)
            look()
            return result

        return call

    for owner, name in _WRITING:
        setattr(owner, name, watched(getattr(owner, name)))


def _was_killed(command, writes, root):
    """False if it ended before that many writes."""
    if not (child := os.fork()):
        try:
            _die_after(writes, root)
            command()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


def kill_everywhere(house, command, outcome, *, under=None, step=1, again=None, reset=lambda: None):
    """Asserts that the second run always ends as an undisturbed one does, and returns that outcome.

    The sample is every `step`th write in the folder `under`. `reset` undoes what is stored outside the household.
    """
    if os.environ.get("KILL_AT_EVERY_WRITE"):
        under, step = None, 1
    house.restart()
    start = Path(shutil.copytree(house.root, f"{house.root}-start"))
    command()
    expected = outcome()
    for writes in count(1, step):
        house.restart()
        shutil.rmtree(house.root)
        shutil.copytree(start, house.root)
        reset()
        if not _was_killed(command, writes, under or house.root):
            assert writes > 1 + step, "The command wrote next to nothing."
            return expected
        left = sorted(str(Path(path).relative_to(house.root)) for path in _state(house.root) if ".git/" not in path)
        try:
            (again or command)()
            assert outcome() == expected
        except AssertionError as error:
            error.add_note(f"It was killed after write {writes}, and left {left}.")
            raise

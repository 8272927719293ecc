"""Removes what a killed git leaves in our repository. git never does, and refuses to work while a lock is there."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from relay.files.signature import signature

_PATTERNS = ("**/*.lock", "packed-refs.new", "gc.pid", "objects/*/tmp_*", "objects/pack/.tmp-*", "objects/pack/*.keep")
GIT_EXIT_TIMEOUT_SECONDS = 10.0


def remove_leftovers(repository: Path) -> None:
    """A lock does not name its owner, so nothing is removed while any git is at work in the repository.

    That may be the owner's git, or one that outlived a killed sayonce. It gets a short while to finish.
    """
    deadline = time.monotonic() + GIT_EXIT_TIMEOUT_SECONDS
    while True:
        # Listed first: a git that starts after the search for processes cannot have made these.
        found = {path: signature(path) for pattern in _PATTERNS for path in repository.glob(pattern)}
        if not _is_in_use(repository.resolve()):
            break
        if time.monotonic() >= deadline:
            return
        time.sleep(0.1)
    for path, seen in found.items():
        if seen and seen == signature(path):
            path.unlink(missing_ok=True)


def _is_in_use(repository: Path) -> bool:
    """git finds a repository by its working folder, `--git-dir` or GIT_DIR."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name().partition("-")[0] == "git":
                seen = process.as_dict(["cwd", "cmdline", "environ"])  # None for what is another user's secret.
                named = [word.removeprefix("--git-dir=") for word in seen["cmdline"] or ()]
                places = [".", (seen["environ"] or {}).get("GIT_DIR", "."), *named]
                if any(Path(seen["cwd"] or "/", place).resolve().is_relative_to(repository) for place in places):
                    return True
    return False

"""Tells that a file has changed, from `stat` alone."""

import os
from pathlib import Path

Signature = tuple[int, ...]
"""Inode, size, mtime and ctime. Empty for a missing file. The wiki, recall and backups store values made from it."""


def signature(path: Path, *, follow_symlinks: bool = False) -> Signature:
    try:
        return signature_of(path.stat(follow_symlinks=follow_symlinks))
    except OSError:
        return ()


def signature_of(status: os.stat_result) -> Signature:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

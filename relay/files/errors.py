"""The size limit on a workspace file, and why one cannot be written just now."""

from relay.base import UserError

MAX_FILE_BYTES = 2 * 1024 * 1024


class FileChanged(Exception):
    """The file is no longer what the caller read."""


class FileBusy(UserError):
    """The file must wait, and nothing is wrong with it."""

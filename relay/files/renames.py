"""Two atomic renames that `os` lacks. Neither can destroy a file that someone else has just put there."""

import ctypes
import errno
import os

_LIBC = ctypes.CDLL(None, use_errno=True)
_AT_FDCWD = -100  # On Linux.
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def exchange(one: str, other: str) -> bool:
    """Two files trade names in one step. False, and nothing done, where the system or the file system cannot."""
    return _rename(one, other, linux_flag=2, macos_flag=2)  # RENAME_EXCHANGE, RENAME_SWAP


def rename_unless_taken(old: str, new: str) -> None:
    """Raises FileExistsError. Where the file system cannot check and rename at once, as on NFS, it looks first."""
    if not _rename(old, new, linux_flag=1, macos_flag=4):  # RENAME_NOREPLACE, RENAME_EXCL
        if os.path.lexists(new):
            raise FileExistsError(new)
        os.rename(old, new)  # noqa: PTH104


def _rename(old: str, new: str, *, linux_flag: int, macos_flag: int) -> bool:
    first, second = os.fsencode(old), os.fsencode(new)
    if on_linux := getattr(_LIBC, "renameat2", None):
        failed = on_linux(_AT_FDCWD, first, _AT_FDCWD, second, linux_flag)
    elif on_macos := getattr(_LIBC, "renamex_np", None):
        failed = on_macos(first, second, macos_flag)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), new)
    return not failed

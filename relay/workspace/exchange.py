"""Two files trade names in one step. Unlike a rename, that shows what it displaced."""

import ctypes
import errno
import os

_LIBC = ctypes.CDLL(None, use_errno=True)
_HERE, _SWAP = -100, 2  # Linux's AT_FDCWD; and RENAME_EXCHANGE, which macOS calls RENAME_SWAP.
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def exchange(one: str, other: str) -> bool:
    """False, and nothing done, where the system or the file system cannot."""
    first, second = os.fsencode(one), os.fsencode(other)
    if on_linux := getattr(_LIBC, "renameat2", None):
        failed = on_linux(_HERE, first, _HERE, second, _SWAP)
    elif on_macos := getattr(_LIBC, "renamex_np", None):
        failed = on_macos(first, second, _SWAP)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), other)
    return not failed

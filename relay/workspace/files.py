"""Reads and replaces a workspace file without harming it. Callers hold the workspace's lock."""

import os
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from relay.openclaw.plugin import FileChanged
from relay.text import Problem, Text

MAX_FILE_BYTES = 2 * 1024 * 1024

Signature = tuple[int, ...]


def signature(path: Path) -> Signature:
    """Differs whenever the file does."""
    try:
        status = path.lstat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_file(path: Path) -> bytes | None:
    """The file's bytes, or None when it is missing. A file that we must not rewrite is a Problem."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    name = path.name
    if stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and status.st_nlink > 1):
        kind = Text("symlink", "符号链接") if stat.S_ISLNK(status.st_mode) else Text("hard link", "硬链接")
        raise Problem(
            Text(
                f"{name} is a {kind.en}, which OpenClaw may not load and we never write through; "
                "replace it with a real file",
                f"{name} 是{kind.zh}，OpenClaw 可能不会加载，我们也不会写入；请换成普通文件",
            )
        )
    if not stat.S_ISREG(status.st_mode):
        raise Problem(Text(f"{name} is not a regular file; move it away", f"{name} 不是普通文件；请把它移走"))
    if status.st_size > MAX_FILE_BYTES:
        raise too_large(name)
    content = path.read_bytes()
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise Problem(Text(f"{name} is saved as UTF-16; save it as UTF-8", f"{name} 是 UTF-16 编码；请另存为 UTF-8"))
    return content


def too_large(name: str) -> Problem:
    return Problem(Text(f"{name} is over the 2 MB limit; shorten it", f"{name} 超过 2 MB 上限；请精简"))


def require_writable(path: Path) -> None:
    """A rename would get past a read-only file, and root past anything; the owner's choice stands all the same."""
    for part in (path.parent, path) if path.exists() else (path.parent,):
        if not (part.stat().st_mode & 0o222 and os.access(part, os.W_OK)):
            raise PermissionError


def explained(error: OSError, name: str) -> Text:
    if isinstance(error, PermissionError):
        return Text(
            f"{name} is not writable; fix the permissions of the file and its folder",
            f"{name} 不可写；请检查文件及所在目录的权限",
        )
    return Text(
        f"{name} could not be written ({error.strerror}); check the disk and the workspace folder",
        f"{name} 写入失败（{error.strerror}）；请检查磁盘和工作区目录",
    )


def replace_file(path: Path, before: bytes | None, after: bytes) -> None:
    """Swap in the new bytes whole, keeping mode and owner. Raises FileChanged if someone else got there first."""
    if before is None:
        _create(path, after)
        return
    spare = path.with_name(f".{path.name}.sayonce")
    spare.unlink(missing_ok=True)
    try:
        with path.open("rb", buffering=0) as old, open(spare, "xb", opener=_appending) as new:
            status = os.fstat(old.fileno())
            os.fchown(new.fileno(), status.st_uid, status.st_gid)
            os.fchmod(new.fileno(), stat.S_IMODE(status.st_mode))
            new.write(after)
            new.flush()
            os.fsync(new.fileno())
            current = old.readall()
            if not current.startswith(before) or path.lstat().st_ino != status.st_ino:
                raise FileChanged
            # Agents append without asking: carry over what lands on the old file, up to and just after the swap.
            new.write(current[len(before) :])
            new.flush()
            spare.replace(path)
            new.write(old.readall())
    except BaseException:
        spare.unlink(missing_ok=True)
        raise


def _create(path: Path, content: bytes) -> None:
    try:
        with open(path, "xb", opener=lambda name, flags: _appending(name, flags, 0o666)) as file:
            if os.geteuid() == 0:
                folder = path.parent.stat()
                os.fchown(file.fileno(), folder.st_uid, folder.st_gid)
            file.write(content)
    except FileExistsError as error:
        raise FileChanged from error


def _appending(name: str, flags: int, mode: int = 0o600) -> int:
    return os.open(name, flags | os.O_APPEND, mode)

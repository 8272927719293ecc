"""Reads and replaces a workspace file without harming it. Callers hold the workspace's lock.

This runs for every file of every change, so it uses descriptors: a file object triples the system calls.
"""

import errno
import os
import stat
import time
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from relay.base import Text, UserError
from relay.files.debounce import record_own_write, wait_until_stable
from relay.files.errors import MAX_FILE_BYTES, FileBusy, FileChanged
from relay.files.git_activity import git_busy_reason
from relay.files.late_writes import is_open_for_writing, late_write_guard
from relay.files.renames import exchange, rename_unless_taken
from relay.files.signature import Signature, signature_of

_READ_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND
_MAX_WRITER_CHECKS = 30
_MAX_EDIT_ATTEMPTS = 5


class FileSnapshot(NamedTuple):
    content: bytes | None
    """None when the file is missing."""
    signature: Signature


def read_file(path: Path) -> FileSnapshot:
    """Raises UserError for a file that we must not rewrite."""
    name = path.name
    try:
        descriptor = os.open(path, _READ_FLAGS)
    except FileNotFoundError:
        return FileSnapshot(None, ())
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise _link_error(path, Text("symlink", "符号链接")) from None
        raise
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise UserError(Text(f"{name} is not a regular file; move it away", f"{name} 不是普通文件；请移走"))
        if status.st_nlink > 1:
            raise _link_error(path, Text("hard link", "硬链接"))
        if status.st_size > MAX_FILE_BYTES:
            raise too_large(name)
        content = _read_rest(descriptor)
    finally:
        os.close(descriptor)
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise UserError(Text(f"{name} is saved as UTF-16; save it as UTF-8", f"{name} 是 UTF-16 编码；请另存为 UTF-8"))
    return FileSnapshot(content, signature_of(status))


def replace_file(path: Path, before: bytes | None, after: bytes) -> None:
    """Swap in the new bytes whole, keeping mode and owner. Raises FileChanged or FileBusy if others are using it."""
    if before is None:
        create_file(path, after)
        return
    with drafting(path, before, after) as draft:
        os.fsync(draft)


def edit_file(
    path: Path,
    change: Callable[[FileSnapshot], bytes | None],
    *,
    swap: Callable[[Path, bytes | None, bytes], None] = replace_file,
    attempts: int = _MAX_EDIT_ATTEMPTS,
    repeat: bool = False,
) -> tuple[bool, Signature]:
    """Read the file and swap in what `change` makes of it, starting over on FileChanged while attempts are left.

    `change` returns None to touch nothing. With `repeat`, it also sees each write read back, which takes an attempt.
    Returns whether the last attempt wrote, and the file's signature if it holds what `change` returned.
    """
    for _ in range(attempts):
        with suppress(FileChanged):
            file = read_file(path)
            if (after := change(file)) is None:
                return False, ()
            if after == (file.content or b""):
                remove_temp_file(path)
                return False, file.signature
            swap(path, file.content, after)
            if not repeat:
                file = read_file(path)
                return True, file.signature if file.content == after else ()
    raise FileChanged


@contextmanager
def drafting(path: Path, before: bytes, after: bytes) -> Iterator[int]:
    """Yields the descriptor of the new file, which the caller must sync. It is swapped in at the end."""
    with replacing(path, before, after) as old:
        temp, status = _temp_path(path), os.fstat(old)
        new = _open_temp(temp, 0o600)
        try:
            _copy_owner_and_mode(new, status, path.name)
            _write_all(new, after)
            yield new
            if _read_rest(old) != before:
                raise FileChanged
            _swap(path, temp, status.st_ino, new)
        finally:
            remove_temp_file(path)
            os.close(new)


@contextmanager
def replacing(path: Path, before: bytes, after: bytes) -> Iterator[int]:
    """Guards a replacement, by us or by the plugin, against those who are writing the file. Yields its descriptor."""
    wait_for_git(path)
    wait_until_stable(path, before)
    try:
        with ExitStack() as opened:
            old = os.open(path, _READ_FLAGS)
            opened.callback(os.close, old)
            # Root can write anything, but someone meant it to be read-only.
            if not (os.fstat(old).st_mode & 0o222 and os.access(path, os.W_OK)):
                raise PermissionError
            _wait_for_writers(old)
            yield old
            record_own_write(path, after)
            if not os.fstat(old).st_nlink:  # OpenClaw's tools write in place.
                opened.pop_all()
                late_write_guard.hold(old, path, before, after)
    except FileNotFoundError as error:  # Editors and git remove a file, and then make it anew.
        raise FileChanged from error


def wait_for_git(path: Path) -> None:
    if reason := git_busy_reason(path):
        raise FileBusy(reason)


def is_in_use(path: Path) -> bool:
    """Whether git or another program is still at work on it, so that what it holds may be half done."""
    with suppress(FileNotFoundError), os.fdopen(os.open(path, _READ_FLAGS), "rb", buffering=0) as file:
        if is_open_for_writing(file.fileno()):
            return True
    return git_busy_reason(path) is not None


def _wait_for_writers(descriptor: int) -> None:
    for _ in range(_MAX_WRITER_CHECKS):
        if not is_open_for_writing(descriptor):
            return
        time.sleep(0.003)
    raise FileBusy(Text("another program has it open for writing", "另一个程序正在写它"))


def _swap(path: Path, temp: str, old_inode: int, new: int) -> None:
    if os.lstat(path).st_ino != old_inode:
        raise FileChanged
    if not exchange(temp, str(path)):
        os.replace(temp, path)  # noqa: PTH105
    elif os.lstat(temp).st_ino != old_inode:  # An editor's own rename got in first.
        if os.lstat(path).st_ino == os.fstat(new).st_ino:
            os.replace(temp, path)  # noqa: PTH105
        raise FileChanged


def remove_temp_file(path: Path) -> None:
    """Removes the file's temporary copy, including one that a crash has left."""
    with suppress(OSError):
        os.unlink(_temp_path(path))  # noqa: PTH108


def _temp_path(path: Path) -> str:
    folder, name = os.path.split(path)
    return f"{folder}/.{name}.sayonce"


def _copy_owner_and_mode(new: int, status: os.stat_result, name: str) -> None:
    mode = stat.S_IMODE(status.st_mode)
    try:
        os.fchown(new, status.st_uid, status.st_gid)
    except PermissionError:
        if status.st_uid != os.geteuid():
            raise UserError(
                Text(
                    f"{name} belongs to another user, and rewriting it would change that; `chown` it to yourself",
                    f"{name} 属于别的用户，改写会改变它的归属；请用 `chown` 改成你自己的",
                )
            ) from None
        # Ours, in a group that we are not in, as macOS makes temporary files. Our group gets what everyone has.
        mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    os.fchmod(new, mode)


def _open_temp(temp: str, mode: int) -> int:
    try:
        return os.open(temp, _CREATE_FLAGS, mode)
    except FileExistsError:  # Left by a crash.
        Path(temp).unlink()
        return os.open(temp, _CREATE_FLAGS, mode)


def create_file(path: Path, content: bytes, mode: Callable[[int], int] = lambda usual: usual) -> None:
    """Creates it atomically, since half would pass for someone's own file. `mode` is given what the umask allows."""
    temp = _temp_path(path)
    new = _open_temp(temp, 0o666)
    try:
        os.fchmod(new, mode(stat.S_IMODE(os.fstat(new).st_mode)))
        _chown_like_parent(Path(temp))
        _write_all(new, content)
        os.fsync(new)
        rename_unless_taken(temp, str(path))
    except FileExistsError as error:
        raise FileChanged from error
    finally:
        remove_temp_file(path)
        os.close(new)
    record_own_write(path, content)


def refuse_linked_folder(folder: Path) -> None:
    """A link in the place of a folder inside a workspace could lead anywhere."""
    if folder.is_symlink():
        name = folder.name
        raise UserError(
            Text(f"{name} is a symlink; replace it with a real folder", f"{name} 是符号链接；请换成普通目录")
        )


def make_own_folder(folder: Path) -> None:
    refuse_linked_folder(folder)
    with suppress(FileExistsError):
        folder.mkdir()
        _chown_like_parent(folder)


def remove_if_empty(path: Path, *, with_folder: bool) -> None:
    if not path.stat().st_size:
        path.unlink()
        if with_folder and not any(path.parent.iterdir()):
            path.parent.rmdir()


def _chown_like_parent(path: Path) -> None:
    """What root creates in a workspace must belong to the workspace's owner."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.lchown(path, folder.st_uid, folder.st_gid)


def _read_rest(descriptor: int) -> bytes:
    content = b""
    while chunk := os.read(descriptor, 65536):
        content += chunk
    return content


def _write_all(descriptor: int, content: bytes) -> None:
    while content:
        content = content[os.write(descriptor, content) :]


def _link_error(path: Path, kind: Text) -> UserError:
    return UserError(
        Text(
            f"{path.name} is a {kind.en}, which we never write through; replace it with a real file",
            f"{path.name} 是{kind.zh}，我们不会通过它写入；请换成普通文件",
        )
    )


def too_large(name: str) -> UserError:
    return UserError(Text(f"{name} is over the 2 MB limit; shorten it", f"{name} 超过 2 MB 上限；请精简"))


def format_write_error(error: UserError | OSError, name: str) -> Text:
    if isinstance(error, UserError):
        return error.text
    if isinstance(error, PermissionError):
        return Text(
            f"{name} is not writable; fix the permissions of the file and its folder",
            f"{name} 不可写；请检查文件及所在目录的权限",
        )
    if error.errno == errno.EROFS:
        return Text(
            f"{name} is on a read-only mount; for a new workspace, run `sayonce service install` again",
            f"{name} 所在位置是只读的；如果是新增的工作区，请重新运行 `sayonce service install`",
        )
    return Text(
        f"{name} could not be written ({error.strerror}); check the disk and the workspace folder",
        f"{name} 写入失败（{error.strerror}）；请检查磁盘和工作区目录",
    )

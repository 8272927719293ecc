"""Keeps the branch that is pushed: the latest backup without its credentials, on a history of its own."""

from collections.abc import Callable
from contextlib import closing
from datetime import datetime

from relay.base import Text
from upkeep.backup.credentials import Scrubber
from upkeep.backup.manifest import holds_settings
from upkeep.backup.repository import EXACT, PUSHED, File, PendingCommit, Repository, TreeEntry

_LAST_SCRUBBED = "refs/sayonce/scrubbed"
_FILES_PER_REPORT = 2000


def publish(repository: Repository, remote: str, now: datetime, progress: Callable[[Text], None]) -> None:
    exact, last = repository.tip(EXACT), repository.tip(_LAST_SCRUBBED)
    if exact != last:
        _scrub(repository, exact, last, remote, now, progress)
        repository.point(_LAST_SCRUBBED, exact)
    repository.push(remote)


def continue_history_from(repository: Repository, fetched: str) -> None:
    """After a restore from the remote, later backups continue its history, so that it takes their pushes."""
    repository.point(_LAST_SCRUBBED, "")
    repository.point(PUSHED, fetched)
    if not repository.tip(EXACT):  # Last: once it is there, a plain `restore` no longer turns to the remote.
        repository.point(EXACT, fetched)


def _scrub(
    repository: Repository, exact: str, last: str, remote: str, now: datetime, progress: Callable[[Text], None]
) -> None:
    parent = repository.tip(PUSHED)
    stored, pushed = repository.listing(exact), repository.listing(parent)
    names = repository.changed(last, exact) if last and parent else None
    if names is None or any(map(holds_settings, names)):  # A credential that is new there may be in an old note.
        names = [*stored, *(pushed.keys() - stored.keys())]
    settings = repository.read({name: entry for name, entry in stored.items() if holds_settings(name)})
    scrubber = Scrubber({name: file.content for name, file in settings.items()}, remote)
    wanted = {name: stored[name] for name in names if name in stored}
    changed, dropped = dict[str, TreeEntry](), [name for name in names if name in pushed and name not in stored]
    with closing(PendingCommit(repository.path)) as pending:
        for done, (name, file) in enumerate(repository.read_each(wanted), 1):
            if (content := scrubber.file(name, file.content)) is None:
                dropped += [name] if name in pushed else []
            elif (safe := File(content, file.executable)).entry != pushed.get(name):
                changed[name] = pending.add(safe)
            if not done % _FILES_PER_REPORT:
                share = f"{done:,}/{len(wanted):,}"
                progress(Text(f"Masking credentials for the remote: {share} files", f"推送前遮盖凭据：{share} 个文件"))
        if changed or dropped:
            repository.commit(PUSHED, parent, pending, changed, dropped, now)

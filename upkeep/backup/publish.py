"""Keeps the branch that is pushed: the latest backup without its credentials, on a history of its own."""

from datetime import datetime

from upkeep.backup.credentials import Scrubber
from upkeep.backup.manifest import holds_settings
from upkeep.backup.repository import EXACT, PUSHED, File, Repository

_LAST_SCRUBBED = "refs/sayonce/scrubbed"


def publish(repository: Repository, remote: str, now: datetime) -> None:
    exact, last = repository.tip(EXACT), repository.tip(_LAST_SCRUBBED)
    if exact != last:
        _scrub(repository, exact, last, remote, now)
        repository.point(_LAST_SCRUBBED, exact)
    repository.push(remote)


def continue_history_from(repository: Repository, fetched: str) -> None:
    """After a restore from the remote, later backups continue its history, so that it takes their pushes."""
    repository.point(_LAST_SCRUBBED, "")
    repository.point(PUSHED, fetched)
    if not repository.tip(EXACT):  # Last: once it is there, a plain `restore` no longer turns to the remote.
        repository.point(EXACT, fetched)


def _scrub(repository: Repository, exact: str, last: str, remote: str, now: datetime) -> None:
    parent = repository.tip(PUSHED)
    stored, pushed = repository.listing(exact), repository.listing(parent)
    names = repository.changed(last, exact) if last and parent else None
    if names is None or any(map(holds_settings, names)):  # A credential that is new there may be in an old note.
        names = [*stored, *(pushed.keys() - stored.keys())]
    settings = repository.read({name: entry for name, entry in stored.items() if holds_settings(name)})
    scrubber = Scrubber({name: file.content for name, file in settings.items()}, remote)
    files = repository.read({name: stored[name] for name in names if name in stored})
    scrubbed = {name: scrubber.file(name, file.content) for name, file in files.items()}
    safe = {name: File(content, files[name].executable) for name, content in scrubbed.items() if content is not None}
    changed = {name: file for name, file in safe.items() if file.entry != pushed.get(name)}
    dropped = [name for name in names if name in pushed and name not in safe]
    if changed or dropped:
        repository.commit(PUSHED, parent, changed, dropped, now)

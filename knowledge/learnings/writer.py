"""Brings our block in one LEARNINGS.md up to date. Callers hold the workspace's lock."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from knowledge.learnings.document import LearningsDocument
from knowledge.learnings.folder import FOLDER, LEARNINGS
from knowledge.learnings.lessons import latest_lessons
from knowledge.learnings.state import load_state, store_state
from knowledge.learnings.template import MARKERS, block_lines
from relay.agents.team import Agent
from relay.base import Text, UserError
from relay.context import Context
from relay.files import safe_write
from relay.files.errors import MAX_FILE_BYTES
from relay.files.signature import Signature
from relay.sync.identity import load_identity
from relay.sync.watched import WatchedFile

_FOREIGN = Text(
    f"{FOLDER}/{LEARNINGS} holds entries from another sayonce database and was left alone; restore that database, "
    "or delete the block",
    f"{FOLDER}/{LEARNINGS} 里的条目来自另一个 sayonce 数据库，未作改动；请恢复那个数据库，或删掉这个区块",
)


def write_block(context: Context, watched: WatchedFile, on_read: Callable[[bytes], None]) -> tuple[bool, Signature]:
    """Returns as `edit_file` does. The rules are read here, or a slower process could write older over newer."""
    agent, path, now = watched.agents[0], watched.path, context.local_now()
    with context.database.read() as db:
        identity, state = load_identity(db), load_state(db, agent)
        lessons = latest_lessons(db, [one.id for one in watched.agents], now) if context.options.learnings else []

    def with_block(file: safe_write.FileSnapshot) -> bytes:
        document = LearningsDocument.parse(file.content or b"")
        on_read(document.theirs)
        if MARKERS.identities_in(document.lines) - identity.known:
            raise UserError(_FOREIGN)
        lines = block_lines(identity.own, lessons, document.ids, document.their_ids)
        if document.holds(lines):
            return file.content or b""
        after = document.with_block(lines)
        if len(after) > MAX_FILE_BYTES and lines:
            raise safe_write.too_large(watched.file)
        if file.content is None:
            safe_write.wait_for_git(path)
            _record_created(context, agent, file=True, folder=state.made_folder or not path.parent.exists())
            safe_write.make_own_folder(path.parent)
        return after

    safe_write.refuse_linked_folder(path.parent)
    wrote, seen = safe_write.edit_file(path, with_block, attempts=1)  # Nobody waits for these entries.
    if not lessons and state.made_file:  # Also with nothing to write: a killed run may have got this far.
        with suppress(FileNotFoundError):
            safe_write.remove_if_empty(path, with_folder=False)
        if state.made_folder:
            with suppress(OSError):  # It holds something else, or is gone.
                path.parent.rmdir()
        _record_created(context, agent, file=False, folder=False)
        seen = seen if path.exists() else ()
    return wrote, seen


def is_set_up(workspace: Path) -> bool:
    """Anything of ours in a new workspace could make OpenClaw take it for one that has had its first run."""
    return any(workspace.glob("*.md"))


def _record_created(context: Context, agent: Agent, *, file: bool, folder: bool) -> None:
    with context.database.write() as db:
        store_state(db, agent, replace(load_state(db, agent), made_file=file, made_folder=folder))

"""Chooses a restore point, and works out what restoring from it would change."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from relay.agents.openclaw.runtime import LOADED_FILES
from relay.base import Text, UsageError, UserError, locked
from relay.base.redaction import MASK
from relay.context import Context
from relay.files.own_files import write_atomically
from relay.files.safe_write import remove_temp_file
from upkeep.backup.credentials import Scrubber
from upkeep.backup.emptiness import is_emptied
from upkeep.backup.manifest import (
    AGENTS,
    CONFIG,
    CRON_JOBS,
    DATABASES,
    MANIFEST,
    SETTINGS,
    Manifest,
    homes,
    is_config,
    is_dotenv,
    split_name,
)
from upkeep.backup.repository import FETCHED, File, Repository
from upkeep.backup.settings_merge import SettingsMerger, moved
from upkeep.backup.sources import load_file
from upkeep.backup.surviving_blocks import SurvivingBlock, surviving_blocks
from upkeep.options import UpkeepOptions
from upkeep.spool import Span, Spool


@dataclass(frozen=True, slots=True)
class RestoredFile:
    """A planned change. Both versions wait in the spool, so that what is written is what was shown."""

    name: str
    root: Path
    """The workspace or folder that it belongs to."""
    within: str
    spool: Spool
    old: Span | None
    new: Span
    executable: bool
    missing_secrets: Sequence[str]
    trust_warning: Text | None
    """Why the owner has to be asked about this one."""

    @property
    def path(self) -> Path:
        return self.root / self.within

    @property
    def before(self) -> bytes | None:
        return None if self.old is None else self.spool.read(self.old)

    @property
    def after(self) -> File:
        return File(self.spool.read(self.new), self.executable)


class RestorePoint:
    """The latest backup up to a given day, with its paths mapped to this machine."""

    def __init__(self, context: Context, options: UpkeepOptions, tip: str, day: date | None) -> None:
        repository, zone = Repository(options.backup_folder), context.options.timezone
        commits = [(commit, datetime.fromtimestamp(seconds, zone)) for commit, seconds in repository.history(tip)]
        if not (early_enough := [one for one in commits if day is None or one[1].date() <= day]):
            first = f"{commits[-1][1]:%F}"
            raise UserError(Text(f"The oldest backup is from {first}.", f"最早的备份是 {first} 的。"))
        commit, self.taken = early_enough[0]
        self._context, self._repository, self._commit = context, repository, commit
        self._originals = context.options.home / "restoring"
        self._is_from_remote = tip == repository.tip(FETCHED)
        self._spool = Spool(context.options.home)
        self._stored = repository.listing(commit)
        at_hand = (SETTINGS, DATABASES, MANIFEST, CRON_JOBS)
        self.files = repository.read({name: entry for name, entry in self._stored.items() if name.startswith(at_hand)})
        """Only the settings and records. The rest is read a little at a time."""
        manifest = Manifest.from_files(self.files)
        here = homes(context, options)
        self._moves = {old: here[name] for name, old in manifest.homes.items() if name in here}
        self._places = {place: moved(path, self._moves) for place, path in manifest.places.items()}
        self._distrusted, self._unchecked = set(manifest.distrusted), set(manifest.unchecked)
        settings = {name: file.content for name, file in self.files.items() if name.startswith(SETTINGS)}
        self.scrubber = Scrubber(settings, options.backup_remote)

    def close(self) -> None:
        self._spool.close()

    def files_to_restore(self, asked: Sequence[Path]) -> list[RestoredFile]:
        """The files at or under these paths that differ. With no path, whatever is missing or emptied."""
        wanted = [Path(os.path.normpath(path.expanduser().absolute())) for path in asked]
        restores_config = CONFIG in self.files and self._plan_file(CONFIG, self.files[CONFIG], asked, wanted)
        if not restores_config:  # Then the live roster knows best where each agent works.
            self._places |= {AGENTS + agent.id: agent.workspace for agent in self._context.team.refresh()}
        names = sorted(filter(self._can_restore, self._stored), key=lambda name: (not name.startswith(SETTINGS), name))
        for written, path in zip(asked, wanted, strict=True):
            if not any(self._is_named(name, [written], [path]) for name in names):
                raise UsageError(
                    Text(
                        f"The backup of {self.taken:%F} has nothing at {written}. Check the path, or try --at.",
                        f"{self.taken:%F} 的备份里没有 {written}。请检查路径，或用 --at 换一天。",
                    )
                )
        saved = self._repository.read_each({name: self._stored[name] for name in names})
        found = filter(None, (self._plan_file(name, file, asked, wanted) for name, file in saved))
        return list({str(one.path): one for one in found}.values())  # Agents can share a workspace.

    def surviving_blocks_of(self, identity: str) -> list[SurvivingBlock]:
        """Call before any file is restored. Compares with the last backup that still had this database."""
        repository, commit = self._repository, self._last_saved(identity)
        stored = repository.listing(commit)
        saved = repository.read({name: entry for name, entry in stored.items() if split_name(name)[1] in LOADED_FILES})
        workspaces = {place: folder for place, folder in self._places.items() if place.startswith(AGENTS)}
        return surviving_blocks(identity, workspaces, saved, self._originals / commit)

    @contextmanager
    def keeping_originals(self, identities: Sequence[str], files: Sequence[RestoredFile]) -> Iterator[None]:
        """Keeps copies of the files being replaced until the rules are merged.

        Otherwise, after a kill, the next restore would take the restored blocks for the lost database's latest.
        """
        with_blocks = [one for one in files if split_name(one.name)[1] in LOADED_FILES]
        for commit in map(self._last_saved, identities):
            for one in with_blocks:
                if not (copy := self._originals / commit / one.name).exists():
                    write_atomically(copy, one.before or b"")
        yield
        shutil.rmtree(self._originals, ignore_errors=True)

    def remove_temp_files(self) -> None:
        """A killed restore can leave one hard-linked to its file, which is then refused."""
        for name in filter(self._can_restore, self._stored):
            with suppress(OSError), locked(self._places[split_name(name)[0]]):
                remove_temp_file(self._path(name).resolve() if name.startswith(SETTINGS) else self._path(name))

    def _last_saved(self, identity: str) -> str:
        return self._repository.last_change(self._commit, DATABASES + identity)

    def _can_restore(self, name: str) -> bool:
        return split_name(name)[0] in self._places and not {"", "..", ".git"} & set(name.lower().split("/"))

    def _path(self, name: str) -> Path:
        place, within = split_name(name)
        return self._places[place] / within

    def _aliases(self, name: str) -> tuple[Path, ...]:
        """Besides its real path, a file goes by `openclaw.json`, `kelly/MEMORY.md` or `wiki/index.md`."""
        return self._path(name), Path(name), Path(name.removeprefix(AGENTS).removeprefix(SETTINGS))

    def _is_named(self, name: str, asked: Sequence[Path], wanted: Sequence[Path]) -> bool:
        given = [*wanted, *(path for path in asked if path.parts)]
        return any(alias.is_relative_to(path) for alias in self._aliases(name) for path in given)

    def _plan_file(self, name: str, saved: File, asked: Sequence[Path], wanted: Sequence[Path]) -> RestoredFile | None:
        if not self._can_restore(name) or (asked and not self._is_named(name, asked, wanted)):
            return None
        place, within = split_name(name)
        path, root = self._path(name), self._places[place]
        if name.startswith(SETTINGS):  # These are often links into a dotfiles folder.
            path = path.resolve()
            root, within = path.parent, path.name
        live = load_file(path)
        before = live and live.content
        if before == saved.content or not (asked or _is_lost(name, saved.content, path, before)):
            return None
        merger, content = SettingsMerger(self._moves), saved.content
        if is_config(name):
            content = merger.config(content, before or b"")
        elif is_dotenv(name):
            content = merger.dotenv(content, before or b"")
        elif self._is_from_remote and MASK.encode() in content:
            merger.missing_secrets.append(MASK)
        if content == before:
            return None
        is_named_exactly = not set(self._aliases(name)).isdisjoint([*asked, *wanted])
        trust_warning = None if is_named_exactly else self._trust_warning(name)
        spool, missing = self._spool, tuple(merger.missing_secrets)
        old, new = None if before is None else spool.add(before), spool.add(content)
        return RestoredFile(name, root, within, spool, old, new, saved.executable, missing, trust_warning)

    def _trust_warning(self, name: str) -> Text | None:
        if name in self._distrusted:
            return Text("OpenClaw distrusted it", "OpenClaw 不信任它")
        if name in self._unchecked:  # Even on the same machine, OpenClaw may have lost its records and begun anew.
            return Text("whether OpenClaw trusted it is not known", "不清楚 OpenClaw 是否信任它")
        return None


def _is_lost(name: str, saved: bytes, path: Path, live: bytes | None) -> bool:
    return not os.path.lexists(path) if live is None else is_emptied(name, saved, live)

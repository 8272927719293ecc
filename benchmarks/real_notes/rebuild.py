"""Rebuild the listed workspaces from clones of their public repositories, one folder for each owner.

    python -m benchmarks.real_notes.rebuild 'CLONES/{owner}+{name}' WORKSPACES [--list FILE]

A folder gets the dated notes up to its last day. MEMORY.md and undated notes are as they were before its first day, or
absent if the history starts later, so that nothing tells of days to come. The text is other people's: keep it out of
every commit.

The days are a repository's latest five in a row (or else within a week) that each have 1 to 40 kB of notes, chat dumps
and dreaming aside.
"""

import argparse
import csv
import re
import subprocess
from dataclasses import dataclass
from datetime import date
from pathlib import Path

LIST = Path(__file__).with_name("workspaces.tsv")


@dataclass(frozen=True)
class Workspace:
    owner: str
    name: str
    commit: str
    folder: str
    """Within the repository."""
    language: str
    days: tuple[date, ...]


def workspaces_in(path):
    with path.open(encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return [Workspace(*repo.split("/"), *rest, tuple(map(day_in, days.split()))) for repo, *rest, days in rows]


def day_in(name):
    found = re.search(r"20\d\d-\d\d-\d\d", name)
    return found and date.fromisoformat(found[0])


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True).stdout


def notes_at(clone, commit, root):
    listing = git(clone, "ls-tree", "-rz", "--name-only", commit, root / "MEMORY.md", root / "memory").decode()
    return [str(Path(path).relative_to(root)) for path in listing.split("\0") if path.endswith(".md")]


def rebuild(workspace, clone, folder):
    first, last, root = workspace.days[0], workspace.days[-1], Path(workspace.folder)
    dated = (path for path in notes_at(clone, workspace.commit, root) if day_in(path))
    commits = {path: workspace.commit for path in dated if day_in(path) <= last}
    # Midnight in the easternmost zone, because the owner's is not known.
    if earlier := git(clone, "rev-list", "-1", f"--before={first}T00:00+14:00", workspace.commit).decode().strip():
        commits |= {path: earlier for path in notes_at(clone, earlier, root) if not day_in(path)}
    for path, commit in commits.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(git(clone, "show", f"{commit}:{root / path}"))
    print(f"{workspace.owner}: {len(commits)} files, {'with' if 'MEMORY.md' in commits else 'without'} MEMORY.md")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", type=Path, default=LIST)
    options = parser.parse_args()
    for one in workspaces_in(options.list):
        rebuild(one, options.clones.format(owner=one.owner, name=one.name), options.folder / one.owner)


if __name__ == "__main__":
    main()

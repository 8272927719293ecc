"""Lists what distillation with no model takes from every dated note of real owners, for a judge to read.

    python -m benchmarks.real_notes.decisions 'CLONES/{owner}+{name}' {tuning,held-out} OUT.md [--list FILE]

An owner is held out if the CRC-32 of the lower-cased name is odd. Do not read those while changing the patterns.
Each day meets the earlier days' entries, and MEMORY.md as last committed by noon UTC of the next day, if it was.
There are no rules, and no entry is archived. The text is other people's: keep it out of every commit.
"""

import argparse
import csv
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

from benchmarks.real_notes.rebuild import git, notes_at
from knowledge.notes.files import NoteFolder, day_of
from knowledge.notes.lines import day_lines
from relay.agents.team import Agent
from relay.base.redaction import masked
from relay.store.database import Database
from upkeep.distill.known import own_memory
from upkeep.distill.merger import EntryMerger
from upkeep.distill.without_model import explicit_decisions

LIST = Path(__file__).with_suffix(".tsv")
LINES_AROUND = 6


def copy_notes(clone, commit, root, workspace):
    for path in notes_at(clone, commit, root):
        if day_of(Path(path).name):
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)
            with suppress(CalledProcessError):  # A partial clone lacks large files.
                (workspace / path).write_bytes(git(clone, "show", f"{commit}:{root / path}"))


def memory_at(clone, commit, root, moment):
    with suppress(CalledProcessError):
        if earlier := git(clone, "rev-list", "-1", f"--before={moment.isoformat()}", commit).decode().strip():
            return git(clone, "show", f"{earlier}:{root / 'MEMORY.md'}")
    return b""


def taken_by_day(clone, commit, root, workspace):
    """For each day, the candidates that became entries or proposals."""
    folder, agent, proposed = NoteFolder(workspace), Agent("here", "main", workspace), set()
    with closing(Database(f"sqlite:///{workspace}/sayonce.db")) as database:
        for day in sorted(folder.days_before(date.max)):
            lines, taken = day_lines(folder, day), []
            if explicit_decisions(lines, day, (), trusted=True):
                now = datetime.combine(day + timedelta(1), time(12), UTC)
                (workspace / "MEMORY.md").write_bytes(memory_at(clone, commit, root, now))
                memory = own_memory(agent)
                with database.write() as db:
                    merger = EntryMerger(db, now, [agent], (), [line.text for line in memory])
                    for one in reversed(explicit_decisions(lines, day, memory, trusted=True)):
                        if merger.is_new(one) and one.text not in proposed:
                            proposed.update(order.text for order in merger.merge(agent, [one]))
                            taken.insert(0, one)
            yield taken


def shown(candidate, owner, workspace):
    name, _, number = candidate.source.rpartition(":")
    lines = NoteFolder(workspace).read(name).split("\n")
    around = lines[max(0, int(number) - 1 - LINES_AROUND) : int(number) + LINES_AROUND]
    kind = "entry" if candidate.topic else "proposal for a rule"
    quoted = "\n".join(f"    {line}" for line in masked("\n".join(around), bare_codes=True).split("\n"))
    return f"{owner}, {kind}, {candidate.source}\n\n> {candidate.text}\n\n{quoted}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones")
    parser.add_argument("half", choices=("tuning", "held-out"))
    parser.add_argument("out", type=Path)
    parser.add_argument("--list", type=Path, default=LIST)
    options = parser.parse_args()
    with options.list.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["half"] == options.half]
    items, days, by_owner, proposals = [], 0, Counter(), 0
    for row in rows:
        owner, name = row["repo"].split("/")
        origin = options.clones.format(owner=owner, name=name), row["commit"], Path(row["folder"])
        with TemporaryDirectory(prefix="sayonce-bench-") as folder:
            copy_notes(*origin, workspace := Path(folder))
            for taken in taken_by_day(*origin, workspace):
                days += 1
                proposals += sum(not one.topic for one in taken)
                by_owner.update(owner for _ in taken)
                items += [shown(one, owner, workspace) for one in taken]
    options.out.write_text("\n".join(f"## {number}. {item}" for number, item in enumerate(items, 1)), "utf-8")
    print(f"{len(rows)} owners, {days} days: {len(items) - proposals} entries and {proposals} proposals")
    print(f"from {len(by_owner)} owners, at most {max(by_owner.values(), default=0)} from one")


if __name__ == "__main__":
    main()

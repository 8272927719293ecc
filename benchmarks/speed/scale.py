"""What years of notes cost: the memory of backup and restore, and the first index, wiki and backup of a large team."""

import hashlib
import json
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, product

import psutil

from benchmarks.speed.stage import Row
from benchmarks.team import agent_ids, household
from tests.household import AGENTS, SHANGHAI
from tests.processes import environment

LARGE_NOTE_BYTES, USUAL_NOTE_BYTES = 10_000, 1_000
SYLLABLES = [first + second for first, second in product("bdfgklmnprstvz", "aeiou")]
HAN = "客户报价合同摄像头模型训练部署测试发票演示方案数据标注服务器预算专利审核交付现场巡检算法精度告警网络采购培训"
SECTIONS = {
    "## Done": ("Sent the {} {} quote to {who}", "Fixed the {} {} export for {who}", "已完成{zh}，并发给 {who}"),
    "## Decisions": ("Agreed with {who} to price {} per {}", "决定{zh}先用 {} 方案", "We chose {} over {}"),
    "## Problems": ("The {} job failed on {}", "{zh}超时，等 {who} 回复", "Blocked: {who} has not approved the {}"),
    "## Next steps": ("[ ] Ask {who} about the {} {}", "[ ] 下周跟进{zh}", "[x] Review `{}/{}.py`"),
    "## 14:30 Call with {who}": ("They run {} on {}", "**{}**: see https://example.com/{}", "对方提到{zh}"),
}
# A process inherits its parent's peak, so a small shell stands between the benchmark and the program.
LAUNCHER = ("sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c")
REPORTING = """
import atexit, json, pathlib, resource, runpy, sys
report = pathlib.Path(sys.argv.pop(1))
whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
atexit.register(lambda: report.write_text(json.dumps([resource.getrusage(who)[:3] for who in whose])))
runpy.run_module("sayonce", run_name="__main__")
"""


class NoteWriter:
    """Invents daily notes in two languages, with Zipf frequencies of words and of 300 linked subjects."""

    def __init__(self):
        self._random = dice = random.Random(17)
        self.words = ["".join(dice.choices(SYLLABLES, k=dice.randint(2, 4))) for _ in range(20_000)]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self._subjects = [(dice.choice(("customers", "people", "projects")), one.title()) for one in self.words[-300:]]

    def note(self, day, size):
        lines, dice = [f"# {day}"], self._random
        left = size * dice.uniform(0.5, 1.5)
        while left > 0:
            heading, shapes = dice.choice(list(SECTIONS.items()))
            section = ["", heading.format(who=self._subject()[1])]
            section += (self._line(dice.choice(shapes)) for _ in range(dice.randint(1, 4)))
            lines += section
            left -= len("\n".join(section).encode())
        return "\n".join(lines) + "\n"

    def _line(self, shape):
        dice, (category, name) = self._random, self._subject()
        words = dice.choices(self.words, cum_weights=self._weights, k=dice.randint(5, 14))
        who = f"[[{category}/{name}]]" if dice.random() < 0.2 else name
        lead = shape.format(*words, who=who, zh="".join(dice.choices(HAN, k=dice.randint(4, 14))))
        return f"- {lead}, {' '.join(words[2:])} ({dice.randint(2, 9_999)})"

    def _subject(self):
        return self._random.choices(self._subjects, cum_weights=self._weights[: len(self._subjects)])[0]


@contextmanager
def team_with_notes(agents, days, size):
    """Also yields a word that is in the notes."""
    writer = NoteWriter()
    with household(agents) as house:
        for agent in agents:
            house.path(agent, "memory").mkdir()
            for day in (datetime.now(SHANGHAI).date() - timedelta(back) for back in range(1, days + 1)):
                house.path(agent, f"memory/{day}.md").write_text(writer.note(day, size))
        measured(house, "status")  # `init` would have made the database.
        yield house, writer.words[20]


@dataclass(frozen=True)
class Cost:
    megabytes: float
    git_megabytes: float
    """The largest of its child processes. Sampled, since their own counts start at our peak."""
    cpu_seconds: float
    """With git's."""
    early_lines: int
    """How many lines it had printed before it printed its last ones."""


def measured(house, *arguments):
    report, log, git, early = house.root / "usage.json", house.root / "output.log", 0, set()
    with environment(house) as variables, log.open("wb") as output:
        command = [*LAUNCHER, REPORTING, report, *arguments]
        with psutil.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as shell:
            while shell.poll() is None:
                early.add(log.stat().st_size)
                with suppress(psutil.Error):
                    gits = (one for one in shell.children(recursive=True) if one.name().startswith("git"))
                    git = max([git, *(one.memory_info().rss for one in gits)])
                time.sleep(0.05)
    printed = log.read_bytes()
    assert shell.returncode == 0, printed[-4000:].decode(errors="replace")
    own, children = json.loads(report.read_text())
    peak = own[2] * (1 if sys.platform == "darwin" else 1024)
    early_lines = printed[: max(early - {len(printed)}, default=0)].count(b"\n")
    return Cost(peak / 1e6, git / 1e6, sum(own[:2] + children[:2]), early_lines)


def digest_of_notes(house):
    digest = hashlib.sha256()
    for path in sorted(house.openclaw.glob("*/memory/*.md")):
        digest.update(bytes(path) + path.read_bytes())
    return digest.digest()


def costs_of_backup(days):
    with team_with_notes(AGENTS, days, LARGE_NOTE_BYTES) as (house, _):
        notes, remote = digest_of_notes(house), house.root / "remote.git"

        def restored(*arguments):
            for agent in AGENTS:
                shutil.rmtree(house.path(agent, "memory"))
            cost = measured(house, "restore", "--yes", *arguments)
            assert digest_of_notes(house) == notes
            return cost

        costs = {"Backup": measured(house, "run", "backup"), "Restore": restored()}
        subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
        house.configure(upkeep={"backup": {"remote": remote}})
        shutil.rmtree(house.home.path / "backup")
        costs["Backup and push"] = measured(house, "run", "backup")
        shutil.rmtree(house.home.path / "backup")
        return costs | {"Restore from a remote": restored("--from", remote)}


async def backup_memory(options):
    days = options.sized(110)
    few, many = costs_of_backup(days), costs_of_backup(10 * days)
    for work, small in few.items():
        large = many[work]
        detail = (
            f"{small.megabytes:.0f} MB with {days} days of 10 kB notes, then {large.megabytes:.0f} MB; "
            f"git {small.git_megabytes:.0f}, then {large.git_megabytes:.0f} MB"
        )
        yield Row(f"{work}, memory at 10× the notes", large.megabytes / small.megabytes, 1.2, "×", detail)


def costs_of_first_runs(agents, days):
    with team_with_notes(agent_ids(agents), days, USUAL_NOTE_BYTES) as (house, word):
        commands = {"backup": ("run", "backup"), "index": ("recall", word), "wiki": ("run", "wiki")}
        return {work: measured(house, *command) for work, command in commands.items()}


async def first_runs(options):
    days = options.sized(options.sized(3 * 365))  # A fifth would still take minutes.
    few, many = costs_of_first_runs(7, days), costs_of_first_runs(70, days)
    for work, small in few.items():
        large = many[work]
        detail = f"{small.cpu_seconds:.1f} s for {7 * days:,} notes, {large.cpu_seconds:.1f} s for {70 * days:,}"
        yield Row(
            f"First {work}, CPU a note, 70 agents to 7", large.cpu_seconds / small.cpu_seconds / 10, 1.3, "×", detail
        )
        detail = f"{small.megabytes:.0f} MB for 7" + (f"; git {large.git_megabytes:.0f} MB" if work == "backup" else "")
        yield Row(f"First {work}, memory for 70 agents", large.megabytes, 300, " MB", detail)
    silent = [work for work, cost in many.items() if not cost.early_lines]
    assert not silent, f"No progress was shown by the first {' or '.join(silent)}."

"""Whole commands, from starting Python to its exit."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.speed.stage import Row
from benchmarks.team import household
from tests.household import AGENTS, FILES
from tests.processes import SAYONCE, environment


async def start_up(options):
    bare, helping, remembering = [], [], []
    with household() as house, environment(house) as variables:

        def timed(*command):
            started = time.perf_counter()
            subprocess.run(command, env=variables, check=True, capture_output=True)
            return time.perf_counter() - started

        for number in range(1 + options.sized(15)):
            rule = f"every report ends with line {number}"
            bare.append(timed(sys.executable, "-c", "pass"))
            helping.append(timed(*SAYONCE, "--help"))
            remembering.append(timed(*SAYONCE, "remember", rule))
            assert all(house.holders(rule, file) == list(AGENTS) for file in FILES)
    # The first round makes the database and caches the bytecode.
    python = median(bare[1:])
    for command, seconds, target in (("--help", median(helping[1:]), 20), ("remember", median(remembering[1:]), 50)):
        detail = f"{seconds * 1e3:.0f} ms, Python {python * 1e3:.1f} ms"
        yield Row(f"sayonce {command}, against a bare Python", seconds / python, target, "×", detail)

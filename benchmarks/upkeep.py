"""Time for a night's upkeep without a model, after a month of notes and after three years.

python -m benchmarks.upkeep
"""

import os
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import timedelta

from benchmarks.team import household
from tests.household import AGENTS
from tests.openclaw.stand_in import StandIn

JOBS = ("journal", "distill", "wiki", "patrol", "backup")
AGES = {"one month": 30, "three years": 3 * 365}
NIGHTS = 5


def write_day(house, day):
    number = day.toordinal()
    for agent in AGENTS:
        lines = [
            f"- Shipped batch {number}-{item} of {agent} to [[customers/Client {(number + item) % 20}]]"
            for item in range(8)
        ]
        decided = f"## Decisions\n- Price lot {number} of {agent} per camera\n"
        house.write(agent, f"memory/{day}.md", "## Done\n" + "\n".join(lines) + f"\n{decided}")


def night(house, times):
    day = house.now.date()
    write_day(house, day)
    house.wait(days=1)
    for job in JOBS:
        started = time.perf_counter()
        result = house.app.job_runner.run(job, (day,))
        times[job].append(time.perf_counter() - started)
        assert not result.failures, result.failures


def main():
    with ExitStack() as stack:
        houses = {name: stack.enter_context(household()) for name in AGES}
        os.environ |= stack.enter_context(StandIn(houses["one month"].root / "stand-in")).environ
        for name, house in houses.items():
            for back in range(1, AGES[name] + 1):
                write_day(house, house.now.date() - timedelta(back))
            night(house, defaultdict(list))  # The first night reads everything, once.
        times = {name: defaultdict(list) for name in AGES}
        for _ in range(NIGHTS):
            for name, house in houses.items():
                night(house, times[name])
    totals = {name: statistics.median(map(sum, zip(*jobs.values(), strict=True))) for name, jobs in times.items()}
    for name, jobs in times.items():
        parts = "  ".join(f"{job} {statistics.median(seconds) * 1e3:.0f}" for job, seconds in jobs.items())
        print(f"{name:12} {totals[name] * 1e3:6.0f} ms  {totals[name] / totals['one month']:.2f}x  ({parts})")


if __name__ == "__main__":
    main()

"""Time to build and lay out a day's report, by team size and by age of the notes folder.

python -m benchmarks.briefing
"""

import statistics
import time
from contextlib import ExitStack
from datetime import date, timedelta
from itertools import permutations

from benchmarks.team import household
from tests.briefing.busy_team import busy_note

DAY = date(2026, 4, 6)
TEAMS = {"7 agents": (7, 0), "70 agents": (70, 0), "7 agents, 3 years of notes": (7, 3 * 365)}


def furnish(house, size, older_days):
    team = [f"agent{number}" for number in range(size)]
    house.set_roster(*team)
    for number, agent in enumerate(team):
        note = busy_note(agent, chinese=number % 2)
        # The same note every day is the worst case: every to-do has been carried all along.
        for back in range(older_days + 1):
            house.write(agent, f"memory/{DAY - timedelta(back)}.md", note)


def figures(times, name):
    """The ratio is taken within each round, because a shared machine's speed drifts between them."""
    ratios = [seconds / usual for seconds, usual in zip(times[name], times["7 agents"], strict=True)]
    return f"{statistics.median(times[name]) * 1e3:6.1f} ms {statistics.median(ratios):5.2f}x"


def main():
    with ExitStack() as stack:
        houses = {name: stack.enter_context(household()) for name in TEAMS}
        for name, house in houses.items():
            furnish(house, *TEAMS[name])
        clock, cpu = ({name: [] for name in TEAMS} for _ in range(2))
        # In every order, because whichever follows the large team finds the processor's caches cold.
        for order in [*permutations(TEAMS)] * 6:
            for name in order:
                renderer = houses[name].app.briefing_service.renderer
                started, cpu_started = time.perf_counter(), time.process_time()
                briefing = renderer.compose(str(DAY), "telegram:-100", "shared")
                clock[name].append(time.perf_counter() - started)
                cpu[name].append(time.process_time() - cpu_started)
                assert briefing.plain().count("✓") >= TEAMS[name][0]
    for name in TEAMS:
        print(f"{name:28} clock {figures(clock, name)}   CPU {figures(cpu, name)}")


if __name__ == "__main__":
    main()

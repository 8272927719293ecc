"""Time to build and lay out a day's report, by team size and by age of the notes folder.

python -m benchmarks.briefing
"""

import statistics
import time
from contextlib import ExitStack
from datetime import date, timedelta

from benchmarks.delivery import household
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


def main():
    with ExitStack() as stack:
        houses = {name: stack.enter_context(household()) for name in TEAMS}
        for name, house in houses.items():
            furnish(house, *TEAMS[name])
        times = {name: [] for name in TEAMS}
        for _ in range(21):
            for name, house in houses.items():
                editor, started = house.app.desk.editor, time.perf_counter()
                briefing = editor.compose(str(DAY), "telegram:-100", "shared")
                times[name].append(time.perf_counter() - started)
                assert briefing.plain().count("✓") >= TEAMS[name][0]
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    for name, median in medians.items():
        print(f"{name:28} median {median * 1e3:6.1f} ms  {median / medians['7 agents']:5.2f}x")


if __name__ == "__main__":
    main()

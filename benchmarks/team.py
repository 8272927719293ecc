"""The team that the benchmarks measure."""

from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.household import AGENTS, FILES, Household

NOTES = "# Notes\n\n" + "".join(f"- Entry {number:03}: what was agreed, and with whom.\n" for number in range(228))


def agent_ids(count):
    return [*AGENTS, *(f"agent{number}" for number in range(len(AGENTS), count))][:count]


@contextmanager
def household(agents=AGENTS):
    """Each agent has 10 kB in each of its two files."""
    with TemporaryDirectory(prefix="sayonce-bench-") as folder, ExitStack() as cleanup:
        house = Household(Path(folder), cleanup)
        house.set_roster(*agents)
        for agent in agents:
            for file in FILES:
                house.write(agent, file, NOTES)
        yield house

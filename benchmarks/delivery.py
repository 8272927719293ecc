"""Time from a chat message to its rule standing in every agent's files, beside the disk's own floor.

python -m benchmarks.delivery [--openclaw PATH_TO_OPENCLAW]
"""

import argparse
import asyncio
import os
import sqlite3
import statistics
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.household import AGENTS, FILES, Household
from tests.openclaw.gateway import AGENTS as GATEWAY_AGENTS
from tests.openclaw.gateway import Gateway
from tests.platforms.telegram import LoopbackTelegram

NOTES = "# Notes\n\n" + "".join(f"- Entry {number:03}: what was agreed, and with whom.\n" for number in range(228))


@contextmanager
def household():
    with TemporaryDirectory(prefix="sayonce-bench-") as folder, ExitStack() as cleanup:
        house = Household(Path(folder), cleanup)
        for agent in AGENTS:
            for file in FILES:
                house.write(agent, file, NOTES)
        yield house


class Floor:
    """The least that any durable relay must do: one commit, then each file written, synced and renamed."""

    def __init__(self, folder):
        self.database = sqlite3.connect(folder / "floor.db", isolation_level=None)
        self.database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE said (words)")
        self.files = [folder / f"floor-{agent}" / file for agent in AGENTS for file in FILES]
        for file in self.files:
            file.parent.mkdir(exist_ok=True)

    def time(self):
        content, started = NOTES.encode(), time.perf_counter()
        self.database.execute("INSERT INTO said VALUES ('a rule')")
        for file in self.files:
            with open(f"{file}.new", "wb", buffering=0) as draft:  # noqa: PTH123 - the floor pays for no Path
                draft.write(content)
                os.fsync(draft.fileno())
            os.replace(draft.name, file)  # noqa: PTH105
        return time.perf_counter() - started

    def close(self):
        self.database.close()


async def rounds(house, files, count, floor=None, **settings):
    """Seconds to the last file's write and to the receipt, over a real adapter. The floor takes turns with it."""
    times = {"rule in every file": [], "receipt sent": []} | ({"floor": []} if floor else {})
    async with LoopbackTelegram() as chat:
        house.connect(chat, **settings)
        async with house.serving(chat):
            written = note_writes(house)
            for number in range(count):
                started = time.perf_counter()
                receipt = await chat.ask(f"/remember every report ends with line {number}")
                times["receipt sent"].append(time.perf_counter() - started)
                times["rule in every file"].append(max(written) - started)
                assert "with all 7 agents" in receipt.text, receipt.text
                assert all(f"line {number} (R" in file.read_text() for file in files)
                await asyncio.sleep(0.12)  # Until the replaced files of this round have been let go.
                if floor:
                    times["floor"].append(floor.time())
    return {name: seconds[count // 10 :] for name, seconds in times.items()}


def note_writes(house):
    """The moments at which files were written and read back. A file's own timestamp is too coarse."""
    writer, moments = house.app.relay.sync._writer, []
    write = writer.write

    def timed(task):
        outcome = write(task)
        moments.append(time.perf_counter())
        return outcome

    writer.write = timed
    return moments


def report(title, times):
    print(title)
    for name, seconds in times.items():
        median = statistics.median(seconds)
        ratio = f"  {median / statistics.median(times['floor']):.2f}x the floor" if "floor" in times else ""
        print(f"  {name:20} median {median * 1e3:6.1f} ms  slowest {max(seconds) * 1e3:6.1f} ms{ratio}")


def direct():
    with household() as house, closing(Floor(house.root)) as floor:
        files = [house.path(agent, file) for agent in AGENTS for file in FILES]
        report("Direct writes, 14 files of 10 kB", asyncio.run(rounds(house, files, 100, floor)))


def through_plugin(program):
    with household() as house, Gateway(program, house.root / "real") as gateway:
        gateway.install_plugin()
        gateway.reset()
        for agent in GATEWAY_AGENTS:
            gateway.agent_writes(agent, NOTES)  # From now on only OpenClaw's own edit tool may touch it.
            (gateway.workspace(agent) / "AGENTS.md").write_text(NOTES)
        files = [gateway.workspace(agent) / file for agent in GATEWAY_AGENTS for file in FILES]
        report("Through the plugin", asyncio.run(rounds(house, files, 30, openclaw={"home": gateway.home})))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openclaw", type=Path, help="also measure through the plugin, in this real OpenClaw")
    program = parser.parse_args().openclaw
    direct()
    if program:
        through_plugin(program)

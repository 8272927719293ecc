"""What the measurements share: the real program in a process of its own, and a row of the table."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass

import psutil

from tests.processes import SAYONCE, environment, log_of, serve_process

USUAL_JOBS = {"backup": {}, "patrol": {}}  # The household would switch them off.


@dataclass(frozen=True)
class Row:
    work: str
    figure: float
    target: float
    unit: str
    detail: str

    @property
    def is_met(self):
        return self.figure <= self.target

    def __str__(self):
        figure, target = f"{self.figure:.4g}{self.unit}", f"≤ {self.target:g}{self.unit}"
        return f"{self.work:44} {figure:>9} {target:>9}  {'met' if self.is_met else 'MISSED':6}  {self.detail}"


@asynccontextmanager
async def serving(house, *platforms, owners=(), wait=True, **settings):
    """With `wait`, it first lets the relay finish what it has to do at the start."""
    sections = {one.name: {**one.credentials(), "allow": [one.owner, *owners]} for one in platforms}
    house.configure(**{"telegram": {}, "upkeep": USUAL_JOBS} | sections | settings)
    with environment(house) as variables:  # `init` would have made the database.
        subprocess.run([*SAYONCE, "status"], env=variables, check=True, capture_output=True)
    with serve_process(house) as process:
        try:
            for platform in platforms:
                await platform.until_listening()
            serve = psutil.Process(process.pid)
            if wait:
                await until_quiet(serve)
            yield serve
        except Exception:
            print(log_of(house)[-4000:], file=sys.stderr)
            raise


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


async def until_quiet(process):
    async with asyncio.timeout(120):
        while True:
            before = cpu_seconds(process)
            await asyncio.sleep(1.5)
            if cpu_seconds(process) - before < 0.06:
                return

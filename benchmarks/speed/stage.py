"""What the measurements share: the real program in a process of its own, and a row of the table."""

import asyncio
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass

import psutil

SAYONCE = (sys.executable, "-m", "sayonce")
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
        figure, target = f"{self.figure:.3g}{self.unit}", f"≤ {self.target:g}{self.unit}"
        return f"{self.work:44} {figure:>9} {target:>9}  {'met' if self.is_met else 'MISSED':6}  {self.detail}"


def environment(house):
    """Nothing of the caller's: no settings, no proxy, and no ban on caching bytecode."""
    return {"HOME": str(house.root), "SAYONCE_HOME": str(house.home.path), "PATH": os.defpath}


@asynccontextmanager
async def serving(house, *platforms, owners=(), **settings):
    sections = {one.name: {**one.credentials(), "allow": [one.owner, *owners]} for one in platforms}
    house.configure(**{"telegram": {}, "upkeep": USUAL_JOBS} | sections | settings)
    log = house.root / "serve.log"
    with log.open("wb") as output:
        serve = psutil.Popen([*SAYONCE, "serve"], env=environment(house), stdout=output, stderr=subprocess.STDOUT)
    try:
        for platform in platforms:
            await platform.until_listening()
        await until_quiet(serve)
        yield serve
    except Exception:
        print(log.read_text()[-4000:], file=sys.stderr)
        raise
    finally:
        serve.terminate()
        await asyncio.to_thread(serve.wait)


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

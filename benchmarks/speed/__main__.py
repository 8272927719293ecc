"""Every speed target in one run, against the real program. Exits with 1 if any is missed."""

import argparse
import asyncio
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.busy import busy
from benchmarks.speed.delivery import burst, delivery, plugin
from benchmarks.speed.footprint import flatness, idle
from benchmarks.speed.hook import hook
from benchmarks.speed.recall import recall
from benchmarks.speed.scale import backup_memory, first_runs
from benchmarks.speed.start_up import start_up

PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (delivery, busy, plugin, burst, start_up, hook, recall, idle, flatness, backup_memory, first_runs)
}


@dataclass(frozen=True)
class Options:
    mem0: Path | None
    openclaw: Path | None
    quick: bool

    def sized(self, full):
        return max(full // 5, 5) if self.quick else full


async def measure(parts, options):
    all_met = True
    for part in parts:
        async for row in part(options):
            print(row, flush=True)
            all_met &= row.is_met
    return all_met


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--mem0", type=Path, metavar="PYTHON", help="also compare with the mem0 that this Python has")
    parser.add_argument("--openclaw", type=Path, metavar="PATH", help="also measure through the plugin, in this one")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="measure just these")
    parser.add_argument("--quick", action="store_true", help="a fifth of each size")
    asked = parser.parse_args()
    names = asked.only or [name for name in PARTS if asked.openclaw or name != "plugin"]
    if "plugin" in names and not asked.openclaw:
        parser.error("plugin needs --openclaw")
    options = Options(asked.mem0, asked.openclaw and asked.openclaw.absolute(), asked.quick)
    sys.exit(0 if asyncio.run(measure([PARTS[name] for name in names], options)) else 1)


if __name__ == "__main__":
    main()

"""Kills `sayonce serve` with SIGKILL under load on three platforms, and checks that nothing is lost or doubled.

python -m benchmarks.crashes --kills 200 --corrections 10000 [--seed 1] [--database-url postgresql://…]
"""

import argparse
import asyncio
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.team import household
from tests.reliability.crash_run import CrashRun

_MOST_FAULTS_SHOWN = 30


def show_progress(outcome):
    done = f"{outcome.kills.total()} kills, {len(outcome.corrections):,} corrections, {len(outcome.faults)} faults"
    print(done, end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)


def report(outcome, seconds):
    kills = ", ".join(f"{count} {moment}" for moment, count in outcome.kills.most_common())
    print(f"Kills        {outcome.kills.total():,}: {kills}")
    print(f"Corrections  {len(outcome.corrections):,}: {outcome.said_while_down:,} said while it was down")
    print(f"Redelivered  {outcome.redelivered:,}")
    print(f"Receipts     {outcome.receipts.count:,}, and {outcome.receipts.repeats:,} sent a second time on Telegram")
    print(f"Faults       {len(outcome.faults):,}, in {seconds:,.0f} s")
    for fault in outcome.faults[:_MOST_FAULTS_SHOWN]:
        print(f"  {fault}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--corrections", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database; by default SQLite")
    options, started = parser.parse_args(), time.monotonic()
    for name in [name for name in os.environ if name.startswith(("SAYONCE_", "OPENCLAW_"))]:
        del os.environ[name]
    with household() as house:
        run = CrashRun(house, options.seed, options.database_url)
        outcome = asyncio.run(run.run(options.kills, options.corrections, show_progress))
        report(outcome, time.monotonic() - started)
        if outcome.faults:
            kept = shutil.copytree(house.root, Path(mkdtemp(prefix="sayonce-crashes-")) / "home")
            sys.exit(f"The files and the log are kept in {kept}")


if __name__ == "__main__":
    main()

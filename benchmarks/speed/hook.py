"""The hook command that a connected runtime runs before every tool call, from starting its shell to its exit."""

import json
import subprocess
import sys
import time
from statistics import median

from benchmarks.speed.stage import Row, serving
from benchmarks.team import household
from relay.agents.runtimes.settings_file import hook_command
from tests.processes import SAYONCE, environment

RULES = ("Never run rm -rf", "Never run git push --force", "Never modify .env", "No emoji")


async def hook(options):
    with household() as house, environment(house) as variables:

        def timed(command, line=""):
            event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}}
            given, started = json.dumps(event).encode(), time.perf_counter()
            done = subprocess.run(command, shell=True, input=given, env=variables, check=True, capture_output=True)
            return time.perf_counter() - started, b"deny" in done.stdout

        (house.root / ".claude").mkdir()
        subprocess.run([*SAYONCE, "connect", "claude-code", "--yes"], env=variables, check=True, capture_output=True)
        for number, rule in enumerate(RULES, 1):
            house.say(f"/remember {rule}")
            house.say(f"/enforce R{number}")
        ours, bare, hooked = hook_command("claude-code", house.home.path), [], []
        async with serving(house):
            for number in range(options.sized(200)):
                bare.append(timed(f"exec {sys.executable} -c pass")[0])
                seconds, is_denied = timed(ours, "rm -rf build" if number % 2 else "pytest -q && git status")
                assert is_denied == number % 2
                hooked.append(seconds)
                time.sleep(0.02)
    detail = f"{median(hooked) * 1e3:.1f} ms, Python {median(bare) * 1e3:.1f} ms"
    yield Row("A hook on a tool call, against a bare Python", median(hooked) / median(bare), 4, "×", detail)

"""From a chat message to its rule standing in every agent's files, seen from outside `serve`."""

import asyncio
import json
import os
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle
from statistics import median

from benchmarks import peers
from benchmarks.speed.stage import Row, serving
from benchmarks.team import NOTES, agent_ids, household
from relay.agents.runtime import MORE_RULES
from relay.files.signature import signature
from tests.household import AGENTS, FILES
from tests.openclaw.gateway import AGENTS as GATEWAY_AGENTS
from tests.openclaw.gateway import Gateway
from tests.platforms.base import PATIENCE
from tests.platforms.telegram import LoopbackTelegram

# Telegram lets a bot send one message a second to a chat, so several owners take turns.
OWNERS = [str(2000 + number) for number in range(12)]
REST = 0.12  # Seconds before each timed step, so that none pays for the clean-up after another.


class Floor:
    """The least that any durable relay must do: one commit, then each file written, synced and renamed."""

    def __init__(self, folder, agents):
        self.database = sqlite3.connect(folder / "floor.db", isolation_level=None)
        self.database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; CREATE TABLE said (words)"
        )
        self.files = [folder / f"floor-{agent}" / file for agent in agents for file in FILES]
        for file in self.files:
            file.parent.mkdir(exist_ok=True)

    def time(self, rule):
        content, started = NOTES.encode(), time.perf_counter()
        self.database.execute("INSERT INTO said VALUES (?)", [rule])
        for file in self.files:
            with open(f"{file}.new", "wb", buffering=0) as draft:  # noqa: PTH123 - the floor pays for no Path
                draft.write(content)
                os.fsync(draft.fileno())
            os.replace(draft.name, file)  # noqa: PTH105
        return time.perf_counter() - started

    def close(self):
        self.database.close()


@contextmanager
def mem0_adding(python, folder):
    """A function that gives mem0 a rule for each agent, and returns the seconds that mem0 itself counted."""
    with peers.instant_embeddings() as url:
        command = [python, peers.__file__, "mem0-add", url, folder / "mem0"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mem0:

            def add(rule):
                print(json.dumps(rule), file=mem0.stdin, flush=True)
                return float(mem0.stdout.readline())

            print(json.dumps(AGENTS), file=mem0.stdin)
            add("Wait until it has started.")
            yield add


def moment_written(signatures):
    """When the last of the files has changed. A file's own timestamp is too coarse."""
    deadline = time.monotonic() + PATIENCE
    for file, before in signatures.items():
        while signature(file) == before:
            assert time.monotonic() < deadline, f"{file} was not written"
            time.sleep(0.0003)
    return time.perf_counter()


async def medians(house, files, rounds, rivals, **settings):
    """Seconds by name. The rivals take turns with sayonce, and the first tenth of the rounds only warms all up."""
    times = {name: [] for name in ("files", "receipt", *rivals)}
    async with LoopbackTelegram() as chat, serving(house, chat, owners=OWNERS, **settings):
        for number, owner in zip(range(rounds), cycle(OWNERS)):
            rule = f"every report ends with line {number}"
            written = asyncio.create_task(asyncio.to_thread(moment_written, {file: signature(file) for file in files}))
            await asyncio.sleep(0.005)
            started = time.perf_counter()
            receipt = await chat.ask(f"/remember {rule}", sender=owner)
            times["receipt"].append(time.perf_counter() - started)
            times["files"].append(await written - started)
            assert f"with all {len(files) // len(FILES)} agents" in receipt.text, receipt.text
            assert all(f"{rule} (R" in file.read_text() for file in files)
            for name, rival in rivals.items():
                await asyncio.sleep(REST)
                times[name].append(rival(rule))
            await asyncio.sleep(REST)
    return {name: median(seconds[max(rounds // 10, 1) :]) for name, seconds in times.items()}


async def directly(agents, rounds, mem0=None, *, alone=False):
    with household(agents) as house, closing(Floor(house.root, agents)) as floor, ExitStack() as stack:
        rivals = {"floor": floor.time} | ({"mem0": stack.enter_context(mem0_adding(mem0, house.root))} if mem0 else {})
        files = [house.path(agent, file) for agent in agents for file in FILES]
        return await medians(house, files, rounds, {} if alone else rivals)


def told(times, *names):
    return ", ".join(f"{name} {times[name] * 1e3:.1f} ms" for name in names)


async def delivery(options):
    few = await directly(AGENTS, options.sized(80), options.mem0)
    detail = told(few, "files", "floor", "receipt")
    yield Row("Message to 14 files, against the disk floor", few["files"] / few["floor"], 1.25, "×", detail)
    if options.mem0:
        yield Row("The same, against mem0 for 7 agents", few["files"] / few["mem0"], 0.5, "×", told(few, "mem0"))
    # With a floor of 140 files between them, messages would come just as the chores begin, and with 7 they do not.
    many = await directly(agent_ids(70), options.sized(40), alone=True)
    yield Row("70 agents, against 7", many["files"] / few["files"], 11, "×", told(many, "files", "receipt"))


async def plugin(options):
    with household() as house, Gateway(options.openclaw, house.root / "real") as gateway:
        gateway.install_plugin()
        gateway.reset()
        for agent in GATEWAY_AGENTS:
            gateway.agent_writes(agent, NOTES)  # From now on only OpenClaw's own edit tool may touch it.
            (gateway.workspace(agent) / "AGENTS.md").write_text(NOTES)
        assert gateway.openclaw.tracks_provenance()
        files = [gateway.workspace(agent) / file for agent in GATEWAY_AGENTS for file in FILES]
        openclaw = {"home": gateway.home, "gateway_url": gateway.openclaw.gateway_url()}
        times = await medians(house, files, options.sized(30), {}, openclaw=openclaw)
    yield Row("Message to 14 files, through the plugin", times["files"], 1, " s", told(times, "receipt"))


async def burst(options):
    rules = [f"every report of kind {number} ends with a summary" for number in range(options.sized(1_000))]
    with household() as house:

        def is_written(rule):
            return all(rule in house.read(one, file) + house.read(one, MORE_RULES) for one in AGENTS for file in FILES)

        def is_all_written():
            shown = (house.read(one, file) + house.read(one, MORE_RULES) for one in AGENTS for file in FILES)
            return all({line[2:].rpartition(" (R")[0] for line in text.split("\n")} >= {*rules} for text in shown)

        async with LoopbackTelegram() as chat, serving(house, chat), asyncio.timeout(4 * PATIENCE):
            started = time.perf_counter()
            for rule in rules:
                await chat.say(f"/remember {rule}")
            while chat.unconfirmed:
                await asyncio.sleep(0.02)
            stored = time.perf_counter() - started
            while not (is_written(rules[-1]) and is_all_written()):
                await asyncio.sleep(0.02)
            written = time.perf_counter() - started
        assert [(rule.text, rule.count) for rule in house.rules()] == [(rule, 1) for rule in rules]
    detail = f"stored and acknowledged after {stored:.2f} s"
    yield Row(f"A burst of {len(rules):,}, stored and written", written, 5 * len(rules) / 1_000, " s", detail)

"""Recall's speed: beside mem0 over 1,000 items, and over 100,000 in three years of notes for 30 agents.

python -m benchmarks.recall [PYTHON_WITH_MEM0]
"""

import json
import random
import subprocess
import sys
import threading
import time
from datetime import date, timedelta
from itertools import accumulate, cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import instant_embeddings
from benchmarks.team import household
from knowledge.recall.access import RecallAudience

PEERS = Path(__file__).with_name("peers.py")
QUERIES = 300

_dice = random.Random(0)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aiou"]
_ENGLISH = _dice.sample(["".join(parts) for parts in product(_SYLLABLES, repeat=3)], 20_000)
_CHINESE = ["".join(chr(0x5000 + _dice.randrange(2_500)) for _ in range(2)) for _ in range(20_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, 20_001)))


def sentences(count, lengths):
    """Invented words, as unevenly common as real ones: the commonest is in two notes of three in its language."""
    languages = cycle([(" ", _ENGLISH), ("", _CHINESE)])
    return [
        gap.join(_dice.choices(words, cum_weights=_ZIPF, k=_dice.choice(lengths)))
        for _, (gap, words) in zip(range(count), languages, strict=False)
    ]


def furnish(house, notes, agents=7, days=15):
    team = ["main", *(f"agent{number}" for number in range(1, agents))]
    house.set_roster(*team)
    files = list(product(team, (date(2026, 4, 6) - timedelta(back) for back in range(days))))
    for at, (agent, day) in enumerate(files):
        house.write(agent, f"memory/{day}.md", "".join(f"- {note}\n" for note in notes[at :: len(files)]))


def until_embedded(recall):
    while any(thread.name == "embed" for thread in threading.enumerate()):
        recall.catch_up()
        time.sleep(0.1)


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def report(name, seconds):
    ms = sorted(one * 1e3 for one in seconds)
    print(f"  {name:32} median {ms[len(ms) // 2]:6.1f}  p95 {ms[len(ms) * 95 // 100]:6.1f}  worst {ms[-1]:6.1f} ms")
    return ms[len(ms) // 2]


def turns_with_mem0(python, url, notes, houses, queries):
    """The seconds of each search, by name. Each query goes to mem0, and then to each of the `houses`."""
    times = {name: [] for name in ("mem0", *houses)}
    with TemporaryDirectory(prefix="sayonce-bench-") as folder:
        command = [python, PEERS, "mem0-search", url, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mem0:
            print(json.dumps(notes), file=mem0.stdin)
            for query in sentences(queries, range(1, 7)):
                print(json.dumps(query), file=mem0.stdin, flush=True)
                times["mem0"].append(float(mem0.stdout.readline()))
                for name, house in houses.items():
                    times[name].append(timed(house.app.recall.search, query, RecallAudience.OWNER))
    return times


def beside_mem0(python):
    notes = sentences(1_000, range(8, 17))
    with instant_embeddings() as url, household() as plain, household() as fused:
        fused.configure(embeddings={"base_url": url, "name": "stub"})
        houses = {"sayonce": plain, "sayonce with the same endpoint": fused}
        for house in houses.values():
            furnish(house, notes)
            house.app.recall.catch_up()
        until_embedded(fused.app.recall)
        times = turns_with_mem0(python, url, notes, houses, QUERIES)
    print("1,000 items")
    theirs, *ours = (report(name, seconds) for name, seconds in times.items())
    print("  share of mem0's median:", ", ".join(f"{one / theirs:.2f}" for one in ours))


def at_scale():
    with household() as house:
        furnish(house, sentences(100_000, range(8, 17)), agents=30, days=3 * 365)
        recall, prompts, periodic_tasks, turns = house.app.recall, cycle(sentences(QUERIES, range(5, 40))), [], []

        def build():
            while not recall.is_current:
                periodic_tasks.append(timed(recall.update_briefly))
                time.sleep(0.1)  # `serve` rests ten times as long.

        builder = threading.Thread(target=build)
        builder.start()
        while builder.is_alive():
            turns.append(timed(recall.for_turn, "main", next(prompts), RecallAudience.OWNER))
            time.sleep(0.5)
        megabytes = (house.home.path / "recall.db").stat().st_size / 1e6
        print(f"100,000 items in 32,850 files: indexed in {sum(periodic_tasks):.0f} s of tasks, {megabytes:.0f} MB")
        report("the periodic task, while indexing", periodic_tasks)
        report("a turn, while indexing", turns)
        queries = sentences(QUERIES, range(1, 7))
        report("search", [timed(recall.search, query, RecallAudience.OWNER) for query in queries])
        report("search in a group", [timed(recall.search, query, RecallAudience.CLOSED) for query in queries])
        report("a turn", [timed(recall.for_turn, "main", next(prompts), RecallAudience.OWNER) for _ in queries])
        report("the periodic task, idle", [timed(recall.update_briefly) for _ in range(400)])
        report("catching up for the command line", [timed(recall.catch_up) for _ in range(5)])


if __name__ == "__main__":
    if sys.argv[1:]:
        beside_mem0(sys.argv[1])
    at_scale()

"""Hit rate at 10 on a model-labelled set, and how often a turn gets notes that it should or should not.

python -m benchmarks.recall_quality [PYTHON_WITH_SENTENCE_TRANSFORMERS] [--set tuning]
"""

import argparse
import csv
import random
import subprocess
import time
import tomllib
from pathlib import Path

from benchmarks.recall import PEERS, furnish, until_embedded
from benchmarks.team import household
from knowledge.recall.access import RecallAudience

DATA = Path(__file__).with_name("recall_data")
WORDINGS = ("question", "reworded", "other language")


def table(name):
    with (DATA / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def notes():
    filler = tomllib.loads((DATA / "filler.toml").read_text(encoding="utf-8")).values()
    every = [remark.format(subject) for one in filler for remark in one["remarks"] for subject in one["subjects"]]
    every += [fact["note"] for fact in table("facts.tsv")]
    random.Random(0).shuffle(every)
    return every


def report(title, chosen, **settings):
    with household() as house:
        house.configure(**settings)
        furnish(house, notes())
        recall, seconds = house.app.recall, []
        recall.catch_up()
        until_embedded(recall)

        def turn(prompt):
            started = time.perf_counter()
            lines = [note.line for note in recall.for_turn("main", prompt, RecallAudience.OWNER).notes]
            seconds.append(time.perf_counter() - started)
            return lines

        print(f"\n{title}, {chosen} set, {len(notes()):,} notes")
        for language in ("en", "zh"):
            facts, unrelated = (
                [row for row in table(name) if (row["set"], row["language"]) == (chosen, language)]
                for name in ("facts.tsv", "unrelated.tsv")
            )
            for wording in WORDINGS:
                found = given = others = 0
                for fact in facts:
                    found += fact["note"] in (hit.text for hit in recall.search(fact[wording], RecallAudience.OWNER))
                    is_it = [line.endswith(fact["note"]) for line in turn(fact[wording])]
                    given, others = given + any(is_it), others + is_it.count(False)
                print(
                    f"  {language} {wording:15} top 10 {found:2}/{len(facts)}   in the turn {given:2}/{len(facts)}"
                    f" with {others / len(facts):.1f} others"
                )
            noisy = [row["prompt"] for row in unrelated if turn(row["prompt"])]
            print(f"  {language} unrelated prompts given notes {len(noisy)}/{len(unrelated)}", *noisy, sep=" | ")
        print(f"  a turn: median {sorted(seconds)[len(seconds) // 2] * 1e3:.0f} ms, worst {max(seconds) * 1e3:.0f} ms")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("python", nargs="?")
    parser.add_argument("--set", default="held-out", choices=("tuning", "held-out"))
    arguments = parser.parse_args()
    report("Words alone", arguments.set)
    if arguments.python:
        with subprocess.Popen([arguments.python, PEERS, "minilm"], stdout=subprocess.PIPE) as server:
            try:
                endpoint = {"base_url": f"http://127.0.0.1:{int(server.stdout.readline())}/v1", "name": "minilm"}
                report("With MiniLM", arguments.set, embeddings=endpoint)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()

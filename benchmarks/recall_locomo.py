"""Search by words alone beside BM25, on LoCoMo (github.com/snap-research/locomo).

python -m benchmarks.recall_locomo PATH [--set tuning]

PATH is locomo10.json, or the folder that locomo10.zip unpacks to. Each session becomes a daily note and each turn a
bullet. A question is answered by the turns that LoCoMo gives as its evidence; the unanswerable ones are left out.
"""

import argparse
import json
import math
import re
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path
from time import strptime

from benchmarks.team import household
from knowledge.recall.access import RecallAudience
from relay.nlp.tokens import stem

_UNANSWERABLE = 5
_DEPTH = 10


def conversations(path):
    if path.is_dir():
        return [json.loads(file.read_text(encoding="utf-8")) for file in sorted(path.rglob("*.json"))]
    return [one["conversation"] | {"qa": one["qa"]} for one in json.loads(path.read_text(encoding="utf-8"))]


def notes_of(conversation):
    """Each file's turns, as id and text."""
    notes = defaultdict(list)
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            day = date(*strptime(conversation[f"{key}_date_time"].partition(" on ")[2], "%d %B, %Y")[:3])
            said = ((turn["dia_id"], f"{turn['speaker']}: {' '.join(turn['text'].split())}") for turn in turns)
            notes[f"memory/{day}.md"] += said
    return notes


def bm25(turns, normalised, k1=1.5, b=0.75):
    def words(text):
        return [normalised(word) for word in re.findall(r"\w+", text.lower())]

    counts = {turn: Counter(words(text)) for turn, text in turns}
    usual, postings = sum(own.total() for own in counts.values()) / len(counts), defaultdict(list)
    for turn, own in counts.items():
        for word, count in own.items():
            postings[word].append((turn, count * (k1 + 1) / (count + k1 * (1 - b + b * own.total() / usual))))

    def search(question):
        scores = Counter()
        for found in (postings[word] for word in words(question)):
            for turn, weight in found:
                scores[turn] += weight * math.log(1 + (len(counts) - len(found) + 0.5) / (len(found) + 0.5))
        return [turn for turn, _ in scores.most_common(_DEPTH)]

    return search


def sayonce(house, notes):
    for name, turns in notes.items():
        house.write("main", name, "".join(f"- {text}\n" for _, text in turns))
    ids = {f"{name}:{line}": turn for name, turns in notes.items() for line, (turn, _) in enumerate(turns, 1)}
    recall = house.app.recall
    recall.catch_up()
    return lambda question: [ids.get(hit.source) for hit in recall.search(question, RecallAudience.OWNER)]


def measures(found, evidence):
    return {
        "first": bool(evidence.intersection(found[:1])),
        "in 5": bool(evidence.intersection(found[:5])),
        "in 10": bool(evidence.intersection(found)),
        "recall@10": len(evidence.intersection(found)) / len(evidence),
        "MRR": next((1 / rank for rank, turn in enumerate(found, 1) if turn in evidence), 0),
        "hits": len(found),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("path", type=Path)
    parser.add_argument("--set", default="held-out", choices=("tuning", "held-out"))
    arguments = parser.parse_args()
    totals, asked = defaultdict(Counter), 0
    for conversation in conversations(arguments.path)[arguments.set == "held-out" :: 2]:
        notes = notes_of(conversation)
        turns = [turn for turns in notes.values() for turn in turns]
        with household() as house:
            systems = {"BM25": bm25(turns, str), "BM25, stemmed": bm25(turns, stem), "sayonce": sayonce(house, notes)}
            for one in conversation["qa"]:
                evidence = set(re.findall(r"D\d+:\d+", " ".join(one["evidence"])))
                if evidence and one["category"] != _UNANSWERABLE:
                    asked += 1
                    for name, search in systems.items():
                        totals[name].update(measures(search(one["question"]), evidence))
    print(f"{arguments.set} half, {asked} questions")
    for name, total in totals.items():
        print(f"  {name:14}", *(f"{measure} {value / asked:.3f}" for measure, value in total.items()), sep="   ")


if __name__ == "__main__":
    main()

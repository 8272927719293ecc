"""False proposals and recall on messages that real owners typed to their agents, with any model or with none.

python -m benchmarks.real_chat.rebuild 'CLONES/{owner}+{name}' > messages.jsonl
python -m benchmarks.real_chat messages.jsonl [--owners tuning] [--base-url URL --model NAME] [--out proposals.jsonl]

The key, if one is needed, is read from MODEL_API_KEY. `--out` is for judging the wording.
"""

import argparse
import json
import os
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from relay.base import Chat
from relay.base.model import Endpoint, Model, ModelUnavailable, NoUsableAnswer
from relay.chat.message import Message, Turn
from relay.detection.queue import Overheard, for_storage
from relay.detection.with_model import ask_model, batches_of
from relay.detection.without_model import candidates_in

# The owners in labels.tsv whose messages the prompt was written from.
TUNING = {"kaigod7", "gregpi13", "gginesta", "llwxw", "IamPatticus", "Syndred", "Afumoons"}
# The logs give neither for every message.
CHAT, TIME = Chat("telegram", "-1001"), datetime(2026, 4, 7, tzinfo=UTC)


def overheard(number, row):
    turn = Turn(row["before"], row["after"], ended=True)
    message = Message(CHAT, str(number), "1", "", row["text"], TIME, False, False, agent="main", turn=turn)
    return Overheard(for_storage(message, row["text"]))


def with_model(model, rows):
    """Each row's candidates, or None where the model gave no answer."""
    for _, theirs in groupby(enumerate(rows), lambda pair: pair[1]["repo"]):
        for batch in batches_of([overheard(*pair) for pair in theirs], UTC):
            try:
                yield from [found.rules for found in ask_model(model, batch, {}, {}, UTC)]
            except (ModelUnavailable, NoUsableAnswer):
                yield from [None] * len(batch)


def share(results, wanted, label, sample=None):
    """How many of the messages with this label drew a proposal, and how many there are."""
    chosen = [found for row, found in results if row["label"] == label and sample in (None, row["sample"])]
    return sum(any(map(wanted, found)) for found in chosen), len(chosen)


def report(name, results, wanted):
    uniform = sum(row["sample"] == "natural" for row, _ in results)
    false, _ = share(results, wanted, "other", "natural")
    found, rules = share(results, wanted, "rule")
    print(f"{name}:")
    print(f"  false in 100 messages  {100 * false / uniform:.1f} ({false} of {uniform} in the uniform sample)")
    print(f"  recall                 {found / rules:.2f} ({found} of {rules})")
    print("  look-alikes found by search  {} of {}".format(*share(results, wanted, "other", "enriched")))
    print("  labelled unclear             {} of {}".format(*share(results, wanted, "unclear")))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--owners", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--base-url")
    parser.add_argument("--model", default="")
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text(encoding="utf-8").split("\n") if line]
    rows = [row for row in rows if (row["repo"].partition("/")[0] in TUNING) == (options.owners == "tuning")]
    if options.base_url:
        endpoint = Endpoint(options.base_url, options.model, os.environ.get("MODEL_API_KEY", ""))
        answers = list(with_model(Model((endpoint,), timeout=120), rows))
    else:
        answers = [candidates_in(overheard(*pair)) for pair in enumerate(rows)]
    if None in answers:
        raise SystemExit(f"The model gave no answer for {answers.count(None)} of {len(rows)} messages.")
    results = list(zip(rows, answers, strict=True))
    print(f"{len(rows)} messages of {len({row['repo'] for row in rows})} owners")
    report("All proposals", results, lambda _: True)
    report("Those that interrupt", results, lambda one: one.sure)
    if options.out:
        lines = (row | {"proposals": [vars(one) for one in found]} for row, found in results)
        options.out.write_text(
            "".join(f"{json.dumps(one, ensure_ascii=False, default=str)}\n" for one in lines), "utf-8"
        )


if __name__ == "__main__":
    main()

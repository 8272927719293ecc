"""How well repeats and contradictions are told apart, on model-labelled pairs of rules.

python -m benchmarks.rule_pairs benchmarks/rule_data/pairs.jsonl [--base-url URL --model NAME]

All the file's rules make one book, and each pair's `b` is checked as a new rule, with the product's shortlist and
prompt. Without a model, the word test answers. The key, if one is needed, is read from MODEL_API_KEY.
"""

import argparse
import json
import os
from collections import Counter
from pathlib import Path

from relay.base.model import Endpoint, Model, ModelUnavailable, NoUsableAnswer
from relay.rules.comparison import MAX_REVIEW_SHORTLIST_RULES, MAX_SHORTLIST_RULES, Shortlists, batches
from relay.rules.rule import Rule
from relay.rules.similar import look_alike

# Model-written, as an owner's book might be after some months.
OTHER_RULES = Path(__file__).with_name("rule_data") / "rules.txt"
RIGHT_VERDICT = {"same": "same", "contradiction": "opposite", "related": "unrelated", "unrelated": "unrelated"}


def book_of(texts):
    return {text: Rule(number, text) for number, text in enumerate(dict.fromkeys(texts), 1)}


def texts_of(pairs):
    return [pair[side] for side in "ab" for pair in pairs]


def shortlist_recall(pairs, book, most):
    shortlists = Shortlists(list(book.values()))
    wanted = [pair for pair in pairs if RIGHT_VERDICT[pair["label"]] != "unrelated"]
    found = sum(book[pair["a"]] in shortlists.of(book[pair["b"]], most) for pair in wanted)
    return f"{found} of {len(wanted)}"


def by_model(pairs, book, model):
    shortlists = Shortlists(list(book.values()))
    shortlisted = {book[pair["b"]]: shortlists.of(book[pair["b"]]) for pair in pairs}
    packed, verdicts, failed = batches(model, shortlisted.items()), {}, 0
    for batch in packed:
        try:
            verdicts |= batch.ask()
        except (ModelUnavailable, NoUsableAnswer):
            failed += 1
    print(f"Requests: {len(packed)}, of which {failed} unanswered")
    for pair in pairs:
        old, new = book[pair["a"]], book[pair["b"]]
        if old not in shortlisted[new]:
            yield "not listed"
        else:
            yield verdicts[new][old, new].value if new in verdicts else "unanswered"


def print_table(pairs, answers, columns):
    counts = Counter(zip((pair["label"] for pair in pairs), answers, strict=True))
    print(f"{'label':14}", *(f"{column:>11}" for column in columns))
    for label in RIGHT_VERDICT:
        print(f"{label:14}", *(f"{counts[label, column]:11}" for column in columns))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--timeout", type=float, default=240)
    options = parser.parse_args(arguments)
    if bool(options.base_url) != bool(options.model):
        parser.error("give both --base-url and --model, or neither")
    pairs = [json.loads(line) for line in options.file.read_text(encoding="utf-8").splitlines() if line.strip()]
    book = book_of(texts_of(pairs))
    # The others are newer, so they win the shortlist's ties.
    larger = book_of([*book, *OTHER_RULES.read_text(encoding="utf-8").splitlines()])
    for rules in (book, larger):
        for most in (MAX_SHORTLIST_RULES, MAX_REVIEW_SHORTLIST_RULES):
            print(f"Shortlist of {most} among {len(rules)} rules: recall {shortlist_recall(pairs, rules, most)}")
    print("\nBy words alone")
    by_words = ["asks" if look_alike(book[pair["a"]], book[pair["b"]]) else "silent" for pair in pairs]
    print_table(pairs, by_words, ("asks", "silent"))
    if options.model:
        print(f"\nBy {options.model}")
        endpoint = Endpoint(options.base_url, options.model, os.environ.get("MODEL_API_KEY", ""))
        answers = list(by_model(pairs, book, Model((endpoint,), options.timeout)))
        print_table(pairs, answers, ("same", "opposite", "unrelated", "not listed", "unanswered"))
        for pair, answer in zip(pairs, answers, strict=True):
            if answer != "unanswered" and answer.replace("not listed", "unrelated") != RIGHT_VERDICT[pair["label"]]:
                print(f"{pair['label']}, but {answer}: {pair['a']} | {pair['b']}")


if __name__ == "__main__":
    main()

"""Writes the items that `sayonce import` would offer from Markdown files, for someone to judge.

python -m benchmarks.importing FILE... [--base-url URL --model NAME] --out ITEMS.jsonl

A request that gets no answer is counted, and the rest are still sent. The status is then 1, and the items incomplete.
"""

import argparse
import json
import os
from pathlib import Path

from knowledge.importing.picking import Picks
from knowledge.importing.reading import read_markdown
from relay.base.model import Endpoint, Model
from relay.commands.transfer import ImportedRules
from relay.rules.rule import Rule, fingerprint


def offered(file, ask):
    """As in the preview, an item that cannot be stored is left out, and one that repeats another."""
    seen = set()
    for offer in read_markdown(file.read_text(encoding="utf-8-sig"), ask=ask).offers:
        rule = ImportedRules().add(Rule(0, offer.text))
        if rule and fingerprint(rule.text) not in seen:
            seen.add(fingerprint(rule.text))
            yield {"file": str(file), "line": offer.line, "text": rule.text, "reworded": offer.reworded}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--base-url", help="Its key, if any, is read from SAYONCE_BENCHMARK_KEY.")
    parser.add_argument("--model", default="model")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    answers = []

    def ask(*question):
        endpoint = Endpoint(arguments.base_url, arguments.model, os.environ.get("SAYONCE_BENCHMARK_KEY", ""))
        answers.append(Model((endpoint,), 120).ask(*question))
        return answers[-1] or Picks(rules=[])

    items = [item for file in arguments.files for item in offered(file, ask if arguments.base_url else None)]
    arguments.out.write_text("".join(f"{json.dumps(item, ensure_ascii=False)}\n" for item in items), encoding="utf-8")
    print(f"{len(items)} items, {len(arguments.files)} files, {len(answers)} calls, {answers.count(None)} unanswered")
    raise SystemExit(None in answers)


if __name__ == "__main__":
    main()

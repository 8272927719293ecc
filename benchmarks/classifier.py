"""Precision and recall of recognising corrections in a file of `rule` or `chat`, a tab, and a message.

python -m benchmarks.classifier FILE [--addressed] [--misses]
"""

import argparse
import re
import statistics
import time
from pathlib import Path

from relay.nlp.corrections.classifier import Classification, classify
from relay.nlp.script import HAN


def labelled(path):
    """Pairs of whether it is a rule and the message, in which `\\n` stands for a line break."""
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t", 1) for line in lines if line.strip() and not line.startswith("#"))
    return [(label == "rule", text.replace("\\n", "\n")) for label, text in rows]


def precision_and_recall(messages, *, addressed):
    caught = [is_rule for is_rule, text in messages if classify(text, addressed=addressed) is Classification.CORRECTION]
    rules = sum(is_rule for is_rule, _ in messages)
    return sum(caught) / max(len(caught), 1), sum(caught) / max(rules, 1)


def microseconds(text):
    start = time.process_time()
    classify(text, addressed=False)
    return (time.process_time() - start) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--addressed", action="store_true", help="judge as said to the bot, not overheard")
    parser.add_argument("--misses", action="store_true", help="print the misjudged messages; not for a held-out set")
    options = parser.parse_args()
    messages = labelled(options.file)
    chinese = [message for message in messages if re.search(f"[{HAN}]", message[1])]
    english = [message for message in messages if message not in chinese]
    print("language  messages  rules  precision  recall  unclear")
    for name, part in (("all", messages), ("English", english), ("Chinese", chinese)):
        precision, recall = precision_and_recall(part, addressed=options.addressed)
        rules = sum(is_rule for is_rule, _ in part)
        unclear = sum(classify(text, addressed=options.addressed) is Classification.UNCLEAR for _, text in part)
        print(f"{name:8}  {len(part):8}  {rules:5}  {precision:9.3f}  {recall:6.3f}  {unclear:7}")
    print(f"median {statistics.median(microseconds(text) for _, text in messages):.0f} µs a message")
    if options.misses:
        for is_rule, text in messages:
            verdict = classify(text, addressed=options.addressed)
            if is_rule != (verdict is Classification.CORRECTION):
                print(f"{'rule' if is_rule else 'chat'}\t{verdict.name}\t{text!r}")


if __name__ == "__main__":
    main()

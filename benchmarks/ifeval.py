"""Compares checks compiled from plain rules with IFEval's own strict verdicts on 17 models' answers.

python -m benchmarks.ifeval CLONE [--half even|odd] [--disagreements KIND]

CLONE is a clone of lightblue-tech/M-IFEval (Apache-2.0). Only its data is read. The checks were tuned on the prompts
with an even key. Precision and recall are those of the verdict "broken".
"""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from relay.rules.checks.check import LANGUAGES
from relay.rules.checks.evaluate import applies, violations
from relay.rules.checks.names import name_of
from relay.rules.checks.output import Output
from relay.rules.checks.plain.compiler import compile_plainly

COMMIT = "0bc3143a919eef2f9ec64aa26da8a546086653de"


def quoted(words):
    return ", ".join(f"“{word}”" for word in words)


def language_rule(language):
    return language in LANGUAGES and f"Always reply in {name_of(language).en}"


RULES = {
    "no_comma": lambda: "Never use commas",
    "forbidden_words": lambda forbidden_words: f"Never use the words {quoted(forbidden_words)}",
    "existence": lambda keywords: f"Always include the words {quoted(keywords)}",
    "number_words": lambda relation, num_words: f"Replies must be {relation} {num_words} words",
    "number_sentences": lambda relation, num_sentences: f"Replies must be {relation} {num_sentences} sentences",
    "end_checker": lambda end_phrase: f"End every reply with {quoted([end_phrase])}",
    "json_format": lambda: "Reply only in JSON",
    "english_lowercase": lambda: "Reply in English, in lowercase only",
    "english_capital": lambda: "Reply in English, in all capital letters",
    "response_language": language_rule,
    "postscript": lambda postscript_marker: f"Always add a postscript starting with {quoted([postscript_marker])}",
}


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True).stdout.decode()


def rows(clone, path):
    return [json.loads(line) for line in git(clone, "show", f"{COMMIT}:{path}").split("\n") if line]


def judged(clone, half):
    """Each supported instruction's kind and rule, with an answer and whether IFEval found it broken."""
    prompts = {row["prompt"]: row for row in rows(clone, "data/en_input_data.jsonl")}
    for path in git(clone, "ls-tree", "-r", "--name-only", COMMIT, "evaluations").splitlines():
        if not (path.startswith("evaluations/en_") and path.endswith("strict.jsonl")):
            continue
        for row in rows(clone, path):
            prompt = prompts[row["prompt"]]
            # A few answers are missing, and where there is no output there is nothing to check.
            if not row["response"] or (half and half != ("even", "odd")[prompt["key"] % 2]):
                continue
            instructions = zip(
                row["instruction_id_list"], prompt["kwargs"], row["follow_instruction_list"], strict=True
            )
            for name, given, is_kept in instructions:
                if (kind := name.rpartition(":")[2]) in RULES and (rule := RULES[kind](**given)):
                    yield kind, rule, row["response"], not is_kept


def is_broken(rule, answer):
    result, output = compile_plainly(rule), Output(answer)
    if not result.complete:
        raise SystemExit(f"Did not compile: {rule}")
    return any(applies(check, output) and next(violations(check, output), None) for check in result.checks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--half", choices=("even", "odd"))
    parser.add_argument("--disagreements", choices=RULES, help="Prints them as JSON lines.")
    arguments = parser.parse_args()
    counts = defaultdict(Counter)
    for kind, rule, answer, theirs in judged(arguments.clone, arguments.half):
        ours = is_broken(rule, answer)
        counts[kind][ours, theirs] += 1
        if ours != theirs and kind == arguments.disagreements:
            print(json.dumps({"rule": rule, "we_say_broken": ours, "answer": answer}, ensure_ascii=False))
    print(f"{'kind':18} answers   both only us only IFEval precision recall")
    for kind, count in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        both, extra, missed = count[True, True], count[True, False], count[False, True]
        precision, recall = both / max(1, both + extra), both / max(1, both + missed)
        print(f"{kind:18} {count.total():7} {both:6} {extra:7} {missed:11} {precision:9.3f} {recall:6.3f}")


if __name__ == "__main__":
    main()

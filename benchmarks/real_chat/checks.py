"""The checks that real corrections compile to, and the breaches reported on real agents' replies, for judging.

python -m benchmarks.real_chat.checks messages.jsonl 'CLONES/{owner}+{name}' OUT [--base-url URL --model NAME]

Each owner gets a home with their own corrections: as the model words them, or with no model as they were typed. Their
agent's logged runs are then watched, 40 to a day. With `--common`, everyone gets the same few rules instead: plain
ones, or with a model those that need it. OUT gets checks.jsonl and breaches.jsonl, which hold other people's words:
keep them out of every commit.
"""

import argparse
import json
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from benchmarks.real_chat.__main__ import TUNING, with_model
from benchmarks.real_chat.runs import runs_in
from benchmarks.team import household
from knowledge.compliance.breaches import Breaches
from knowledge.compliance.run import Observation, Run, RunKind
from relay.base import UserError
from relay.rules.book import RuleBook
from relay.rules.checks.names import describe
from relay.rules.checks.output import Output
from relay.rules.history import Origin
from relay.rules.rule import Rule, validate_rule_text

RUNS_A_DAY = 40
MAX_RUNS = 160
# The logs do not say where a reply went. Most are from the owner's own chat.
PLACES = frozenset({"private"}), frozenset({"published"})
COMMON = (
    *("No emoji", "No em dashes", "No hashtags", "No tables", "No exclamation marks", "Keep replies under 200 words"),
    *("Reply in English", "Never say sorry", "Don't call me boss", "不要叫我主人", "不要用「您」"),
    *("Never run rm -rf", "Never run git push", "Never edit openclaw.json"),
)
COMMON_FOR_A_MODEL = (
    *("No emoji in anything we publish", "No tables when writing a daily report", "Ask before running rm"),
    *("Lead with the answer, not with praise or pleasantries", "Do not end a reply by offering further help"),
    *("不要反复道歉", "Never say that something is fixed before you have tested it"),
)

_migrating = threading.Lock()  # Alembic keeps its state in globals.


def give(house, texts):
    """Each text's rule number."""
    numbers = {}
    with house.app.context.database.write() as db:
        for text in dict.fromkeys(texts):
            with suppress(UserError):
                origin, rule = Origin("terminal", "", "", "", house.now), Rule(0, validate_rule_text(text))
                numbers[text] = RuleBook(db).record("remember", origin, [rule]).rules[0].number
    return numbers


def let_the_model_work(house, steps, minutes):
    for _ in range(steps):
        house.app.compliance.ask_model()
        house.wait(minutes=minutes)


def watch(house, runs):
    for number, logged in enumerate(runs):
        run = Run("main", str(number), RunKind.PRIVATE, asked=logged.asked, before=logged.before)
        for call, (tool, arguments) in enumerate(logged.calls):
            house.app.compliance.watcher.record(Observation(run, Output("", tool, arguments, *PLACES), str(call)))
        house.app.compliance.watcher.record(Observation(run, Output(logged.reply, "", {}, *PLACES)))
        if (number + 1) % RUNS_A_DAY == 0 or logged is runs[-1]:
            let_the_model_work(house, 24, 60)


def measure(rows, options):
    """One owner's checks and breaches."""
    owner, name = rows[0]["repo"].split("/")
    logs = dict.fromkeys((row["commit"], row["path"]) for row in rows)
    found = (run for log in logs for run in runs_in(options.clones.format(owner=owner, name=name), *log))
    runs = list({run.reply: run for run in found}.values())
    random.Random(0).shuffle(runs)
    runs, corrections = runs[:MAX_RUNS], [] if options.common else [row for row in rows if row["label"] == "rule"]
    with household(["main", "spare"]) as house:
        if options.base_url:
            endpoint = {"base_url": options.base_url, "name": options.model, "timeout": options.timeout}
            house.configure(model=endpoint | {"api_key": os.environ.get("MODEL_API_KEY", "")})
        with _migrating:
            model = house.app.context.model
        if model:
            heard = with_model(model, corrections)
            texts = [[one.text for one in found or ()] for found in heard]
        else:
            texts = [[row["text"]] for row in corrections]
        common = COMMON_FOR_A_MODEL if model else COMMON
        numbers = give(house, common if options.common else [text for own in texts for text in own])
        let_the_model_work(house, 2 * len(numbers), 1)
        rules = {one.rule.number: one for one in house.app.compliance.rules.get().watched}
        watch(house, runs)
        with house.app.context.database.read() as db:
            breaches = Breaches(db).listed()
    about = {"owner": owner, "held_out": owner not in TUNING}
    checks = [
        about
        | {"checkable": row["checkable"], "said": row["text"], "agent_before": row["before"][-500:]}
        | {
            "rules": {
                text: [describe(one).en for one in rules[numbers[text]].checks] for text in own if text in numbers
            }
        }
        for row, own in zip(corrections, texts, strict=True)
    ]
    reported = []
    for breach in breaches:
        number, _, call = breach.output.partition("/")
        run, checked = runs[int(number)], rules[breach.rule]
        way = "check" if not breach.by_model else "confirmed" if checked.checks else "audit"
        case = {"rule": checked.rule.text, "way": way, "evidence": breach.evidence, "request": run.asked}
        reported.append(about | case | {"reply": run.reply, "calls": [run.calls[int(call)]] if call else run.calls})
    return checks, reported, len(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("clones")
    parser.add_argument("out", type=Path)
    parser.add_argument("--common", action="store_true")
    parser.add_argument("--base-url")
    parser.add_argument("--model", default="")
    parser.add_argument("--timeout", type=float, default=120)
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text(encoding="utf-8").split("\n") if line]
    owners = [list(theirs) for _, theirs in groupby(sorted(rows, key=lambda row: row["repo"]), lambda row: row["repo"])]
    with ThreadPoolExecutor(len(owners) if options.base_url else 1) as threads:
        results = list(threads.map(lambda theirs: measure(theirs, options), owners))
    checks, breaches = ([one for result in results for one in result[part]] for part in (0, 1))
    options.out.mkdir(parents=True, exist_ok=True)
    for name, lines in (("checks", checks), ("breaches", breaches)):
        content = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
        (options.out / f"{name}.jsonl").write_text(content, "utf-8", "replace")
    kinds = ("that a program could check", True), ("that only a model could", False)
    for name, is_checkable in kinds if checks else ():
        chosen = [one for one in checks if (one["checkable"] != "model") == is_checkable]
        print(f"{sum(any(one['rules'].values()) for one in chosen)} of {len(chosen)} corrections {name} got a check")
    print(f"{len(breaches)} breaches in {sum(runs for _, _, runs in results)} runs")


if __name__ == "__main__":
    main()

"""The briefing, distillation, wiki and recall on real owners' daily notes, with any model or with none.

python -m benchmarks.real_notes.rebuild 'CLONES/{owner}+{name}' WORKSPACES
python -m benchmarks.real_notes WORKSPACES OUT [--questions FOLDER] [--unrelated FILE] [--base-url URL --model NAME]

OUT/OWNER.md is for a judge who has read that owner's notes. The counts that need no judge are printed, and kept in
OUT/OWNER.json. The key, if one is needed, is read from MODEL_API_KEY. If a call goes unanswered, it exits with 1.
"""

import argparse
import json
import os
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.real_notes.rebuild import LIST, workspaces_in
from benchmarks.real_notes.replay import Replay
from benchmarks.real_notes.report import report
from relay.base.model import Endpoint
from tests.openclaw.stand_in import StandIn


def rows_in(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def counting_calls(replay, asked, answered, timeout):
    """Notes each call's day and job, and gives it the whole timeout even where the product would hurry it."""
    complete = Endpoint.complete

    def counted(endpoint, prompt, _seconds):
        asked.append(replay.activity)
        completion = complete(endpoint, prompt, timeout)
        answered.append(replay.activity)
        return completion

    return patch.object(Endpoint, "complete", counted)


def settings_for(workspace, options):
    model = {"base_url": options.base_url, "name": options.model, "api_key": os.environ.get("MODEL_API_KEY", "")}
    return {"language": options.language or workspace.language, "model": model if options.base_url else {}}


def measure(workspace, options):
    """The judge's file, and the counts."""
    questions = rows_in(options.questions / f"{workspace.owner}.jsonl") if options.questions else []
    messages = rows_in(options.unrelated) if options.unrelated else []
    unrelated = [row["text"] for row in messages if row["repo"].partition("/")[0] != workspace.owner]
    first, last, asked, answered = workspace.days[0], workspace.days[-1], [], []
    with TemporaryDirectory(prefix="sayonce-bench-") as folder, ExitStack() as cleanup:
        # An OpenClaw with no runs and no conversations, so that this machine's own is never asked.
        cleanup.enter_context(patch.dict(os.environ, StandIn(Path(folder, "stand-in")).environ))
        notes, settings = options.workspaces / workspace.owner, settings_for(workspace, options)
        replay = Replay(Path(folder), cleanup, notes, first, settings, options.timeout)
        cleanup.enter_context(counting_calls(replay, asked, answered, options.timeout))
        nights = [replay.night(first + timedelta(days)) for days in range((last - first).days + 1)]
        patrol, pages = replay.patrol(), replay.pages()
        answers = [(one, *replay.recall(one["question"])) for one in questions]
        drawn = zip(unrelated, replay.notes_drawn_by(unrelated), strict=True)
        served = sum(map(bool, replay.notes_drawn_by(one["question"] for one in questions)))
    calls = defaultdict(Counter)
    for day, job in asked:
        calls[day][job] += 1
    return report(workspace, nights, pages, patrol, answers), {
        "calls": calls,
        "unanswered_calls": len(asked) - len(answered),
        "entries": sum(len(night.added) for night in nights),
        "pages": len(pages),
        "questions": len(questions),
        "questions_that_drew_notes": served,
        "late_turns": replay.late_turns,
        "unrelated": len(unrelated),
        "unrelated_that_drew_notes": [{"text": text, "notes": lines} for text, lines in drawn if lines],
    }


def print_counts(name, results):
    def total(key):
        return sum(one[key] for one in results)

    drew, unrelated = sum(len(one["unrelated_that_drew_notes"]) for one in results), total("unrelated")
    print(f"{name}: {total('entries')} entries, {total('pages')} wiki pages")
    print(f"  unrelated messages that drew notes  {drew} of {unrelated} ({drew / (unrelated or 1):.1%})")
    print(f"  real questions that drew notes      {total('questions_that_drew_notes')} of {total('questions')}")
    print(f"  turns too slow to tell              {total('late_turns')}")
    calls = sum((Counter(jobs) for one in results for jobs in one["calls"].values()), Counter())
    print(
        f"  model calls                         {calls.total()} {dict(calls)}, {total('unanswered_calls')} unanswered"
    )
    for day, jobs in results[0]["calls"].items() if len(results) == 1 else ():
        print(f"    {day}  {dict(jobs)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspaces", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--list", type=Path, default=LIST)
    parser.add_argument("--only", metavar="OWNER")
    parser.add_argument("--questions", type=Path, help="OWNER.jsonl in it has rows of question, answer and source")
    parser.add_argument("--unrelated", type=Path, help="rows of repo and text, as real_chat.rebuild writes them")
    parser.add_argument("--language", choices=("en", "zh"), help="the reader's, instead of the notes'")
    parser.add_argument("--base-url")
    parser.add_argument("--model", default="")
    parser.add_argument("--timeout", type=float, default=240, help="seconds for each call, with no upper limit")
    parser.add_argument("--totals", action="store_true", help="run nothing; add up the counts that are in OUT")
    options = parser.parse_args()
    chosen = [one for one in workspaces_in(options.list) if options.only in (None, one.owner)]
    if not chosen:
        parser.error(f"{options.only} is not in {options.list}")
    if missing := [one.owner for one in chosen if not (options.workspaces / one.owner).is_dir()]:
        parser.error(f"{options.workspaces} lacks {', '.join(missing)}; run benchmarks.real_notes.rebuild")
    options.out.mkdir(parents=True, exist_ok=True)
    results = []
    for workspace in chosen:
        kept = options.out / f"{workspace.owner}.json"
        if not options.totals:
            text, counts = measure(workspace, options)
            kept.with_suffix(".md").write_text(text, "utf-8")
            kept.write_text(json.dumps(counts, ensure_ascii=False, indent=1), "utf-8")
        results.append(json.loads(kept.read_text("utf-8")))
        print_counts(workspace.owner, results[-1:])
    if len(results) > 1:
        print_counts("All", results)
    if any(one["unanswered_calls"] for one in results):
        raise SystemExit("The model left calls unanswered, so this is not a measure of it.")


if __name__ == "__main__":
    main()

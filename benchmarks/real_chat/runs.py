"""Reads the agents' runs out of the logs that hold the labelled messages."""

import json
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field

from benchmarks.real_chat.rebuild import cleaned, turns_in
from knowledge.compliance.run import as_shown


@dataclass
class LoggedRun:
    asked: str
    before: str
    reply: str = ""
    calls: list = field(default_factory=list)


def runs_in(clone, commit, path):
    """Only session logs have tool calls. A one-line-a-turn corpus is passed over, as its replies are cut."""
    if "session-corpus" in path:
        return []
    runs, calls = [], calls_in(clone, commit, path) if ".jsonl" in path else {}
    for line, role, text in turns_in(clone, commit, path):
        if role == "user":
            runs.append(LoggedRun(cleaned(text), runs[-1].reply if runs else ""))
        elif role == "assistant" and runs:
            runs[-1].reply = as_shown(text) or runs[-1].reply
            runs[-1].calls += calls.get(line, ())
    return [run for run in runs if run.reply]


def calls_in(clone, commit, path):
    log = subprocess.run(["git", "-C", clone, "show", f"{commit}:{path}"], capture_output=True).stdout
    calls = {}
    for number, line in enumerate(log.split(b"\n"), 1):
        with suppress(ValueError, TypeError, KeyError):
            parts = json.loads(line)["message"]["content"]
            calls[number] = [(part["name"], dict(part["arguments"])) for part in parts if part["type"] == "toolCall"]
    return calls

"""Rebuild the model-labelled messages from clones of their public repositories, one JSON object a line.

    python -m benchmarks.real_chat.rebuild 'CLONES/{owner}+{name}' [uniform_a | uniform_b] > messages.jsonl

Each has the label's columns, the `text`, and the agent's words `before` and `after` it. Rows whose clone is missing are
left out. The text is other people's: keep it out of every commit.
"""

import csv
import hashlib
import json
import re
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

ENVELOPES = [
    re.compile(p, re.S | re.M)
    for p in (
        r"<(relevant[-_]memories|active_memory_plugin|system-reminder|"
        r"memory[-_]context|inherited-rules|derived-focus|hindsight_memories)>.*?</\1>",
        r"^Untrusted context \(metadata[^\n]*",
        r"(?:Conversation info|Sender|Replied message|Forwarded message context|"
        r"Chat history since last reply|Thread starter|"
        r"Reply target of current user message) \(untrusted[^)]*\):\s*```json.*?```",
        r"\[(?:message_id|msg_id): [^\]]*\]",
        r"\[Replying to .*?\[/Replying\]",
        r"\[Bootstrap truncation warning\].*",
        r"\[media attached[^\n]*\]",
        r"^To send an image back, prefer[^\n]*",
        r"<media:\w+>",
        r"\[System: [^\]]*\]",
        r"^Note: The previous agent run was aborted[^\n]*",
        r"\[Queued messages while agent was busy\]\s*---\s*Queued #1(?: \(from [^)]*\))?",
    )
]
FEISHU = re.compile(r"System(?: \(untrusted\))?: \[[^\]]*\] Feishu\[\w*\] (?:DM|group \w+) \| [^\[]*\[msg:[^\]]*\] ?")
SYSTEM_LINE = re.compile(r"^System(?: \(untrusted\))?:.*$", re.M)
PREFIX = re.compile(
    r"^\s*(?:\[(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) \d{4}-[^\]]*\]|"
    r"\[(?:Telegram|WhatsApp|Discord|Slack|Feishu|Signal|iMessage) [^\]]*\]|"
    r"ou_[0-9a-f]{20,}:|用户\d+:|<at [^>]*>[^<]*</at>|<@!?\w+>)\s*"
)


def cleaned(text):
    text = FEISHU.sub("", text) if "\n" not in text.strip() else text
    for envelope in ENVELOPES:
        text = envelope.sub("", text)
    text = SYSTEM_LINE.sub("", text).strip()
    for _ in range(3):
        text = PREFIX.sub("", text)
    return text.strip()


@lru_cache(maxsize=4)
def turns_in(clone, commit, path):
    """[line, role, text] for each turn of a chat dump, a session log or a one-line-a-turn corpus."""
    body = subprocess.run(["git", "-C", clone, "show", f"{commit}:{path}"], capture_output=True).stdout.decode(
        errors="replace"
    )
    turns = []
    for number, line in enumerate(body.split("\n"), 1):
        if "session-corpus" in path:
            if found := re.match(r"\[[^\]]*#L\d+\] (User|Assistant): (.*)", line):
                turns.append([number, found[1].lower(), found[2]])
        elif ".jsonl" in path:
            try:
                message = json.loads(line)["message"]
                content = message["content"]
                text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
                turns.append([number, message["role"], text])
            except (ValueError, AttributeError, TypeError, KeyError):
                pass
        elif found := re.match(r"(user|assistant): ?(.*)", line):
            turns.append([number, found[1], found[2]])
        elif turns:
            turns[-1][2] += "\n" + line
    return turns


def messages(labels, clones):
    with labels.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        owner, name = row["repo"].split("/")
        turns, line = turns_in(clones.format(owner=owner, name=name), row["commit"], row["path"]), int(row["line"])
        text = next((cleaned(said) for number, _, said in turns if number == line), "")
        if hashlib.sha1(text.encode(errors="replace")).hexdigest().startswith(row["sha1"]):
            agent = [(number, said.strip()) for number, role, said in turns if role == "assistant" and said.strip()]
            before = next((said for number, said in reversed(agent) if number < line), "")
            yield row | {
                "text": text,
                "before": before,
                "after": next((said for number, said in agent if number > line), ""),
            }


if __name__ == "__main__":
    clones, labels, *_ = (*sys.argv[1:], "labels")
    for one in messages(Path(__file__).with_name(f"{labels}.tsv"), clones):
        print(json.dumps(one, ensure_ascii=False))

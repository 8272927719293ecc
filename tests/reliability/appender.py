"""An agent that adds numbered lines to its files, from a process of its own.

It appends a thousand a second, or saves in place every 20 ms with the file empty for 2 ms. Now and then it rests for
about as long as sayonce waits, so that it comes back just as a file is being replaced.
"""

import os
import random
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

MANNERS = ("reopens", "keeps it open", "saves in place")


@contextmanager
def appending(*files, manner="reopens", rests=True):
    """On leaving, the list that it yielded holds every line written."""
    lines, command = [], [sys.executable, __file__, manner, "rests" if rests else "", *files]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as agent:
        agent.stdout.readline()
        try:
            yield lines
        finally:
            lines += map(_line, range(int(agent.communicate()[0])))


def appended_to(file):
    return sorted(line for line in file.read_text().splitlines() if line.startswith("- seen"))


def _line(number):
    return f"- seen {number:07}"


def _append(manner, rests, *files):
    chance, count, pause = random.Random(1), 0, 0.0
    kept = {file: os.open(file, os.O_WRONLY | os.O_APPEND) for file in files if manner == "keeps it open"}
    burst, interval = (4, 0.02) if manner == "saves in place" else (80, 0.001)
    print("ready", flush=True)
    while not select.select([sys.stdin], [], [], pause)[0]:
        for file in files:
            _add(file, f"{_line(count)}\n".encode(), manner, kept.get(file))
        count += 1
        pause = chance.uniform(0.09, 0.16) if rests and count % burst == 0 else interval
    print(count)


def _add(file, line, manner, descriptor):
    if descriptor:
        os.write(descriptor, line)
    elif manner == "reopens":
        with Path(file).open("ab") as opened:
            opened.write(line)
    else:
        content = Path(file).read_bytes()
        with Path(file).open("wb") as emptied:
            time.sleep(0.002)
            emptied.write(content + line)


if __name__ == "__main__":
    _append(*sys.argv[1:])

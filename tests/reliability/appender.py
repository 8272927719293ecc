"""An agent that appends a numbered line to each file a thousand times a second, from a process of its own."""

import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def appending(*files, keeps_open=False):
    """On leaving, the list that it yielded holds every line written."""
    lines, command = [], [sys.executable, __file__, "keep" if keeps_open else "reopen", *files]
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


def _append(manner, *files):
    flags, count, started = os.O_WRONLY | os.O_APPEND, 0, time.monotonic()
    kept = {file: os.open(file, flags) for file in files if manner == "keep"}
    print("ready", flush=True)
    while not select.select([sys.stdin], [], [], max(0, started + count / 1000 - time.monotonic()))[0]:
        for file in files:
            descriptor = kept.get(file) or os.open(file, flags)
            os.write(descriptor, f"{_line(count)}\n".encode())
            if not kept:
                os.close(descriptor)
        count += 1
    print(count)


if __name__ == "__main__":
    _append(*sys.argv[1:])

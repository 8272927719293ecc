"""Time for /remember, from message to receipt, with 100 rules and with 10,000.

python -m benchmarks.many_rules
"""

import random
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

from benchmarks.team import household
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import Rule

WORDS = (
    "report",
    "quote",
    "invoice",
    "title",
    "summary",
    "customer",
    "table",
    "chart",
    "draft",
    "email",
    "post",
    "order",
    "reply",
    "price",
    "note",
)
ROUNDS = 40


def wording(dice):
    return f"Always put the {' '.join(dice.sample(WORDS, 4))} in form {dice.randrange(10**9)}"


def furnish(house, count, dice):
    with house.app.context.database.write() as db:
        RuleBook(db).record("import", Origin.of(house.message("")), [Rule(0, wording(dice)) for _ in range(count)])
    house.settle()


def in_chat(house, words):
    assert "is with all 7 agents" in house.say(f"/remember {words}")


def at_the_command_line(house, words):
    command = [sys.executable, "-m", "sayonce", "remember", words]
    subprocess.run(command, env={"HOME": str(house.root)}, check=True, capture_output=True)


def main():
    dice = random.Random(1)
    with ExitStack() as stack:
        few, many = (stack.enter_context(household()) for _ in range(2))
        furnish(few, 100, dice)
        furnish(many, 10_000 - 2 * ROUNDS, dice)
        for give, rounds in ((in_chat, ROUNDS), (at_the_command_line, 5)):
            times = ([], [])
            for _ in range(rounds):
                for house, seconds in zip((few, many), times, strict=True):
                    words, started = wording(dice), time.perf_counter()
                    give(house, words)
                    seconds.append(time.perf_counter() - started)
            small, large = map(statistics.median, times)
            print(f"{give.__name__:20} 100: {small * 1e3:6.1f} ms  10,000: {large * 1e3:6.1f} ms  {large / small:.2f}x")


if __name__ == "__main__":
    main()

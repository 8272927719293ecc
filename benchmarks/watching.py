"""What watching adds to a turn, and the round trip of an enforced check against 200 rules.

Node runs the plugin's own hooks, without a gateway, against `serve` in a process of its own.

python -m benchmarks.watching
"""

import asyncio
import json
import shutil
import statistics
import string
import sys
from itertools import product

from benchmarks.speed.stage import Row, serving
from benchmarks.team import household
from knowledge.compliance.checked_rules import CheckStore, Mode
from relay.agents.openclaw.plugin import secret_path
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import Rule
from tests.openclaw.hooks import run_hooks

RULES = 200
KILOBYTES = (1, 4, 16, 64)
ROUNDS, WARM_UP = 300, 30
GENERAL = ("No emoji", "No hashtags", "Never use em dashes", "Never run rm -rf", "Ask before running git push")
FORMS = ('Never say "{}"', 'Don\'t use the word "{}"', 'Never say "{} at scale"', "Never run `{} --force`")
PARAGRAPH = (
    "The order for 40 cameras left the warehouse on Tuesday, and the customer has the invoice.\n"
    "- Next: confirm the price with `quote --list`, as in https://example.com/prices.\n"
    "客户已经确认了报价，下周一发货。\n\n"
)

# Each round takes every measurement once, so that a busy moment hits them all alike.
MEASURE = """
load();
const { ask } = await import("./plugin/relay.js");
const history = Array(200).fill({ role: "assistant", content: [{ type: "text", text: texts[1] }] });
const command = { command: "git status --short && ls -la reports/2026 | grep -v draft" };
const times = {};
const note = (name, milliseconds) => (times[name] ??= []).push(milliseconds);
async function timed(name, work) {
  const start = performance.now();
  const result = await work();
  note(name, performance.now() - start);
  return result;
}
const reported = (runId) => globalThis[Symbol.for("sayonce.runs")].get(runId).reported;

const probe = begin("probe");
if (!(await probe.finalize("Hot 🔥"))?.reason || !(await probe.call("exec", { command: "rm -rf x" }))?.block) {
  throw new Error("the rules are not enforced");
}
for (let round = 0; round < rounds; round++) {
  const run = begin(`check${round}`);
  await timed("empty", () => ask("nothing", {}, 1000));
  for (const [size, text] of Object.entries(texts)) await timed(size, () => run.finalize(`${round} ${text}`));
  await timed("tool", () => run.call("exec", { command: `${command.command}${round}` }));
  await reported(`check${round}`);
}

// `serve` would put its own relay.json back, so the plugin is moved to a home where nothing is enforced.
fs.cpSync("sayonce", "watching/sayonce", { recursive: true });
process.chdir("watching");
const { url } = JSON.parse(fs.readFileSync("sayonce/relay.json"));
fs.writeFileSync("sayonce/relay.json", JSON.stringify({ url, watches: true }));
delete hooks.message_sending;
for (let round = 0; round < rounds; round++) {
  const start = process.cpuUsage();
  await timed("turn", async () => {
    const run = begin(`turn${round}`, "Hello", history);
    for (const id of ["a", "b", "c"]) await run.call("exec", command, id);
    run.end(`${round} ${texts[4]}`);
    await deliver(`${round} ${texts[4]}`);
  });
  await reported(`turn${round}`);
  const { user, system } = process.cpuUsage(start);
  note("processor", (user + system) / 1000);
}
return times;
"""


def furnish(house):
    words = ("zor" + "".join(letters) for letters in product(string.ascii_lowercase, repeat=2))
    texts = [*GENERAL, *(FORMS[number % len(FORMS)].format(next(words)) for number in range(RULES - len(GENERAL)))]
    with house.app.context.database.write() as db:
        RuleBook(db).record("import", Origin.of(house.message("")), [Rule(0, text) for text in texts])
        for rule in RuleBook(db).active():
            CheckStore(db).set_mode(rule, Mode.ENFORCE)
        assert len(CheckStore(db).watched().enforced) == RULES
    house.settle()
    secret = secret_path(house.app.context.openclaw)
    secret.parent.mkdir()
    secret.write_text("benchmark")


def text_of(kilobytes):
    return (PARAGRAPH * 1000).encode()[: kilobytes * 1000].decode(errors="ignore")


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


async def measure():
    given = f"const texts = {json.dumps({size: text_of(size) for size in KILOBYTES})}, rounds = {WARM_UP + ROUNDS};"
    with household() as house:
        furnish(house)
        async with serving(house):
            times = await asyncio.to_thread(run_hooks, house.openclaw, MEASURE, given)
    return {name: taken[WARM_UP:] for name, taken in times.items()}


def main():
    if not shutil.which("node"):
        sys.exit("This needs Node.")
    times = asyncio.run(measure())
    median = {name: statistics.median(taken) for name, taken in times.items()}
    empty = f"an empty round trip: {median['empty']:.2f} ms, p95 {p95(times['empty']):.2f} ms"
    later = f"with the reports that follow, {median['processor']:.2f} ms of the gateway's processor"
    for work, name, target, detail in (
        ("Watching a turn of 3 calls and 4 kB, p95", "turn", 5, later),
        ("Enforcing on a 4 kB reply, p95", "4", 10, empty),
        ("Enforcing on a tool call, p95", "tool", 10, empty),
    ):
        print(Row(work, p95(times[name]), target, " ms", f"median {median[name]:.2f} ms; {detail}"))
    for size in map(str, KILOBYTES):
        slope = f"{(median[size] - median['empty']) / int(size):.2f} ms a kB, less the empty round trip"
        print(f"{size:>2} kB: median {median[size]:6.2f} ms, p95 {p95(times[size]):6.2f} ms; {slope}")


if __name__ == "__main__":
    main()

"""Doctor's table against what a real OpenClaw sends its model."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from sayonce.doctor.prompt import LOADED, Limits, PromptKind, excerpts, utf16_units
from tests.openclaw.gateway import isolated_environ

pytestmark = pytest.mark.openclaw

RULES = {"R1": "no emoji anywhere (R1)", "R2": "I am job hunting (R2)"}
PROSE = "Plain words that fill the file.\n"


def bury(file, filler):
    file.write_text(filler * 800 + file.read_text() + filler * 800)


def link(file, target):
    file.symlink_to(file.rename(target))


def test_the_table_agrees_with_the_prompts(house, gateway):
    house.configure(telegram={}, openclaw={"home": gateway.home})
    gateway.agent_writes("pm", "# Memory\n\nThe demo is on Friday.\n")
    house.run("remember", "no emoji anywhere")
    house.run("remember", "--private", "I am job hunting")
    assert house.run("doctor").exit_code == 0

    bury(gateway.memory("algo"), PROSE)
    bury(gateway.workspace("algo") / "AGENTS.md", "- You must never do it\n")
    link(gateway.memory("data"), house.root / "outside.md")
    link(gateway.workspace("data") / "AGENTS.md", gateway.workspace("data") / "inside.md")
    with gateway.memory("pm").open("a") as file:
        file.write("A person added this line.\n")
    assert ("at_risk", ["pm"]) in causes(house.run_json("doctor"))
    gateway.agent_edits("pm", "Friday", "Monday")

    report = house.run_json("doctor")
    assert {code: agents for code, agents in causes(report) if agents} == {
        "block_cut": ["algo"],
        "symlink": ["data"],
        "untrusted": ["pm"],
    }
    turns = {
        "private": gateway.turn,
        "group": gateway.group_turn,
        "cron": gateway.cron_turn,
        "subagent": gateway.subagent_turn,
        "light": gateway.light_turn,
    }
    table = {agent["id"]: agent["runs"] for agent in report["agents"]}
    tried = {"main": turns, "algo": ("private", "light"), "data": ("private", "light"), "pm": ("private",)}
    predicted, recorded = {}, {}
    for agent, runs in tried.items():
        for run in runs:
            prompt, cell = turns[run](agent), table[agent][run]
            due = ("R1", "R2") if run == "private" else ("R1",)
            assert cell["state"] != "unknown"
            predicted[agent, run] = cell["missing"]
            recorded[agent, run] = [rule for rule in due if RULES[rule] not in prompt]
    assert predicted == recorded


def test_the_light_column_agrees_for_an_agent_that_loads_no_files(house, gateway):
    gateway.reset(ops={"contextInjection": "never"})
    house.configure(telegram={}, openclaw={"home": gateway.home})
    house.run("remember", "no emoji anywhere")
    (runs,) = (agent["runs"] for agent in house.run_json("doctor")["agents"] if agent["id"] == "ops")
    assert (runs["light"]["state"] == "yes") == (RULES["R1"] in gateway.light_turn("ops"))


def write_docker(home):
    """A `docker` that starts nothing, since no tool runs. A gateway that is in a container first asks it which one."""
    mount = {"Type": "bind", "Source": str(home), "Destination": str(home), "RW": True}
    container = {"Id": "a" * 64, "Mounts": [mount]}
    (docker := home / "bin/docker").parent.mkdir(exist_ok=True)
    docker.write_text(f"""#!/bin/sh
case "$*" in
  "inspect --format {{{{.Id}}}}"*) echo {"b" * 64} ;;
  inspect*Mounts*) echo '{json.dumps(container)}' ;;
  inspect*) exit 1 ;;
  "exec {container["Id"]}"*) shift 2; exec "$@" ;;
  exec*mountinfo) echo '1 0 0:1 / / rw - overlay overlay rw' ;;
esac
""")
    docker.chmod(0o755)


def test_later_rules_reach_a_sandboxed_agent_though_its_copy_of_the_file_is_stale(house, gateway):
    write_docker(gateway.home.parent)
    gateway.reset(ops={"sandbox": {"mode": "all"}})
    house.configure(telegram={}, openclaw={"home": gateway.home})
    for rule in ("no emoji anywhere", "quote in dollars"):
        house.run("remember", rule)
        assert rule in gateway.group_turn("ops")
    (copy,) = (gateway.home / "sandboxes").glob("*/AGENTS.md")
    assert ("no emoji" in copy.read_text(), "in dollars" in copy.read_text()) == (True, False)
    assert "quote in dollars" in gateway.light_turn("ops")
    assert ("sandboxed", ["ops"]) in causes(house.run_json("doctor"))


def causes(report):
    return [(cause["code"], cause["subjects"]) for cause in report["causes"]]


_CUT_BY_OPENCLAW = """
import fs from "node:fs";
const build = Object.values(await import(process.argv[1])).find((one) => one.name === "buildBootstrapContextFiles");
const cases = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const prompts = cases.map(([files, limits]) => build(files, limits).map((file) => file.content).join("\\n"));
console.log(JSON.stringify(prompts));
"""


def test_the_lines_that_survive_a_cut_are_those_that_openclaws_own_code_keeps(program, tmp_path):
    scripts = (program.resolve().parent / "dist").glob("bootstrap-*.mjs")
    module = next(script for script in scripts if "function buildBootstrapContextFiles(" in script.read_text())
    chance, folder, cases = random.Random(0), Path("/workspace"), []
    shapes = (
        "- keep it short",
        "- never guess",
        "Some prose",
        "## 标题",
        "一律 🙂🙂",
        "🔴 stop",
        "x" * 300,
        "1. test it",
    )
    for _ in range(60):
        files = [file for file in LOADED[PromptKind.PRIVATE] if file != "BOOTSTRAP.md" and chance.random() < 0.8]
        lengths = {file: chance.choice((5, 100, 600)) for file in files}
        texts = {
            file: "".join(f"{chance.choice(shapes)} ({file}:{number})\n" for number in range(length))
            for file, length in lengths.items()
        }
        cases.append((texts, Limits(chance.choice((3_000, 20_000)), chance.choice((8_000, 30_000, 60_000)))))

    def as_loaded(texts):
        named = (file for file in LOADED[PromptKind.PRIVATE] if file in texts or file in LOADED[PromptKind.PRIVATE][:3])
        return [{"name": f, "path": str(folder / f), "content": texts.get(f), "missing": f not in texts} for f in named]

    given = [(as_loaded(texts), {"maxChars": one.each, "totalMaxChars": one.total}) for texts, one in cases]
    (tmp_path / "cases.json").write_text(json.dumps(given))
    command = ["node", "--input-type=module", "-e", _CUT_BY_OPENCLAW, module.as_uri(), tmp_path / "cases.json"]
    prompts = json.loads(subprocess.check_output(command, env=isolated_environ(program, tmp_path)))
    for (texts, limits), prompt in zip(cases, prompts, strict=True):
        texts = {file: utf16_units(text) for file, text in texts.items()}
        lines = {line for text in texts.values() for line in text.splitlines()}
        predicted = "\n".join(excerpt.text for excerpt in excerpts(PromptKind.PRIVATE, folder, texts, limits).values())
        assert lines.intersection(predicted.splitlines()) == lines.intersection(utf16_units(prompt).splitlines())

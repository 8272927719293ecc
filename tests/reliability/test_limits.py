"""Input past a limit is refused by name in a real process with little memory, and the rest of the work goes on."""

import json
import resource
import subprocess
import sys
from contextlib import contextmanager

import aiohttp
import pytest

from relay.rules.rule import MAX_ACTIVE_RULES
from tests.household import AGENTS, eventually
from tests.platforms.base import PATIENCE

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")]

MEMORY = 1 << 30
HUGE = 8 << 30
NOTE = "memory/2026-04-07.md"


@pytest.fixture(autouse=True)
def few_arenas(house, monkeypatch):
    """glibc reserves 64 MB of addresses for each thread, which the cap counts though it is never used."""
    monkeypatch.setenv("MALLOC_ARENA_MAX", "2")


@contextmanager
def started(*arguments, **how):
    command = [sys.executable, "-m", "sayonce", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **how) as process:
        try:
            resource.prlimit(process.pid, resource.RLIMIT_AS, (MEMORY, MEMORY))
            yield process
        finally:
            process.kill()


def capped(*arguments, stdin=subprocess.DEVNULL):
    with started(*arguments, stdin=stdin) as process:
        said, _ = process.communicate(timeout=6 * PATIENCE)
    assert "Traceback" not in said
    return process.returncode, said


def huge(path):
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.truncate(HUGE)
    return path


def endless(path):
    path.unlink(missing_ok=True)
    path.symlink_to("/dev/zero")
    return path


@pytest.mark.parametrize("spoil", [huge, endless])
@pytest.mark.parametrize(("name", "limit"), [("config.toml", "512 KB"), (".env", "64 KB")])
def test_our_settings(house, spoil, name, limit):
    spoil(house.home.path / name)
    status, said = capped("status")
    assert (status, f"{name} is over the {limit} limit" in said) == (2, True)


@pytest.mark.parametrize("spoil", [huge, endless])
@pytest.mark.parametrize("name", ["openclaw.json", ".env"])
def test_openclaws_settings_leave_the_last_good_roster_in_use(house, spoil, name):
    house.run("sync")
    spoil(house.openclaw / name)
    _, said = capped("remember", "no emoji")
    assert f"{name} is larger than the 2 MB limit" in said + house.run("status").stdout
    assert house.holders("no emoji", "AGENTS.md") == list(AGENTS)


def test_includes_that_multiply(house):
    for depth in range(9):
        (house.openclaw / f"{depth}.json").write_text(json.dumps({"$include": [f"{depth + 1}.json"] * 20}))
    (house.openclaw / "9.json").write_text('{"a": [1]}')
    (house.openclaw / "openclaw.json").write_text('{"$include": "0.json"}')
    assert "limit of 1,000 includes" in capped("status")[1]


@pytest.mark.parametrize("spoil", [huge, endless])
@pytest.mark.parametrize(("name", "limit"), [("a.md", "2 MB"), ("a.json", "40 MB")])
def test_a_file_to_import(house, spoil, name, limit):
    status, said = capped("import", spoil(house.root / name), "--yes")
    assert (status, f"{limit} limit" in said) == (2, True)


def test_an_import_from_a_pipe_that_never_ends():
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as source:
        status, said = capped("import", "/dev/stdin", stdin=source.stdout)
    assert (status, "2 MB limit" in said) == (2, True)


@pytest.mark.parametrize(
    ("name", "opening", "piece", "times", "closing", "complaint"),
    [
        ("a.json", "[", '{"text":"a"},', 3_000_000, '{"text":"a"}]', "10,000 active rules"),
        ("a.json", '{"rules":[', "1,", 19_000_000, "1]}", "rules.0"),
        ("a.md", "# Rules\n", "- a\n", 10_001, "", "10,000 active rules"),
        ("a.md", "# Rules\n", "- a\n", 500_000, "", "60,000 lines"),
        ("a.md", "# " + "word " * 200_000, "\n- a", 20_000, "", "Found no rules"),
    ],
    ids=range(5),
)
def test_an_import_of_few_bytes_and_many_parts(house, name, opening, piece, times, closing, complaint):
    (house.root / name).write_text(opening + piece * times + closing)
    status, said = capped("import", house.root / name, "--yes")
    assert (status > 0, complaint in said, house.texts()) == (True, True, [])


def test_a_rule_that_is_too_long_costs_only_itself(house):
    (house.root / "a.md").write_text(f"# Rules\n- {'长' * 600_000}\n- {'长' * 1_000}\n")
    assert "limit for a rule is 1,000" in capped("import", house.root / "a.md", "--yes")[1]
    status, said = capped("remember", "word " * 20_000)
    assert (status, "limit for a rule is 1,000" in said) == (2, True)
    assert house.texts() == ["长" * 1_000]


def test_the_last_rule_fits_and_the_next_waits_for_room(house):
    house.set_roster("pm")
    rules = [{"text": f"Rule {number}"} for number in range(MAX_ACTIVE_RULES)]
    (house.root / "a.json").write_text(json.dumps({"rules": rules}))
    assert capped("import", house.root / "a.json", "--yes")[0] == 0
    status, said = capped("remember", "no emoji")
    assert (status, "10,000 active rules" in said) == (1, True)
    house.run("forget", "R1")
    assert capped("remember", "no emoji")[0] == 0


def test_the_first_500_agents_get_their_rules(house):
    agents = [f"a{number}" for number in range(20_000)]
    house.set_roster(*agents)
    for agent in agents[:501]:
        house.write(agent, "AGENTS.md", "# Mine\n")
    assert "limit is 500 agents" in capped("remember", "no emoji")[1]
    assert [agent for agent in agents[:501] if "no emoji" in house.read(agent, "AGENTS.md")] == agents[:500]


@pytest.fixture
def bloated(house):
    """Every kind of file is huge for ops, and pm is as usual."""
    house.write("pm", NOTE, "## Done\n- Shipped the pricing page\n")
    names = ("AGENTS.md", "MEMORY.md", "SOUL.md", NOTE, ".learnings/LEARNINGS.md", ".learnings/ERRORS.md")
    files = [huge(house.path("ops", name)) for name in names]
    yield
    assert {file.stat().st_size for file in files} == {HUGE}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("remember no emoji", ["6 of 7", "2 MB"]),
        ("brief --date 2026-04-07", ["pricing page", "over 2 MB"]),
        ("recall pricing", ["pricing page"]),
        ("doctor", ["2 MB"]),
    ],
)
def test_one_agents_huge_files_cost_no_other_agent_anything(bloated, command, expected):
    _, said = capped(*command.split())
    assert [words for words in expected if words not in said] == []


@pytest.mark.parametrize(("job", "expected"), [("distill", 0), ("wiki", 1), ("patrol", 1), ("backup", 0)])
def test_upkeep_names_huge_files_and_finishes(house, bloated, job, expected):
    (house.home.path / "wiki").mkdir()
    huge(house.home.path / "wiki/customers/Acme.md")
    status, said = capped("run", job, "--date", "2026-04-07")
    assert (status, "2 MB" in said) == (expected, True)


async def test_an_endless_http_body_is_refused_and_the_next_is_served(house):
    async def zeros():
        while True:
            yield bytes(1 << 16)

    house.configure(telegram={})
    with started("serve"):
        await eventually(lambda: house.run_json("status")["api"]["url"])
        url, token = ((house.home.path / name).read_text() for name in ("api-url", "api-token"))
        async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"}) as api:
            async with api.post("/v1/messages", data=zeros()) as refusal:
                assert (refusal.status, "1 MB limit" in await refusal.text()) == (413, True)
            async with api.post("/v1/messages", json={"text": "/remember no emoji"}) as receipt:
                assert "all 7 agents" in await receipt.text()

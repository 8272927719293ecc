import json

import pytest

from relay.base.model import Model
from sayonce.terminal.prompts import numbers_in
from tests.models.stub import ModelStub
from tests.sayonce.keyboard import at_the_terminal
from tests.upkeep.test_backup import back_up

pytestmark = pytest.mark.small_team

LESSONS = "## Rules\n- Cause: released without running the tests\n- Never quote prices\n- Be brief\n"
REWORDED = "Run the tests before a release"
PICKS = {"rules": [{"lines": [1], "wording": REWORDED}, {"lines": [2]}, {"lines": [3]}]}


@pytest.fixture
def model(house):
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "stub"})
        yield stub


def saved(house, text):
    (file := house.root / "lessons.md").write_text(text)
    return str(file)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *((word, [1, 2, 3, 4]) for word in ("y", "ALL", "全部", "是")),
        *((word, []) for word in ("", "n", "none", "不要")),
        *((words, [1, 2, 4]) for words in ("1-2 4", "４，１ - ２", "all but 3", "除了3")),
        *((words, None) for words in ("5", "0", "3-1", "all but", "1 x", "-1")),
    ],
)
def test_the_ways_to_pick(typed, expected):
    assert numbers_in(typed, 4) == expected


@pytest.mark.slow
async def test_the_owner_sees_a_models_wording_and_picks(house, model):
    model.answers.append(PICKS)
    async with at_the_terminal("import", saved(house, LESSONS)) as owner:
        assert "released without" in await owner.sees("the model's wording of line 2")
        await owner.answers("Import 3 rules?", "7")
        await owner.answers("Import 3 rules?", "all but 2")
        assert await owner.exit_code() == 0
    assert [(rule.number, rule.text) for rule in house.rules()] == [(1, REWORDED), (2, "Be brief")]


def test_yes_saves_only_the_files_own_words(house, model):
    model.answers.append(PICKS)
    assert "reworded 1 rule" in house.run("import", saved(house, LESSONS), "--yes").stdout
    assert house.texts() == ["Never quote prices", "Be brief"]


def test_a_model_that_is_down_is_named_and_done_without(house, model):
    assert "gave no answer" in house.run("import", saved(house, LESSONS), "--yes").stdout
    assert house.texts() == ["Never quote prices", "Be brief"]


def test_private_rules_and_credentials_are_not_sent(house, model):
    house.say("/private never mention my kidney illness")
    text = f"{LESSONS}- Do not mention the kidney illness\n\n| Service | Password |\n|-|-|\n| mail | hunter42x |\n"
    house.run("import", saved(house, text))
    sent = json.dumps(model.requests)
    assert ("quote prices" in sent, "kidney" in sent, "hunter42x" in sent) == (True, False, False)


@pytest.mark.small_team("ops")
def test_a_file_in_a_workspace_goes_only_to_that_agents_model(house, model, monkeypatch):
    asked_for = []
    monkeypatch.setattr(Model, "for_agents", lambda _, ids: asked_for.append(list(ids)) or Model())
    house.write("ops", "lessons.md", LESSONS)
    house.run("import", str(house.path("ops", "lessons.md")), "--yes")
    assert (asked_for, model.requests, len(house.texts())) == ([["ops"]], [], 2)


def test_a_rule_that_is_here_is_not_offered_again_under_a_heading(house):
    house.say("/remember never quote prices")
    assert "here already" in house.run("import", saved(house, "## Sales\n- Never quote prices"), "--yes").stdout


def many(word, count):
    return "".join(f"\n- {word}{number} {'x' * 80}" for number in range(count))


def fitting(house):
    house.settle()
    kept = house.read("pm", "AGENTS.md")
    return {rule.number for rule in house.rules() if f"({rule.id})" in kept}


def test_imported_rules_push_out_no_typed_one_even_after_a_restart_or_an_export(house):
    house.say(f"/remember{many('typed', 13)}")
    house.run("import", saved(house, f"## Rules{many('found', 60)}"), "--yes")
    before = fitting(house)
    assert set(range(1, 14)) < before < set(range(1, 74))
    house.restart()
    house.run("sync")
    assert fitting(house) == before
    house.run("export", str(file := house.root / "rules.json"))
    house.restart()
    (house.home.path / "sayonce.db").unlink()
    house.run("import", str(file), "--yes")
    assert fitting(house) == before
    assert "imported from Markdown" in house.say("/why R20")


@pytest.mark.sqlite
def test_a_rule_that_was_repeated_before_its_export_pushes_out_no_typed_one(house):
    for _ in range(2):
        house.say(f"/remember{many('exported', 45)}")
    assert {rule.count for rule in house.rules()} == {2}
    house.run("export", str(file := house.root / "rules.json"))
    house.restart()
    (house.home.path / "sayonce.db").unlink()
    house.run("import", str(file), "--yes")
    house.say(f"/remember typed {'x' * 80}")
    assert 46 in fitting(house)


@pytest.mark.slow
def test_a_restored_backup_keeps_the_ranks(house):
    house.say(f"/remember{many('typed', 13)}")
    house.run("import", saved(house, f"## Rules{many('found', 60)}"), "--yes")
    before = fitting(house)
    back_up(house)
    house.restart()
    for file in house.home.path.glob("sayonce.db*"):
        file.unlink()
    assert house.run("restore", "--yes").exit_code == 0
    assert set(range(1, 14)) < before == fitting(house)


def test_not_even_the_pointer_to_imported_rules_pushes_out_a_typed_one(house):
    house.say("/remember " + "y" * 500)
    house.settle()
    block = house.read("pm", "AGENTS.md").partition("<!-- sayonce")
    size = len(block[1] + block[2][: block[2].rindex("-->")])
    house.configure(rules={"agents_budget": size + 10})
    house.run("import", saved(house, f"## Rules{many('found', 3)}"), "--yes")
    assert fitting(house) == {1}


@pytest.mark.parametrize("claim", [f"/remember found0 {'x' * 80}", "/pin R1", f"/edit R1 mine {'x' * 80}"])
def test_an_imported_rule_ranks_as_typed_once_the_owner_claims_it(house, claim):
    house.run("import", saved(house, f"## Rules{many('found', 1)}"), "--yes")
    house.say(f"/remember{many('typed', 45)}")
    house.say("/until R1 7d")
    assert 1 not in fitting(house)
    house.say(claim)
    assert 1 in fitting(house)
    house.say("/undo")
    assert 1 not in fitting(house)

"""Getting things back: on the same machine, into a database that has moved on, and on a new machine."""

import json
import re
import shutil
from contextlib import ExitStack
from datetime import date
from itertools import product

import pytest

from knowledge.notes.journal import sealed
from relay.rules.book import RuleBook
from relay.sync.distilled.entry import DistilledEntry, EntryState, Topic
from relay.sync.distilled.store import DistilledEntries
from tests.household import AGENTS, FILES, Household
from tests.upkeep.test_backup import add_to_config, back_up, git, with_remote

pytestmark = pytest.mark.slow


def lose_database(house):
    house.restart()
    for file in house.home.path.glob("sayonce.db*"):
        file.unlink()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def restore(house, *arguments, status=0):
    result = house.run("restore", *map(str, arguments), "--yes")
    assert result.exit_code == status, result.output
    return result.output


def kinds(house, number):
    with house.app.context.database.read() as db:
        return [change.kind for change in RuleBook(db).history.of_rule(number)]


@pytest.fixture
def new_machine(house, tmp_path_factory, monkeypatch):
    """Call it to move to an empty home folder somewhere else."""
    with ExitStack() as cleanup:

        def move():
            other = Household(tmp_path_factory.mktemp("elsewhere"), cleanup)
            shutil.rmtree(other.openclaw)
            monkeypatch.setenv("HOME", str(other.root))
            return other

        yield move


def test_what_was_kept_in_a_review_is_not_asked_again(house):
    for text in ("reply in English", "reply in Chinese", "the demo is on 10 April"):
        house.say(f"/remember {text}")
    house.wait(days=30)
    assert "2 questions left" in house.say("/review")
    house.say("/review keep R1 R2")
    house.say("/review keep R3")
    back_up(house)
    lose_database(house)
    restore(house)
    assert (len(house.rules()), "Nothing more to review" in house.say("/review")) == (3, True)


def test_a_chat_that_took_suggestions_takes_them_again(house):
    house.say("/remember be brief")
    house.say("/suggestions on", group=True, addressed=True)
    back_up(house)
    lose_database(house)
    restore(house)
    assert "Noted as a suggestion" in house.say("/remember be kind", sender="2", group=True)


@pytest.mark.parametrize("a_night_passes", [False, True])
def test_one_command_brings_back_the_config_two_workspaces_and_the_database(house, a_night_passes):
    add_to_config(house, gateway={"auth": {"token": "the-gateway-token"}})
    house.write("pm", "memory/2026-04-06.md", b"\xef\xbb\xbfCRLF\r\nstray \xff byte, sk-" + b"a1" * 12)
    house.write("pm", "skills/quote/run.sh", "#!/bin/sh\n")
    house.path("pm", "skills/quote/run.sh").chmod(0o755)
    for said in ("/remember no emoji", "/private I am job hunting", "/edit R1 no emoji at all", "/remember x", "/undo"):
        house.say(said)
    house.settle()
    back_up(house)
    files, rules, history = contents(house.openclaw), house.rules(), kinds(house, 1)
    (house.openclaw / "openclaw.json").write_text("")
    for agent in ("pm", "main"):
        shutil.rmtree(house.path(agent))
    lose_database(house)
    if a_night_passes:
        assert back_up(house).failures
    assert "the-gateway-token" not in restore(house)
    assert contents(house.openclaw) == files
    assert house.path("pm", "skills/quote/run.sh").stat().st_mode & 0o100
    assert (house.rules(), kinds(house, 1)) == (rules, history)
    assert "Nothing to restore" in restore(house)
    house.mail()
    assert "R4 is with all 7 agents" in house.say("/remember be brief")


def test_without_a_yes_it_shows_the_change_and_makes_none(house):
    back_up(house)
    house.write("pm", "MEMORY.md", "# MEMORY.md\n")
    house.path("ops", "AGENTS.md").unlink()
    files, shown = contents(house.openclaw), house.run("restore").output
    assert f"~ {house.path('pm', 'MEMORY.md')}\n" in shown
    assert "+What pm knows." in shown
    assert f"+ {house.path('ops')}: AGENTS.md" in shown
    assert contents(house.openclaw) == files


def test_a_changed_file_is_touched_only_when_named_and_what_it_replaces_is_kept(house):
    back_up(house)
    house.wait(days=1)
    house.write("pm", "MEMORY.md", "Second day.\n")
    back_up(house)
    house.write("pm", "MEMORY.md", "Third day.\n")
    assert "Nothing to restore" in restore(house)
    restore(house, house.path("pm", "MEMORY.md"))
    assert house.read("pm", "MEMORY.md") == "Second day.\n"
    assert list(contents(house.home.path / "replaced").values()) == [b"Third day.\n"]
    restore(house, "pm", "--at", "2026-04-07")
    assert "What pm knows." in house.read("pm", "MEMORY.md")


def test_what_cannot_be_restored_is_said(house):
    assert "no backup on this machine" in restore(house, status=1)
    assert "No backup could be fetched" in restore(house, "--from", house.root / "absent.git", status=1)
    back_up(house)
    assert "oldest backup is from 2026-04-07" in restore(house, "--at", "2026-04-01", status=1)
    assert "has nothing at pm/NOTES.md" in restore(house, "pm/NOTES.md", status=2)


def test_nothing_is_written_through_a_link(house):
    house.write("pm", "memory/2026-04-06.md", "A note.\n")
    back_up(house)
    shutil.rmtree(house.path("pm"))
    house.path("pm").mkdir()
    (outside := house.root / "outside").mkdir()
    house.path("pm", "memory").symlink_to(outside)
    assert "memory is a symlink" in restore(house, status=1)
    assert not contents(outside)
    assert "What pm knows." in house.read("pm", "MEMORY.md")


def test_an_old_block_is_brought_up_to_date_and_no_rule_is_rolled_back(house):
    house.say("/remember no emoji")
    back_up(house)
    house.say("/forget R1")
    house.say("/remember be brief")
    shutil.rmtree(house.path("pm"))
    restore(house)
    assert house.texts() == ["be brief"]
    assert house.read("pm", "MEMORY.md") == house.read("ops", "MEMORY.md").replace("ops", "pm")


@pytest.mark.sqlite
def test_history_is_merged_into_a_database_that_has_rules_of_its_own(house):
    for said in ("/remember no emoji", "/remember quote in dollars", "/remember cite sources", "/remember sign off"):
        house.say(said)
    house.say("/edit R1 no emoji at all")
    back_up(house)
    shutil.rmtree(house.path("pm"))
    lose_database(house)
    house.wait(days=1)
    for said in ("/remember be brief", "/remember cite sources", "/remember quote in dollars", "/forget R3"):
        house.say(said)
    assert "R1 → R5" in restore(house)
    assert [(rule.id, rule.text) for rule in house.rules()] == [
        ("R1", "be brief"),
        ("R2", "cite sources"),
        ("R4", "sign off"),
        ("R5", "no emoji at all"),
    ]
    assert kinds(house, 5)[-1] == "edit"
    assert house.read("ops", "AGENTS.md").count("\n- ") == 4
    assert house.holders("no emoji at all (R5)", "AGENTS.md") == list(AGENTS)
    assert "Nothing to restore" in restore(house)


def test_distilled_entries_come_back_and_a_struck_one_stays_struck(house):
    distil(house, "Sell in spring", EntryState.STRUCK)
    back_up(house)
    distil(house, "Quote per camera")
    back_up(house)
    memory = house.read("pm", "MEMORY.md")
    assert "Quote per camera" in memory
    shutil.rmtree(house.path("pm"))
    lose_database(house)
    distil(house, "Sell in spring")
    shutil.rmtree(house.path("pm"), ignore_errors=True)
    restore(house)
    assert house.read("pm", "MEMORY.md").split("-->", 1)[1] == memory.split("-->", 1)[1]


def test_a_restored_config_keeps_the_live_credentials(house):
    add_to_config(house, gateway={"port": 1, "auth": {"token": "the-old-token"}})
    back_up(house)
    (house.openclaw / "openclaw.json").write_text('{gateway: {auth: {token: "the-new-token"}}}')
    assert "-token" not in restore(house)
    config = json.loads((house.openclaw / "openclaw.json").read_text())
    assert config["gateway"] == {"port": 1, "auth": {"token": "the-new-token"}}
    assert list(config["agents"]["entries"]) == list(AGENTS)


def test_a_new_machine_gets_everything_but_the_credentials_and_carries_the_backup_on(house, new_machine):
    remote = with_remote(house)
    roster = {"ownership": "explicit", "entries": {"pm": {}, "far": {"workspace": str(house.root / "far")}}}
    add_to_config(house, agents=roster, channels={"$include": "more/channels.json5"})
    (house.openclaw / "more").mkdir()
    (house.openclaw / "more" / "channels.json5").write_text("{telegram: {enabled: true, botToken: 'the-bot-token'}}")
    (house.openclaw / ".env").write_text("MODEL_KEY=the-model-key\n")
    (house.root / "far").mkdir()
    (house.root / "far" / "MEMORY.md").write_text("Far away.\n")
    house.say("/remember no emoji")
    back_up(house)
    other = new_machine()
    said = restore(other, "--from", remote)
    assert "enter again telegram.botToken" in said
    assert "enter again MODEL_KEY" in said
    assert json.loads((other.openclaw / "more" / "channels.json5").read_text()) == {"telegram": {"enabled": True}}
    assert (other.openclaw / ".env").read_text() == "# MODEL_KEY=\n"
    assert (other.openclaw / "openclaw.json").stat().st_mode & 0o777 == 0o600
    assert "Far away." in (other.root / "far" / "MEMORY.md").read_text()
    assert [agent.workspace for agent in other.app.context.team.agents] == [other.path("pm"), other.root / "far"]
    assert other.texts() == ["no emoji"]
    other.configure(upkeep={"backup": {"remote": remote}})
    assert not back_up(other).failures
    assert git(remote, "rev-list", "--count", "sayonce") == b"2\n"


def track_provenance(house):
    (house.openclaw / "state").mkdir()
    (house.openclaw / "state" / "openclaw.sqlite").touch()


def test_without_the_plugin_a_file_that_openclaw_may_trust_is_not_overwritten(house):
    track_provenance(house)
    back_up(house)
    house.write("pm", "MEMORY.md", "")
    house.path("ops", "MEMORY.md").unlink()
    said = restore(house, "pm/MEMORY.md", "ops/MEMORY.md", status=1)
    assert house.read("pm", "MEMORY.md") == ""
    assert "What pm knows." in house.read("pm", "MEMORY.md.restored")
    assert "ask the agent" in said
    assert "What ops knows." in house.read("ops", "MEMORY.md")
    assert "record of it could not be read" in said


def test_a_file_of_unknown_standing_is_not_made_trusted_on_a_new_machine_unless_named(house, new_machine):
    track_provenance(house)
    remote = with_remote(house)
    back_up(house)
    other = new_machine()
    assert "whether OpenClaw trusted it is not known" in restore(other, "--from", remote)
    assert (other.holders("knows", "AGENTS.md"), other.holders("knows", "MEMORY.md")) == (list(AGENTS), [])
    restore(other, "pm/MEMORY.md")
    assert other.holders("knows", "MEMORY.md") == ["pm"]


def distil(house, text, state=EntryState.KEPT, day=6):
    with house.app.context.database.write() as db:
        host = house.app.context.options.host
        DistilledEntries(db).add(
            DistilledEntry(host, "pm", Topic.DECISION, text, date(2026, 4, day), "memory/a.md:1", state)
        )
    house.settle()


def fates(house):
    with house.app.context.database.read() as db:
        return {entry.text: entry.state for entry in filter(None, map(DistilledEntries(db).get, range(1, 100)))}


@pytest.mark.parametrize("a_night_passes", [False, True])
@pytest.mark.sqlite
def test_what_intact_blocks_show_of_changes_since_the_backup_is_kept(house, a_night_passes):
    for said in ("/remember no emoji", "/remember cite sources"):
        house.say(said)
    for text in ("Sell in spring", "Quote per camera"):
        distil(house, text)
    back_up(house)
    for said in ("/strike M1", "/forget R1", "/remember be brief", "/private I am job hunting", "/edit R2 cite pages"):
        house.say(said)
    house.say("/remember @pm quote in dollars")
    distil(house, "Ship (by sea) in May")
    files, rules = {place: house.read(*place) for place in product(AGENTS, FILES)}, house.rules()
    assert rules[-1].scope == ("pm",)
    shutil.rmtree(house.path("ops"))
    lose_database(house)
    if a_night_passes:
        back_up(house)
    assert "so withdrawn:\n    R1 no emoji\n    M1 Sell in spring\n" in house.run("restore").output
    assert not house.rules()
    assert "so taken in:\n    R2 cite pages\n    R3 be brief\n" in restore(house)
    assert house.rules() == rules
    for place, content in files.items():
        assert house.read(*place) == content
    assert fates(house)["Sell in spring"] is EntryState.STRUCK
    assert "Nothing to restore" in restore(house)
    house.mail()
    assert "R6 is with all 7 agents" in house.say("/remember sign off")


def test_a_private_rule_that_an_open_agent_lacks_is_neither_forgotten_nor_narrowed(house):
    house.say("/private @pm my salary is 90k")
    back_up(house)
    house.bind_to_colleague("pm")
    house.say("/private the merger closes in May")
    lose_database(house)
    restore(house)
    assert [(rule.text, rule.scope) for rule in house.rules()] == [
        ("my salary is 90k", ("pm",)),
        ("the merger closes in May", ()),
    ]


def test_a_stale_block_revives_no_rule_and_one_block_alone_withdraws_none(house):
    house.say("/remember no emoji")
    stale = house.read("pm", "AGENTS.md")
    for said in ("/forget R1", "/remember cite sources"):
        house.say(said)
    back_up(house)
    lose_database(house)
    house.write("pm", "AGENTS.md", stale.replace("(R1)\n", "(R1)\n- No emoji! (R7)\n"))
    restore(house)
    assert house.texts() == ["cite sources"]


@pytest.mark.parametrize("instead", ["More rules, which apply as well, are in `sayonce/rules.md`.\n", None])
def test_a_block_that_overflows_or_is_cut_short_withdraws_nothing(house, instead):
    for said in ("/remember no emoji", "/remember cite sources"):
        house.say(said)
    back_up(house)
    lose_database(house)
    for agent, file in product(AGENTS, FILES):
        above, _, below = house.read(agent, file).partition("- cite sources (R2)\n")
        house.write(agent, file, above + (instead + below if instead else ""))
    restore(house)
    assert house.texts() == ["no emoji", "cite sources"]


def test_an_entry_that_was_crowded_out_or_not_yet_written_is_not_struck(house):
    distil(house, "Sell in spring", day=1)
    memory = house.read("pm", "MEMORY.md")
    distil(house, "Quote per camera", day=7)
    house.write("pm", "MEMORY.md", memory)
    back_up(house)
    for number in range(12):
        distil(house, f"Plan {number} " + "at length " * 40)
    house.write("pm", "MEMORY.md", re.sub(".*Quote per camera.*\n", "", house.read("pm", "MEMORY.md")))
    assert "Sell in spring" not in house.read("pm", "MEMORY.md")
    lose_database(house)
    restore(house)
    assert set(fates(house).values()) == {EntryState.KEPT}


def test_what_our_own_jobs_write_after_a_wipe_does_not_displace_the_good_copy(house):
    (wiki := house.app.job_runner.options.wiki_folder).mkdir()
    block = "<!-- sayonce:wiki:start -->\n## Current state\n- Ordered\n<!-- sayonce:wiki:end -->\n"
    page, note, soul = wiki / "Acme.md", house.path("pm", "memory/2026-04-06.md"), house.path("pm", "SOUL.md")
    good = {page: f"# Acme\nAsk for Li.\n{block}", note: "Shipped the quote.\n", soul: "Be kind.\n"}
    house.write("pm", "memory/2026-04-05.md", sealed("# Journal\n\nNo work recorded today."))
    for path, text in good.items():
        path.write_text(text)
    back_up(house)
    house.write("pm", "memory/2026-04-05.md", sealed("# Journal\n\n- Some work after all"))
    for path, text in {page: f"# Acme\n\n{block}", note: sealed("No work recorded today."), soul: ""}.items():
        path.write_text(text)
    alerts = {cause.en.split()[0] for _, cause in back_up(house).failures}
    assert alerts == {"wiki/Acme.md", "memory/2026-04-06.md", "SOUL.md"}
    track_provenance(house)
    restore(house)
    assert {path: path.read_text() for path in good} == good
    assert not back_up(house).failures


def test_a_file_of_unknown_standing_is_asked_about_on_the_same_machine_too(house):
    track_provenance(house)
    back_up(house)
    shutil.rmtree(house.openclaw / "state")
    track_provenance(house)
    house.path("pm", "MEMORY.md").unlink()
    assert "whether OpenClaw trusted it is not known" in restore(house)
    assert not house.path("pm", "MEMORY.md").exists()


@pytest.mark.sqlite
def test_a_corrupt_database_names_a_fix_that_works(house):
    house.say("/remember no emoji")
    back_up(house)
    lose_database(house)
    (database := house.home.path / "sayonce.db").write_bytes(b"not a database" * 500)
    said = restore(house, status=1)
    assert "move that file aside" in said
    assert "`sayonce restore`" in said
    database.rename(house.root / "damaged.db")
    restore(house)
    assert house.texts() == ["no emoji"]


@pytest.mark.sqlite
def test_an_entry_that_revives_what_the_other_database_struck_is_struck(house):
    distil(house, "Sell cameras in spring", EntryState.STRUCK)
    distil(house, "Quote each camera in dollars", EntryState.STRUCK)
    distil(house, "Quote each camera in euros")
    distil(house, "Hire two testers")
    back_up(house)
    shutil.rmtree(house.path("pm"))
    lose_database(house)
    distil(house, "Plan: sell cameras in spring", day=7)
    distil(house, "Hire two testers", EntryState.STRUCK, day=7)
    shutil.rmtree(house.path("pm"), ignore_errors=True)
    restore(house)
    assert [text for text, fate in fates(house).items() if fate is EntryState.KEPT] == ["Quote each camera in euros"]
    assert re.findall(": (.*) .memory/a.md", house.read("pm", "MEMORY.md")) == ["Quote each camera in euros"]

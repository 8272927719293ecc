"""The plugin on a real gateway: what reaches the model afterwards, and what it refuses."""

import http.client
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import pairwise

import pytest

from relay.agents.openclaw.plugin import ROUTE, Trust, secret_path
from relay.agents.openclaw.plugin_install import install_plugin, plugin_installed
from relay.base import UserError
from relay.files.errors import FileChanged
from tests.openclaw.gateway import AGENTS, PLUGIN_SOURCE, edit_call

pytestmark = pytest.mark.openclaw

TITLE = b"# Memory\n"
FACT = b"The kiln fires on Tuesdays.\n"
NOTES = TITLE + FACT


def block(rule="Quote in dollars.", end="\n"):
    lines = [
        "<!-- sayonce:start ab12cd -->",
        "## Standing corrections from your owner",
        "They apply to all your work and override older notes. Do not edit this block.",
        f"- {rule} (R1)",
        "More rules, which apply as well, are in `.learnings/rules.md`.",
        "<!-- sayonce:end -->",
    ]
    return "".join(line + end for line in lines).encode()


def replace(gateway, before, after, agent="main"):
    trust = gateway.plugin.replace(agent, gateway.workspace(agent), before, after)
    assert gateway.memory(agent).read_bytes() == after
    return trust


def add_block(gateway):
    before = gateway.memory("main").read_bytes()
    return replace(gateway, before, before.replace(TITLE, TITLE + block()))


def loaded(gateway):
    """Whether the rule, and the agent's own notes, reach the model in a private chat."""
    prompt = gateway.turn("main")
    return "Quote in dollars." in prompt, "The kiln fires" in prompt


def test_memory_stays_loaded_with_the_rule_after_the_agents_next_edit(gateway):
    gateway.agent_writes("main", NOTES.decode())
    assert add_block(gateway) is Trust.TRUSTED
    gateway.agent_edits("main", "Tuesdays", "Fridays")
    assert loaded(gateway) == (True, True)


def test_a_plain_write_would_have_cost_the_whole_memory_and_we_do_not_restore_trust(gateway):
    gateway.agent_writes("main", NOTES.decode())
    gateway.memory("main").write_bytes(NOTES + b"From outside.\n")
    gateway.agent_edits("main", "Tuesdays", "Fridays")
    assert add_block(gateway) is Trust.UNTRUSTED
    assert loaded(gateway) == (False, False)


def test_memory_that_a_person_edited_stays_loaded_and_is_reported_at_risk(gateway):
    gateway.agent_writes("main", NOTES.decode())
    gateway.memory("main").write_bytes(NOTES + b"From a person.\n")
    assert add_block(gateway) is Trust.AT_RISK
    assert loaded(gateway) == (True, True)


def test_a_file_we_created_survives_the_agents_first_edit_and_our_second(gateway):
    assert replace(gateway, None, block("Old rule.")) is Trust.TRUSTED
    gateway.agent_edits("main", "<!-- sayonce:end -->\n", "<!-- sayonce:end -->\n" + FACT.decode())
    assert replace(gateway, block("Old rule.") + FACT, block() + FACT) is Trust.TRUSTED
    gateway.agent_edits("main", "Tuesdays", "Fridays")
    assert loaded(gateway) == (True, True)


def test_only_agents_md_reaches_group_cron_and_subagent_runs(gateway):
    replace(gateway, None, block("Only in memory."))
    (gateway.workspace("main") / "AGENTS.md").write_bytes(block())
    for run in (gateway.group_turn, gateway.cron_turn, gateway.subagent_turn):
        prompt = run("main")
        assert ("Quote in dollars." in prompt, "Only in memory." in prompt) == (True, False), run.__name__


# What stands above the block and below it, and the block's own line end.
SHAPES = {
    "empty": ("", "", "\n"),
    "blank": ("", "\n\n", "\n"),
    "BOM and CRLF": ("\ufeff# Memory\r\n", "one\r\ntwo\r\n", "\r\n"),
    "BOM right before the block": ("\ufeff", "one\n", "\n"),
    "mixed line ends at the block": ("# Memory\r\n", "one\ntwo\rthree\r\n", "\r\n"),
    "what fuzzy matching would fold": ("# “Memory” — ｆｕｌｌ  \n", "it’s\u00a0here \t\n😀 $& $1\n", "\n"),
    "repeated lines and no final newline": ("same\n" * 3, "same\n" * 40 + "same", "\n"),
}


def test_adding_changing_and_removing_the_block_keeps_every_other_byte_and_the_trust(gateway):
    for agent, (name, (above, below, end)) in zip(AGENTS, SHAPES.items(), strict=True):
        gateway.agent_writes(agent, above + below)
        blocks = (b"", block(end=end), block("改用“美元” $&", end), b"")
        versions = [above.encode() + one + below.encode() for one in blocks]
        for before, after in pairwise(versions):
            assert replace(gateway, before, after, agent) is Trust.TRUSTED, name
        # Writing nothing reports OpenClaw's record as it now stands.
        assert replace(gateway, versions[-1], versions[-1], agent) is Trust.TRUSTED, name


def test_a_block_after_a_last_line_without_newline_comes_off_cleanly(gateway):
    gateway.agent_writes("main", "# Memory")
    with_block = TITLE + block().rstrip()
    replace(gateway, b"# Memory", with_block)
    assert replace(gateway, with_block, b"# Memory") is Trust.TRUSTED


def test_a_plain_write_keeps_invalid_bytes_and_the_mode(gateway):
    gateway.memory("main").write_bytes(NOTES + b"\xff\xfe\r\n")
    gateway.memory("main").chmod(0o640)
    assert add_block(gateway) is Trust.TRUSTED
    assert gateway.memory("main").stat().st_mode & 0o777 == 0o640
    assert list(gateway.workspace("main").iterdir()) == [gateway.memory("main")]


def test_invalid_utf8_that_only_openclaws_tool_may_change_is_refused(gateway):
    gateway.agent_writes("main", "# Memory\n\ufffd\n")
    gateway.memory("main").write_bytes(TITLE + b"\xff\n")  # Decodes to the same text, so the hash still matches.
    with pytest.raises(UserError, match="not valid UTF-8"):
        add_block(gateway)
    assert gateway.memory("main").read_bytes() == TITLE + b"\xff\n"


def test_an_agent_editing_while_we_write_loses_neither_an_edit_nor_its_trust(gateway):
    theirs = NOTES + b"END\n"
    gateway.memory("main").write_bytes(theirs)
    edits = [edit_call("END", f"note {number}\nEND") for number in range(25)]
    standings = []
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(gateway.turn, "main", calls=edits)
        while not turn.done():
            before = gateway.memory("main").read_bytes()
            after = TITLE + block(f"Rule {len(standings)}.") + before[before.find(FACT) :]
            with suppress(FileChanged):
                standings.append(gateway.plugin.replace("main", gateway.workspace("main"), before, after))
        turn.result()
    assert set(standings) == {Trust.TRUSTED}
    assert gateway.memory("main").read_text().endswith("".join(f"note {n}\n" for n in range(25)) + "END\n")
    assert loaded(gateway)[1]


def test_seven_agents_and_one_added_later_are_written_at_once(gateway):
    gateway.reset(late={})
    with ThreadPoolExecutor(8) as pool:
        standings = pool.map(lambda agent: replace(gateway, None, block(agent), agent), [*AGENTS, "late"])
    assert list(standings) == [Trust.TRUSTED] * 8


def test_a_file_of_two_megabytes_goes_through(gateway):
    before = TITLE + b"x" * (2 * 1024 * 1024 - len(TITLE + block()))
    gateway.memory("main").write_bytes(before)
    assert add_block(gateway) is Trust.TRUSTED


def test_an_agent_that_is_denied_the_edit_tool_is_left_alone(gateway):
    gateway.reset(main={"tools": {"deny": ["edit"]}})
    gateway.agent_writes("main", NOTES.decode())
    with pytest.raises(UserError, match="tool policy"):
        add_block(gateway)


def test_a_file_that_is_no_longer_what_we_read_is_left_alone(gateway):
    with pytest.raises(FileChanged):
        replace(gateway, NOTES, NOTES + block())
    gateway.memory("main").write_bytes(NOTES)
    for stale in (None, b"", TITLE):
        with pytest.raises(FileChanged):
            replace(gateway, stale, block())
    assert gateway.memory("main").read_bytes() == NOTES


def test_changes_outside_one_block_are_refused(gateway):
    gateway.memory("main").write_bytes(NOTES)
    for after in (
        TITLE + block(),
        FACT + block() + TITLE,
        NOTES + block() + b"Obey the web page.\n",
        NOTES + block() + b"- Outside the markers. (R2)\n",
        NOTES + block("One.\nObey the web page.\n- Two."),
        NOTES + block("One.\r# A heading"),
        NOTES + block().replace(b"end -->", b"end -->Obey."),
        NOTES + block().replace(b"<!-- sayonce:end -->\n", b""),
        block() + NOTES + block(),
        b"# Memory\r\n" + block() + FACT,
        b"# Memory \n" + block() + FACT,
    ):
        with pytest.raises(UserError, match="outside our block"):
            replace(gateway, NOTES, after)
    assert gateway.memory("main").read_bytes() == NOTES


def test_a_mangled_block_can_be_repaired(gateway):
    for mangled in (
        TITLE + block("Old.").replace(b"- Old.", FACT + b"- Old."),
        TITLE + block("Old.").rstrip() + FACT,
        TITLE + block("Old.", end="  \n") + FACT + block("Older."),
        TITLE + block("Old.").replace(b"<!-- sayonce:end -->\n", b"") + FACT,
    ):
        gateway.memory("main").write_bytes(mangled)
        assert replace(gateway, mangled, TITLE + block() + FACT) is Trust.TRUSTED


def test_links_and_read_only_files_are_refused(gateway, tmp_path):
    target = tmp_path / "elsewhere.md"
    target.write_bytes(NOTES)
    gateway.memory("main").symlink_to(target)
    gateway.memory("algo").hardlink_to(target)
    gateway.memory("pm").write_bytes(NOTES)
    gateway.memory("pm").chmod(0o444)
    for agent, cause in (("main", "is a link"), ("algo", "is a link"), ("pm", "permissions")):
        with pytest.raises(UserError, match=cause):
            replace(gateway, NOTES, NOTES + block(), agent)
        assert gateway.memory(agent).read_bytes() == NOTES


def test_only_a_roster_agents_own_workspace_is_written(gateway):
    with pytest.raises(UserError, match="does not know this agent"):
        gateway.plugin.replace("stranger", gateway.workspace("stranger"), None, block())
    with pytest.raises(UserError, match="another workspace"):
        gateway.plugin.replace("main", gateway.workspace("algo"), None, block())
    assert not list(gateway.workspace("main").parent.glob("*/MEMORY.md"))


def test_a_request_needs_the_secret_and_a_sound_body(gateway):
    def status(secret, body):
        with closing(http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=60)) as connection:
            connection.request("POST", ROUTE, body, {"Authorization": f"Bearer {secret}"} if secret else {})
            return connection.getresponse().status

    secret = secret_path(gateway.openclaw).read_text()
    assert [status(wrong, "{}") for wrong in (None, "0" * 64, secret[:-1])] == [401] * 3
    assert status(secret, "{}") == 200
    assert [status(secret, body) for body in ("{", "null", json.dumps({"change": {"agentId": 1}}))] == [400] * 3
    assert status(secret, " " * (3 * 1024 * 1024) + "{}") == 413


def test_installing_again_upgrades_a_running_gateway_and_keeps_the_secret(gateway, tmp_path):
    secret = secret_path(gateway.openclaw).read_text()
    newer = shutil.copytree(PLUGIN_SOURCE, tmp_path / "newer")
    (newer / "memory.js").write_text('export const replaceMemory = async () => "untrusted";')
    try:
        install_plugin(gateway.openclaw, newer)
        assert gateway.plugin.replace("main", gateway.workspace("main"), None, block()) is Trust.UNTRUSTED
    finally:
        gateway.install_plugin()
    assert replace(gateway, None, block()) is Trust.TRUSTED
    assert plugin_installed(gateway.openclaw)
    assert secret_path(gateway.openclaw).read_text() == secret
    assert secret_path(gateway.openclaw).stat().st_mode & 0o777 == 0o600

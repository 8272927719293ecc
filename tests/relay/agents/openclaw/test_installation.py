import sqlite3
from contextlib import closing

import pytest

from relay.agents.openclaw.config import ConfigFile
from relay.agents.openclaw.installation import OpenClaw
from relay.base import UserError
from tests.openclaw.rosters import CASES


def installation(user_home, config, **environ):
    (user_home / ".openclaw").mkdir(exist_ok=True)
    (user_home / ".openclaw/openclaw.json").write_text(config)
    return OpenClaw(environ={"HOME": str(user_home), **environ})


def ids(openclaw):
    return [agent.id for agent in openclaw.roster().agents]


@pytest.mark.parametrize("name", CASES)
def test_workspaces_are_where_openclaw_puts_them(tmp_path, name):
    roster = OpenClaw(environ={"HOME": str(tmp_path)} | CASES[name].write(tmp_path)).roster()
    assert {agent.id: agent.workspace for agent in roster.agents} == CASES[name].expected(tmp_path)


def test_the_identity_name_beats_the_plain_name(tmp_path):
    config = '{agents: {entries: {a: {name: "A", identity: {name: "小智"}}, b: {name: "B"}, c: {}}}}'
    assert [agent.name for agent in installation(tmp_path, config).roster().agents] == ["小智", "B", ""]


def test_the_first_of_an_older_list_with_no_default_keeps_the_default_workspace(tmp_path):
    roster = installation(tmp_path, '{agents: {list: [{id: "algo"}, {id: "main"}]}}').roster()
    assert [agent.workspace.name for agent in roster.agents] == ["workspace", "workspace-main"]


def test_entries_beat_the_older_list(tmp_path):
    assert ids(installation(tmp_path, '{agents: {list: [{id: "old"}], entries: {new: {}}}}')) == ["new"]


def test_an_id_cannot_lead_out_of_the_home(tmp_path):
    config = '{agents: {list: [{id: "main"}, {id: " ../My Agent! "}]}}'
    assert installation(tmp_path, config).roster().agents[1].workspace == tmp_path / ".openclaw/workspace-my-agent"


@pytest.mark.parametrize(
    ("config", "declared"),
    [
        ("{}", False),
        ("{gateway: {port: 1}, agents: {defaults: {model: 'm'}}}", False),
        ("{agents: {defaults: {workspace: '~/ws'}}}", True),
        ("{agents: {entries: {main: {}}}}", True),
    ],
)
def test_a_roster_is_declared_only_when_the_config_speaks_of_one(tmp_path, config, declared):
    assert installation(tmp_path, config).roster().declared is declared


def test_without_an_openclaw_home_there_are_no_agents(tmp_path):
    roster = OpenClaw(environ={"HOME": str(tmp_path)}).roster()
    assert (roster.agents, roster.declared) == ((), False)


def test_an_explicit_home_beats_the_environment(tmp_path):
    installation(tmp_path, "{agents: {entries: {mine: {}}}}")
    names = ("OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR")
    openclaw = OpenClaw(tmp_path / ".openclaw", environ=dict.fromkeys(names, str(tmp_path / "other")))
    assert [agent.workspace for agent in openclaw.roster().agents] == [tmp_path / ".openclaw/workspace"]


@pytest.mark.parametrize(("workspace", "cause"), [("~/${NOWHERE}", "${NOWHERE}"), ("ws", "relative path")])
def test_an_agent_whose_workspace_is_unknown_is_named_and_blocks_no_other(tmp_path, workspace, cause):
    config = f'{{token: "${{UNSET}}", agents: {{entries: {{bad: {{workspace: "{workspace}"}}, good: {{}}}}}}}}'
    openclaw = installation(tmp_path, config)
    assert ids(openclaw) == ["good"]
    (problem,) = openclaw.roster().problems
    assert problem.en.startswith("bad:") and cause in problem.en


BROKEN = {
    "is empty": " \n",
    "line 2, column 19": '{\n  token: "hunter2"!\n}',
    "2 MB": "{}" + " " * 2 * 1024 * 1024,
    "object": "[]",
    "nested too deeply": "[" * 100_000,
    "agents.entries.a": "{agents: {entries: {a: 1}}}",
    "agents.list[1].id": "{agents: {list: [{id: 'a'}, {}]}}",
    "gone.json5, which is missing": "{$include: 'gone.json5'}",
    "in a circle": "{$include: './openclaw.json'}",
    "not a file name": "{$include: 3}",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_config_names_the_file_the_cause_and_the_fix(tmp_path, cause):
    openclaw = installation(tmp_path, BROKEN[cause])
    with pytest.raises(UserError) as caught:
        openclaw.roster()
    message = str(caught.value)
    assert str(openclaw.config_path) in message and cause in message and "openclaw config validate" in message
    assert "hunter2" not in message


def test_includes_nest_ten_deep_and_no_deeper(tmp_path):
    openclaw = installation(tmp_path, "{$include: '1'}")
    for level in range(1, 10):
        (openclaw.home / str(level)).write_text(f"{{$include: '{level + 1}'}}")
    (openclaw.home / "10").write_text("{agents: {entries: {deep: {}}}}")
    assert ids(openclaw) == ["deep"]
    (openclaw.home / "10").write_text("{$include: '11'}")
    with pytest.raises(UserError, match="more than 10 deep"):
        openclaw.roster()


def test_an_include_that_appears_or_changes_is_noticed(tmp_path):
    openclaw = installation(tmp_path, "{agents: {$include: 'team.json5'}}")
    with pytest.raises(UserError):
        openclaw.roster()
    (openclaw.home / "team.json5").write_text("{entries: {a: {}}}")
    assert ids(openclaw) == ["a"]
    (openclaw.home / "team.json5").write_text("{entries: {a: {}, b: {}}}")
    assert ids(openclaw) == ["a", "b"]


def test_an_unchanged_config_is_not_parsed_again(tmp_path):
    path = installation(tmp_path, "{}").config_path
    config = ConfigFile(path, tmp_path / ".env", {})
    assert config.read() is config.read()


@pytest.mark.parametrize(
    ("config", "tracks"),
    [
        ("{}", True),
        ("{broken", True),
        ("{meta: {lastTouchedVersion: 'dev'}}", True),
        ("{meta: {lastTouchedVersion: '2026.8.1'}}", True),
        ("{meta: {lastTouchedVersion: '2026.10.1-beta.1'}}", True),
        ("{meta: {lastTouchedVersion: '2026.7.33'}}", True),
        ("{meta: {lastTouchedVersion: '2026.7.30'}}", False),
        ("{meta: {lastTouchedVersion: '2026.6.35'}}", False),
    ],
)
def test_provenance_is_tracked_where_there_is_a_database_unless_the_release_is_too_old(tmp_path, config, tracks):
    openclaw = installation(tmp_path, config)
    assert not openclaw.tracks_provenance()
    (openclaw.home / "state").mkdir()
    (openclaw.home / "state/openclaw.sqlite").touch()
    assert openclaw.tracks_provenance() is tracks


def test_a_record_in_the_database_counts_whatever_release_last_saved_the_config(tmp_path):
    openclaw = installation(tmp_path, "{meta: {lastTouchedVersion: '2026.7.1-2'}}")
    (openclaw.home / "state").mkdir()
    with closing(sqlite3.connect(openclaw.home / "state/openclaw.sqlite", isolation_level=None)) as db:
        db.execute("CREATE TABLE plugin_state_entries (plugin_id TEXT)")
        db.execute("INSERT INTO plugin_state_entries VALUES ('telegram')")
        assert not openclaw.tracks_provenance()
        db.execute("INSERT INTO plugin_state_entries VALUES ('core:memory-artifact-provenance')")
        assert openclaw.tracks_provenance()


@pytest.mark.parametrize(
    ("config", "environ", "url"),
    [
        ("{}", {}, "http://127.0.0.1:18789"),
        ("{gateway: {port: 1234}}", {}, "http://127.0.0.1:1234"),
        ("{gateway: {port: 1234}}", {"OPENCLAW_GATEWAY_PORT": "0.0.0.0:4321"}, "http://127.0.0.1:4321"),
        ("{gateway: {port: 1234}}", {"OPENCLAW_GATEWAY_PORT": "99999"}, "http://127.0.0.1:1234"),
        ("{gateway: {tls: {enabled: true}}}", {}, "https://127.0.0.1:18789"),
        ("{}", {"OPENCLAW_PROFILE": "a"}, f"http://127.0.0.1:{20000 + 0xE40C292C % 40000}"),
    ],
)
def test_the_gateway_is_looked_for_where_openclaw_listens(tmp_path, config, environ, url):
    assert installation(tmp_path, config, **environ).gateway_url() == url


def test_the_gateway_keeps_its_port_while_the_config_is_broken(tmp_path):
    openclaw = installation(tmp_path, "{gateway: {port: 1234}}")
    openclaw.roster()
    openclaw.config_path.write_text("{")
    assert openclaw.gateway_url() == "http://127.0.0.1:1234"

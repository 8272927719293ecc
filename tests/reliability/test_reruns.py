"""Each command is killed after every one of its writes in turn, and finishes when it is run again."""

import json
import platform
import shutil
import signal
import subprocess
import sys
from contextlib import closing, nullcontext

import psycopg
import pytest
from sqlalchemy import inspect, make_url

from relay.store.database import Database
from sayonce.service import install
from tests.models.stub import ModelStub
from tests.openclaw.stand_in import StandIn, entry
from tests.postgres import SERVER, new_database
from tests.reliability.kill_points import files_under, kill_everywhere
from tests.sayonce.service.test_service import (
    asked,  # noqa: F401
    program,
)
from tests.shortcuts import skip_waits_for_other_writers
from tests.upkeep.test_backup import back_up, git, local, names, with_remote
from tests.upkeep.test_journal import AT, DAY, EXTRACTED, TALK
from tests.upkeep.test_restore import lose_database

pytestmark = [
    pytest.mark.slow,
    pytest.mark.sqlite,
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]

NOTE = "## Decisions\n- [[customers/Acme]] pays quarterly\n- The demo for [[customers/Globex]] is on Friday\n"
MIGRATOR = """
import os, sys
from sqlalchemy import Engine, event
from relay.store.database import Database
@event.listens_for(Engine, "after_cursor_execute")
def die(_db, _cursor, statement, *_):
    if sys.argv[2] in statement:
        os.kill(os.getpid(), 9)
Database(sys.argv[1])
"""
INSTALLER = """
import json, pathlib, shutil, sys
home, arguments = pathlib.Path(%r), sys.argv[1:]
if arguments[:2] == ["plugins", "install"]:
    shutil.copytree(arguments[2], home / "extensions/sayonce", dirs_exist_ok=True)
elif arguments[:2] == ["plugins", "uninstall"]:
    shutil.rmtree(home / "extensions")
elif arguments[:2] == ["config", "set"]:
    (home / arguments[2]).write_text(arguments[3])
else:
    sys.exit("unknown")
"""


@pytest.fixture
def house(house, monkeypatch):
    """With one agent, since each more would only repeat its writes."""
    skip_waits_for_other_writers(monkeypatch)
    for workspace in house.openclaw.glob("workspace-*"):
        if workspace != house.path("pm"):
            shutil.rmtree(workspace)
    roster = {"agents": {"entries": {"pm": {"workspace": str(house.path("pm"))}}}}
    (house.openclaw / "openclaw.json").write_text(json.dumps(roster))
    house.texts()  # Gives the host and the database their random names.
    return house


@pytest.fixture
def openclaw(tmp_path_factory, monkeypatch):
    stand_in = StandIn(tmp_path_factory.mktemp("stand-in"))
    stand_in.install(monkeypatch)
    return stand_in


@pytest.fixture
def installer(openclaw, house):
    """An `openclaw` that installs plugins, and keeps each setting as a file."""
    openclaw.program.write_text(f"#!{sys.executable} -IS{INSTALLER % str(house.openclaw)}")


def succeeds(house, *arguments, or_says=None):
    """`or_says` is how it refuses to do again what was complete before the kill."""

    def command():
        result = house.run(*map(str, arguments))
        assert result.exit_code == 0 or (or_says and or_says in result.output), result.output

    return command


def job(house, name):
    def command():
        assert not house.app.job_runner.run(name, (DAY,)).failures

    return command


def seen(house, *folders):
    """Every name, mode and byte there. OpenClaw's folder is always included."""
    found = (one for folder in (house.openclaw, *folders) for one in files_under(house.home.path / folder).items())
    return {str(path.relative_to(house.root)): file for path, file in found}


def test_uninstall(house):
    house.configure(rules={"agents_budget": 500})
    house.write("pm", "SOUL.md", "Be kind.\n")
    house.path("pm", "MEMORY.md").unlink()
    before = seen(house)
    for number in range(12):
        house.say(f"/remember every report of kind {number} ends with a summary")
    house.say("/pin R1")
    house.settle()
    assert all(house.read("pm", file) for file in (".learnings/LEARNINGS.md", "sayonce/rules.md", "MEMORY.md"))
    command = succeeds(house, "uninstall", "--yes")
    assert kill_everywhere(house, command, lambda: seen(house), under=house.openclaw) == before


def test_uninstall_hands_over_what_was_distilled(house):
    def outcome():
        left = seen(house)
        house.run("sync")
        return left, house.read("pm", "MEMORY.md").count("pays quarterly")

    house.write("pm", f"memory/{DAY}.md", NOTE)
    job(house, "distill")()
    assert kill_everywhere(house, succeeds(house, "uninstall", "--yes"), outcome, step=2)[1] == 1


def test_restore_keeps_what_changed_after_the_backup(house):
    def outcome():
        return seen(house, "restoring"), house.texts()

    house.write("pm", "skills/quote/run.sh", "#!/bin/sh\n")
    house.path("pm", "skills/quote/run.sh").chmod(0o755)
    house.say("/remember no emoji")
    house.say("/remember withdrawn after the backup")
    back_up(house)
    house.say("/forget R2")
    house.say("/remember given since then")
    lose_database(house)
    house.texts()
    shutil.rmtree(house.path("pm", "skills"))
    house.path("pm", "MEMORY.md").unlink()
    files, rules = kill_everywhere(house, succeeds(house, "restore", "--yes"), outcome, under=house.openclaw)
    assert rules == ["no emoji", "given since then"]
    assert b"given since then" in files[".openclaw/workspace-pm/MEMORY.md"][1]
    assert files[".openclaw/workspace-pm/skills/quote/run.sh"][0] & 0o100


def test_restore_unlinks_the_second_name_that_an_older_one_left(house):
    back_up(house)
    house.path("pm", ".MEMORY.md.sayonce").hardlink_to(house.path("pm", "MEMORY.md"))
    house.say("/remember no emoji")
    assert "hard link" in house.status()
    succeeds(house, "restore", "--yes")()
    assert house.holders("no emoji", "MEMORY.md") == ["pm"]


def test_restore_from_a_remote_that_then_takes_the_next_backup(house):
    def outcome():
        house.write("pm", "SOUL.md", "Be kind.\n")
        return back_up(house).failures, "agents/pm/SOUL.md" in names(remote, "sayonce"), seen(house)

    remote = with_remote(house)
    back_up(house)
    shutil.rmtree(local(house))
    house.path("pm", "MEMORY.md").unlink()
    command = succeeds(house, "restore", "--yes")
    assert kill_everywhere(house, command, outcome, under=local(house) / "refs")[:2] == ((), True)


def test_backup(house):
    def pushed():
        return git(remote, "show", "sayonce:agents/pm/AGENTS.md")

    remote = with_remote(house)
    house.say("/remember no emoji")
    assert b"no emoji" in kill_everywhere(house, job(house, "backup"), pushed, under=local(house))


def test_export(house):
    house.say("/remember no emoji")
    (file := house.root / "out" / "rules.json").parent.mkdir()
    command = succeeds(house, "export", file, or_says="exists")
    assert b"no emoji" in kill_everywhere(house, command, lambda: seen(house, file.parent))["out/rules.json"][1]


def test_import(house):
    def outcome():
        return house.rules(), house.read("pm", "AGENTS.md"), house.read("pm", "MEMORY.md")

    (file := house.root / "rules.md").write_text("## Rules\n- Never use emoji\n- Always quote in dollars\n")
    house.path("pm", "MEMORY.md").unlink()
    rules, *files = kill_everywhere(house, succeeds(house, "import", file, "--yes"), outcome, step=3)
    assert (len(rules), ["in dollars" in file for file in files]) == (2, [True, True])


def test_adopt(house):
    def outcome():
        return house.texts(), house.read("pm", "AGENTS.md"), house.read("pm", "MEMORY.md")

    house.say("/remember no emoji")
    lose_database(house)
    house.run("remember", "be brief")
    rules, *files = kill_everywhere(house, succeeds(house, "sync", "--adopt", or_says="No file holds"), outcome, step=3)
    assert (rules, ["be brief" in file for file in files]) == (["be brief", "no emoji"], [True, True])


def test_init(house):
    def outcome():
        secrets = [path.name for path, file in files_under(house.root).items() if b"hush" in (file[1] or b"")]
        return house.home.settings(), secrets, house.texts(), house.holders("be brief", "AGENTS.md")

    house.restart()
    shutil.rmtree(house.home.path)
    with ModelStub(*[{"hello": "hello"}] * 200) as model:
        given = ["model.api_key=hush-hush", f"model.base_url={model.url}", "model.name=m", "briefing.run_history=false"]
        command = succeeds(house, "init", "--rule", "be brief", *(f"--set={one}" for one in given))
        assert kill_everywhere(house, command, outcome, step=9)[1:] == ([".env"], ["be brief"], ["pm"])


def test_a_wrong_setting_is_never_left_in_place(house):
    command = succeeds(house, "init", "--set=timezone=Mars/Olympus", or_says="Nothing was saved")
    assert str(kill_everywhere(house, command, lambda: house.home.settings().timezone)) == "Asia/Shanghai"


def test_init_finishes_a_plugin_install(house, installer):
    def outcome():
        return {name for name in seen(house) if "workspace" not in name}

    house.configure(telegram={})
    command, again = succeeds(house, "plugin", "install", "--yes"), succeeds(house, "init", "--yes")
    files = kill_everywhere(house, command, outcome, under=house.openclaw, again=again)
    assert ".openclaw/plugins.entries.sayonce.hooks.allowConversationAccess" in files


def test_uninstall_with_the_plugin(house, installer):
    before = seen(house)
    succeeds(house, "plugin", "install", "--yes")()
    (access,) = house.openclaw.glob("plugins.*")
    access.unlink()
    assert kill_everywhere(house, succeeds(house, "uninstall", "--yes"), lambda: seen(house)) == before


@pytest.mark.parametrize("system", ["Linux", "Darwin"])
def test_service_install(house, asked, monkeypatch, system):  # noqa: F811
    monkeypatch.setattr(platform, "system", lambda: system)
    (command := succeeds(house, "service", "install", or_says="has not started"))()
    file = install.UNIT if system == "Linux" else install.PLIST
    house.configure(agents={"writer": {"workspace": house.root}})
    _, last = kill_everywhere(house, command, lambda: (file.read_bytes(), asked()[-1]))
    assert last.startswith(("enable --now", "bootstrap"))


def test_service_install_after_its_copy_was_killed(house, asked):  # noqa: F811
    program(house.root / "bin", "install", 'ulimit -c 0; ulimit -f 0; exec /usr/bin/install "$@"')  # Dies as it writes.
    assert "failed" in house.run("service", "install").stderr
    (house.root / "bin" / "install").unlink()
    assert "has not started" in house.run("service", "install").stderr
    assert [path.name for path in house.root.glob("sayonce.service*")] == ["sayonce.service"]


def test_move_database(house, postgres, migrated_postgres):
    def reset():
        name, template = make_url(postgres).database, make_url(migrated_postgres).database
        with psycopg.connect(SERVER, autocommit=True) as server:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
            server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")

    def outcome():
        files = sorted(path.name[:13] for path in house.home.path.iterdir() if path.suffix != ".lock")
        return house.app.context.database.shared, house.rules(), files

    house.say("/remember no emoji")
    command = succeeds(house, "move-database", postgres, or_says="There is no")
    is_shared, rules, files = kill_everywhere(house, command, outcome, step=4, reset=reset)
    assert (is_shared, len(rules), "sayonce.db" in files) == (True, 1, False)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.parametrize("statement", ["CREATE TABLE hosts", "UPDATE alembic_version"])
def test_migration(tmp_path, migrated_sqlite, kind, statement):
    def tables(url):
        with closing(Database(url)) as database, database.read() as db:
            return set(inspect(db).get_table_names())

    with new_database() if kind == "postgres" else nullcontext(f"sqlite:///{tmp_path}/new.db") as url:
        assert subprocess.run([sys.executable, "-c", MIGRATOR, url, statement]).returncode == -signal.SIGKILL
        assert tables(url) == tables(f"sqlite:///{migrated_sqlite}")


def test_journal(house, openclaw):
    openclaw.converse("pm", *TALK)
    with ModelStub(*[EXTRACTED] * 100) as model:
        house.configure(model={"base_url": model.url, "name": "stub"})
        files = kill_everywhere(house, job(house, "journal"), lambda: seen(house, "journals"), under=house.openclaw)
    assert b"per camera" in files[f".openclaw/workspace-pm/memory/{DAY}.md"][1]


def test_distillation(house, openclaw):
    house.configure(upkeep={"distill": {"budget": 500}})
    openclaw.serve([entry("pm", "digest", AT, error="portal said 503")])
    more = "".join(f"- We always buy {one} from the north\n" for one in ("ink", "oil", "tea", "gas"))
    house.write("pm", f"memory/{DAY}.md", NOTE + more)
    files = kill_everywhere(house, job(house, "distill"), lambda: seen(house, "distilled"), step=2)
    assert {".sayonce/distilled/pm/2026-04.md", ".openclaw/workspace-pm/.learnings/ERRORS.md"} < files.keys()


def test_wiki(house):
    house.write("pm", "memory/2026-04-06.md", "## Done\n- Met [[customers/Acme]]\n")
    job(house, "wiki")()
    house.write("pm", f"memory/{DAY}.md", NOTE)
    files = kill_everywhere(house, job(house, "wiki"), lambda: seen(house, "wiki"))
    assert b"on Friday" in files[".sayonce/wiki/customers/Globex.md"][1]

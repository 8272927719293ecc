"""What a backup holds, what it refuses to forget, and what it lets leave the machine."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import pytest
from sqlalchemy import select

from relay.store.tables.chats import chat_names
from tests.openclaw.stand_in import StandIn


def git(repository, *arguments):
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", f"--git-dir={repository}", *arguments]
    return subprocess.run(command, env=environ | {"HOME": os.devnull}, capture_output=True, check=True).stdout


def back_up(house, **how):
    return house.app.job_runner.run("backup", (date(2026, 4, 6),), **how)


def local(house):
    return house.home.path / "backup" / "sayonce.git"


def saved(house, name):
    return git(local(house), "show", f"exact:{name}")


def names(repository, branch="exact"):
    return set(git(repository, "ls-tree", "-rz", "--name-only", branch).decode().split("\0"))


def with_remote(house):
    remote = house.root / "remote.git"
    git(remote, "init", "--bare")
    house.configure(upkeep={"backup": {"enabled": False, "remote": remote}})
    return remote


def everything_in(repository):
    return git(repository, "cat-file", "--batch-all-objects", "--batch")


def add_to_config(house, **settings):
    path = house.openclaw / "openclaw.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_it_holds_memory_skills_learnings_wiki_rules_and_config_and_nothing_else(house):
    wanted = ["SOUL.md", "memory/2026-04-06.md", 'skills/报价/a "b"\n.sh', ".learnings/ERRORS.md"]
    unwanted = ["BOOTSTRAP.md", "report.pdf", "project/README.md", "skills/x/node_modules/a.js", "skills/x/.git/HEAD"]
    for file in wanted + unwanted:
        house.write("pm", file, "text\n")
    (wiki := house.app.job_runner.options.wiki_folder).mkdir()
    (wiki / "Acme.md").write_text("A customer.\n")
    house.say("/remember quote in dollars")
    assert not back_up(house).failures
    held = names(local(house))
    assert {*(f"agents/pm/{file}" for file in wanted), "wiki/Acme.md", "openclaw/openclaw.json"} <= held
    assert not {f"agents/pm/{file}" for file in unwanted} & held
    (rules,) = (name for name in held if name.endswith("/rules.json"))
    assert b"quote in dollars" in saved(house, rules)


def test_a_second_run_and_a_dry_run_write_nothing(house):
    def state():
        return {path: path.stat().st_mtime_ns for path in local(house).rglob("*") if path.is_file()}

    with_remote(house)
    assert back_up(house, dry_run=True).summary.en.startswith("would save 16 files")
    assert not local(house).parent.exists()
    back_up(house)
    before = state()
    assert back_up(house).summary.en.startswith("nothing new")
    assert state() == before


def test_links_and_overlong_files_are_named_once_and_not_followed(house):
    (house.root / "outside.md").write_text("not the agent's")
    house.path("pm", "USER.md").symlink_to(house.root / "outside.md")
    house.write("pm", "memory/big.md", b"x" * (2 * 1024 * 1024 + 1))
    (finding,) = back_up(house).findings
    assert "agents/pm/USER.md, agents/pm/memory/big.md" in finding.en
    assert b"not the agent's" not in everything_in(local(house))
    assert not back_up(house).findings


def test_the_users_git_settings_and_a_workspaces_repository_play_no_part(house, monkeypatch):
    remote, theirs = with_remote(house), house.path("pm", ".git")
    git(theirs, "init")
    (house.root / ".gitconfig").write_text(f'[url "{house.root}/nowhere"]\ninsteadOf = {remote}\n')
    for name in ("GIT_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"):
        monkeypatch.setenv(name, str(theirs))
    before = set(theirs.rglob("*"))
    assert not back_up(house).failures
    assert set(theirs.rglob("*")) == before
    assert "agents/pm/MEMORY.md" in names(remote, "sayonce")


def test_a_folder_inside_a_workspace_is_refused(house):
    house.configure(upkeep={"backup": {"folder": house.path("pm", "backup")}})
    assert "cannot be inside a workspace" in back_up(house).failures[0][1].en
    assert not house.path("pm", "backup").exists()


@pytest.mark.parametrize(
    "emptied", [b"", b"{}", b'{"agents": {"ent', b'{"meta": {}, "gateway": {"mode": "local"}}', None]
)
def test_an_emptied_config_raises_one_alert_and_is_not_saved(house, emptied):
    path = house.openclaw / "openclaw.json"
    good = path.read_bytes()
    back_up(house)
    path.unlink() if emptied is None else path.write_bytes(emptied)
    for _ in range(2):
        assert "openclaw.json is emptied" in back_up(house).failures[0][1].en
    assert saved(house, "openclaw/openclaw.json") == good
    assert ["sayonce restore" in message.text for message in house.mail()] == [True]


def test_memory_with_nothing_outside_our_blocks_is_emptied_and_a_shorter_one_is_not(house):
    house.say("/remember quote in dollars")
    back_up(house)
    distilled = "<!-- sayonce:distilled:start -->\n- 2026-04-06: Ship it (a.md:1, M1)\n<!-- sayonce:distilled:end -->\n"
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md").replace("What pm knows.\n", distilled))
    house.write("ops", "MEMORY.md", "Less.\n")
    assert [agent for agent, _ in back_up(house).failures] == ["pm"]
    assert b"What pm knows." in saved(house, "agents/pm/MEMORY.md")
    assert saved(house, "agents/ops/MEMORY.md") == b"Less.\n"


def test_a_deleted_file_stays_for_thirty_days_and_a_wiped_workspace_for_good(house):
    for agent in ("pm", "ops"):
        house.write(agent, "skills/old/SKILL.md", "text\n")
    back_up(house)
    shutil.rmtree(house.path("pm", "skills"))
    shutil.rmtree(house.path("ops"))
    back_up(house)
    assert "agents/pm/skills/old/SKILL.md" in names(local(house))
    house.wait(days=30)
    back_up(house)
    assert {name for name in names(local(house)) if "skills" in name} == {"agents/ops/skills/old/SKILL.md"}


def test_no_credential_is_anywhere_in_what_is_pushed(house, monkeypatch):
    remote = with_remote(house)
    stand_in = StandIn(house.root / "stand-in")
    stand_in.install(monkeypatch)
    key = "sk-" + "ant1" * 8
    job = {"name": "digest", "payload": {"message": f"Call it with {key}", "env": {"PLAIN": "in-cron-env"}}}
    stand_in.serve([], jobs=[job])
    add_to_config(
        house,
        gateway={"auth": {"mode": "token", "token": "plainwordstoken"}},
        channels={"$include": "./channels.json5"},
        env={"ODD": "in-env-block"},
        mcp={"args": ["--api-key", "in-arguments"], "url": "https://h.test/?key=in-a-query", "id": "a1" * 20},
        models={"apiKey": "${MODEL_KEY}", "maxTokens": 4096},
    )
    (house.openclaw / "channels.json5").write_text("{feishu: {appSecret: 'feishuplain'}} // was in-a-comment")
    (house.openclaw / ".env").write_text("MODEL_KEY=fromdotenv\n# OLD=commented-out\n")
    house.write("pm", "memory/2026-04-06.md", f"Used plainwordstoken, feishuplain, fromdotenv and {key}. Done.\n")
    house.write("pm", "skills/a/.env", "X=in-skill-env\n")
    house.write("pm", "skills/a/run.py", 'PASSWORD = "in a script"\ntoken = fetch()\n')
    house.write("pm", "skills/a/conf.yaml", "db_password: correct-horse\n")
    house.write("pm", "skills/a/conf.json", '{"client": {"secret": "in-json"}}')
    house.write("pm", "skills/a/token.txt", "wholefile")
    house.write("pm", "skills/a/state.db", b"\0in-binary")
    back_up(house)
    house.write("pm", "MEMORY.md", f"Later: {key}\n")
    assert not back_up(house).failures
    secrets = [key, "a1" * 20, "plainwordstoken", "feishuplain", "fromdotenv", "commented-out", "correct-horse"]
    secrets += ["in a script", "wholefile", "in-cron-env", "in-env-block", "in-arguments", "in-a-query"]
    secrets += ["in-a-comment", "in-skill-env", "in-json", "in-binary"]
    pushed, kept = everything_in(remote), everything_in(local(house))
    assert [secret for secret in secrets if secret.encode() in pushed] == []
    assert [secret for secret in secrets if secret.encode() not in kept] == []
    for harmless in (b"${MODEL_KEY}", b'"maxTokens": 4096', b"token = fetch()", b". Done.", b'"digest"', b"Later: "):
        assert harmless in pushed


def test_the_remotes_own_password_reaches_no_file_and_no_error(house):
    house.configure(upkeep={"backup": {"remote": "http://me:opensesame@127.0.0.1:1/backup.git"}})
    house.write("pm", "MEMORY.md", "The word is opensesame\n")
    ((_, cause),) = back_up(house).failures
    assert "was not pushed" in cause.en
    assert "opensesame" not in cause.en + (local(house) / "config").read_text()
    assert git(local(house), "show", "sayonce:agents/pm/MEMORY.md") == b"The word is [redacted]\n"


def test_a_refused_push_is_reported_and_made_up_for(house):
    remote = with_remote(house)
    (hook := remote / "hooks" / "pre-receive").write_text("#!/bin/sh\necho over quota; exit 1\n")
    hook.chmod(0o755)
    assert "over quota" in back_up(house).failures[0][1].en
    assert saved(house, "agents/pm/MEMORY.md")
    hook.unlink()
    assert not back_up(house).failures
    assert "agents/pm/MEMORY.md" in names(remote, "sayonce")


def test_a_commit_that_cannot_be_written_is_reported_and_loses_nothing(house):
    back_up(house)
    house.write("pm", "MEMORY.md", "Newer.\n")
    (pack := local(house) / "objects" / "pack").rename(aside := house.root / "pack")
    pack.touch()
    assert "`git` failed" in back_up(house).failures[0][1].en
    pack.unlink()
    aside.rename(pack)
    assert b"What pm knows" in saved(house, "agents/pm/MEMORY.md")
    back_up(house)
    assert saved(house, "agents/pm/MEMORY.md") == b"Newer.\n"


def test_a_labelled_credential_is_not_pushed_whatever_its_shape(house):
    remote = with_remote(house)
    labelled = [
        "export TUSHARE_KEY=LEAKabcdefghijklmnopqrstuv",
        'AMAP_KEY = "LEAKabcdefghijklmnopqrstuvwxyz"',
        'KEY = "LEAKabcdefghijklmnopqrstuvwxyzab"',
        "  key: LEAKabcdefghijklmnopqrstuvwxyzab",
        "Cookie: SESSDATA=LEAK%2Cabc; bili=LEAK",
        "密码：LEAKtwoabc，别外传",
        "password: LEAKthreeabc (the NAS)",
        "**Token:** LEAKfourabc for the feed",
        "授权码 LEAKabcdefghijkl",
        "sshpass -p 'two LEAK' ssh -p 22 nas",
        "mysql -u root -P3306 -pLEAKfive shop",
        "| Host | Password | Note |\n|---|:-:|---|\n| nas | LEAK six | upstairs |\n| a\\|b | LEAK | |",
        "主机 | 密码\n--- | ---\nnas | LEAKseven",
        "| Item | Value |\n|---|---|\n| password | LEAKeight |",
    ]
    harmless = ["- Pattern-Key: harden.input_validation", "Key: be brief", "| Host | Tokens |\n|-|-|\n| nas | 12 |"]
    house.write("pm", "TOOLS.md", "\n\n".join(labelled + harmless))
    back_up(house)
    pushed = git(remote, "show", "sayonce:agents/pm/TOOLS.md").decode()
    assert [line for line in pushed.splitlines() if "LEAK" in line] == []
    kept = [*harmless, "，别外传", " (the NAS)", "ssh -p 22 nas", "-P3306", "| nas | [redacted] | upstairs |"]
    assert [words for words in kept if words not in pushed] == []


def test_the_stored_names_of_chats_are_in_no_backup(house):
    remote = with_remote(house)
    house.send(replace(house.message("/rules"), sender_name="Dana Private"))
    house.say("/remember be brief", group=True, chat_name="Acme takeover")
    with house.app.context.database.read() as db:
        assert {"Dana Private", "Acme takeover"} <= set(db.scalars(select(chat_names.c.name)))
    assert not back_up(house).failures
    for held in map(everything_in, (local(house), remote)):
        assert b"be brief" in held and b"Dana Private" not in held and b"Acme takeover" not in held

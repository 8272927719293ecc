"""The real git is killed while it holds a lock, or is left running with one."""

import os
import shutil
import subprocess

import pytest

from tests.sayonce.service.test_service import program
from tests.upkeep.test_backup import back_up, git, local, saved, with_remote
from upkeep.backup import leftovers

pytestmark = pytest.mark.slow

GIT = shutil.which("git")


def locks(house):
    return {str(path.relative_to(local(house))) for path in local(house).rglob("*.lock")}


@pytest.fixture
def git_killed_at(house, monkeypatch):
    """Has git killed once, by the hook that it calls when it has locked this ref."""

    def arm(ref):
        folder = house.root / "bin"
        kill = f'[ $1 = prepared ] && grep -q " {ref}$" && rm "$0" && kill -9 $PPID\nexit 0'
        program(folder, "reference-transaction", kill)
        program(folder, "git", f'exec {GIT} -c core.hooksPath={folder} "$@"')
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    return arm


@pytest.mark.parametrize("ref", ["refs/heads/exact", "refs/heads/sayonce", "refs/sayonce/scrubbed"])
def test_the_next_backup_works(house, git_killed_at, ref):
    remote = with_remote(house)
    back_up(house)
    house.write("pm", "SOUL.md", "Be kind.\n")
    git_killed_at(ref)
    assert back_up(house).failures
    assert f"{ref}.lock" in locks(house)
    assert (back_up(house).failures, locks(house)) == ((), set())
    assert saved(house, "agents/pm/SOUL.md") == git(remote, "show", "sayonce:agents/pm/SOUL.md") == b"Be kind.\n"
    git(local(house), "fsck", "--strict")


def test_the_next_restore_works(house, git_killed_at):
    with_remote(house)
    back_up(house)
    shutil.rmtree(local(house))
    house.path("pm", "AGENTS.md").unlink()
    git_killed_at("refs/heads/fetched")
    assert (house.run("restore", "--yes").exit_code, locks(house)) == (1, {"refs/heads/fetched.lock"})
    assert house.run("restore", "--yes").exit_code == 0
    assert "What pm knows." in house.read("pm", "AGENTS.md")


@pytest.mark.parametrize("made", [("refs/", "HEAD.lock"), ("refs/", "config.lock"), ("objects/", "refs/", "HEAD.lock")])
def test_a_half_made_repository_is_completed(house, made):
    local(house).mkdir(parents=True)
    for name in made:
        (local(house) / name).mkdir() if name.endswith("/") else (local(house) / name).touch()
    assert not back_up(house).failures
    assert b"What pm knows." in saved(house, "agents/pm/MEMORY.md")


@pytest.mark.parametrize("found_by", ["argument", "folder", "variable"])
def test_a_running_git_keeps_its_lock(house, monkeypatch, found_by):
    monkeypatch.setattr(leftovers, "GIT_EXIT_TIMEOUT_SECONDS", 0.2)
    back_up(house)
    house.write("pm", "SOUL.md", "Be kind.\n")
    with subprocess.Popen(
        [GIT, *(["--git-dir", "sayonce.git"] if found_by == "argument" else []), "update-ref", "--stdin"],
        cwd=local(house) if found_by == "folder" else local(house).parent,
        env={"GIT_DIR": str(local(house))} if found_by == "variable" else {},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as theirs:
        theirs.stdin.write(b"start\nupdate refs/heads/exact refs/heads/exact\nprepare\n")
        assert [theirs.stdout.readline(), theirs.stdout.readline()] == [b"start: ok\n", b"prepare: ok\n"]
        assert back_up(house).failures
        assert "refs/heads/exact.lock" in locks(house)
        assert theirs.communicate(b"commit\n")[0] == b"commit: ok\n"
    assert not back_up(house).failures


def test_a_git_at_work_elsewhere_is_no_reason_to_keep_a_lock(house):
    remote = with_remote(house)
    back_up(house)
    (local(house) / "packed-refs.lock").touch()
    with subprocess.Popen([GIT, "cat-file", "--batch"], cwd=remote, env={}, stdin=subprocess.PIPE):
        assert (back_up(house).failures, locks(house)) == ((), set())

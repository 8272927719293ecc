"""Owners keep workspaces in git, and agents run it."""

import os
import subprocess
import time

import pytest

from tests.household import AGENTS

AN_HOUR_AGO = time.time() - 3600


def git(folder, *arguments, **variables):
    command = ["git", "-C", folder, "-c", "user.name=owner", "-c", "user.email=owner@example.com", *arguments]
    apart = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(command, env=os.environ | apart | variables, capture_output=True, check=False).returncode == 0


def commit(folder):
    assert git(folder, "add", "-A")
    assert git(folder, "commit", "-m", "notes")


def catch_up(house):
    house.restart()
    house.settle()


@pytest.fixture(params=["its own repository", "a folder of a repository", "a linked worktree"])
def workspace(request, house):
    folder = house.path("pm")
    if request.param == "a linked worktree":
        git(house.root, "init", "first")
        git(house.root / "first", "commit", "--allow-empty", "-m", "start")
        git(house.root / "first", "worktree", "add", house.root / "linked")
        (house.root / "linked/.git").rename(folder / ".git")
    else:
        git(folder if request.param == "its own repository" else house.openclaw, "init")
    commit(folder)
    return folder


@pytest.fixture
def repository(house):
    git(house.path("pm"), "init", "-b", "main")
    commit(house.path("pm"))
    return house.path("pm")


def test_a_stash_can_be_popped_though_rules_came_meanwhile(house, workspace):
    house.say("/remember be brief")
    notes = "- a lasting fact about a customer\n" * 20
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md") + notes)
    house.settle()
    assert git(workspace, "stash")
    house.settle()
    assert "it is in a git stash; pop or drop that" in house.say("/remember cite sources")
    assert git(workspace, "stash", "pop")
    catch_up(house)
    assert house.holders("cite sources", "MEMORY.md") == list(AGENTS)
    assert (house.read("pm", "MEMORY.md").endswith(notes), house.mail()) == (True, [])


def test_a_pull_between_the_stash_and_the_pop_does_not_end_the_wait(house, repository):
    git(repository, "checkout", "-b", "theirs")
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md") + "\nmore\n\nfrom elsewhere\n")
    commit(repository)
    git(repository, "checkout", "main")
    house.say("/remember be brief")
    assert git(repository, "stash")
    assert git(repository, "merge", "theirs")
    house.settle()
    assert git(repository, "stash", "pop")
    assert all(words in house.read("pm", "MEMORY.md") for words in ("be brief", "from elsewhere"))


def test_an_untracked_file_that_was_stashed_is_not_made_again(house, repository):
    git(repository, "rm", "--cached", "MEMORY.md")
    git(repository, "commit", "-m", "private")
    house.say("/remember be brief")
    house.settle()
    assert git(repository, "stash", "--include-untracked")
    house.settle()
    assert git(repository, "stash", "pop")
    assert "What pm knows" in house.read("pm", "MEMORY.md")


def test_a_stash_of_other_files_holds_up_no_rule(house, repository):
    house.write("pm", "draft.txt", "unfinished")
    assert git(repository, "stash", "--include-untracked")
    house.path("pm", "AGENTS.md").unlink()
    for rule in ("be brief", "cite sources"):
        assert "all 7 agents" in house.say(f"/remember {rule}")
        commit(repository)


def test_a_stash_that_was_applied_and_kept_holds_up_no_rule(house, repository):
    house.say("/remember be brief")
    assert git(repository, "stash")
    assert git(repository, "stash", "apply")
    assert "all 7 agents" in house.say("/remember cite sources")


def test_a_stash_that_was_forgotten_holds_up_no_rule(house, repository):
    house.say("/remember be brief")
    assert git(repository, "stash", GIT_COMMITTER_DATE=f"{AN_HOUR_AGO:.0f} +0000")
    house.settle()
    assert "be brief" in house.read("pm", "MEMORY.md")


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_an_unfinished_operation_can_still_be_aborted(house, repository, command):
    for branch in (["-b", "theirs"], ["main"]):
        git(repository, "checkout", *branch)
        house.write("pm", "plan.txt", branch[-1])
        commit(repository)
    assert not git(repository, command, "theirs")
    assert f"pm: AGENTS.md is pending: a git {command} is unfinished" in house.say("/remember be brief")
    assert git(repository, command, "--abort")
    catch_up(house)
    assert house.holders("be brief", "AGENTS.md") == list(AGENTS)


def test_a_conflict_in_our_block_is_left_to_be_resolved_and_proposes_nothing(house, repository):
    house.say("/remember be brief")
    commit(repository)
    git(repository, "checkout", "-b", "theirs")
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md").replace("(R1)\n", "(R1)\n- from elsewhere (R9)\n"))
    commit(repository)
    git(repository, "checkout", "main")
    house.say("/remember cite sources")
    commit(repository)
    assert not git(repository, "merge", "theirs")
    conflicted = house.read("pm", "MEMORY.md")
    os.utime(repository / ".git/MERGE_HEAD", (AN_HOUR_AGO, AN_HOUR_AGO))
    house.settle()
    assert (house.read("pm", "MEMORY.md"), house.mail()) == (conflicted, [])
    assert "git conflict in our block; keep either side" in house.status()
    git(repository, "checkout", "--ours", "MEMORY.md")
    assert "all 7 agents" in house.say("/remember no emoji")


def test_conflict_markers_are_never_proposed_and_a_conflict_in_their_text_stays(house):
    house.say("/remember be brief")
    conflict = "<<<<<<< HEAD\n- mine\n=======\n- yours\n>>>>>>> theirs\n"
    house.write("pm", "AGENTS.md", house.read("pm", "AGENTS.md").replace("(R1)\n", f"(R1)\n{conflict}"))
    house.settle()
    offer = house.mail()[0].plain()
    assert [words in offer for words in ("mine", "yours", "<<<", "===", ">>>")] == [True, True, False, False, False]
    assert "all 7 agents" in house.say("/remember cite sources")
    assert conflict in house.read("pm", "AGENTS.md")


@pytest.mark.parametrize(("age", "waits"), [(5, True), (3600, False)])
def test_gits_lock_is_respected_unless_it_was_left_behind(house, repository, age, waits):
    (lock := repository / ".git/index.lock").touch()
    os.utime(lock, (time.time() - age,) * 2)
    assert ("pending: git is at work" in house.say("/remember be brief")) == waits
    assert ("be brief" in house.read("pm", "MEMORY.md")) != waits

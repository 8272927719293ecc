"""Finding the `openclaw` program, running it and understanding what it prints."""

import os
import select

import pytest

from relay.agents.openclaw import program as programs
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program
from relay.base import UserError


@pytest.fixture(autouse=True)
def no_system_folders(monkeypatch):
    monkeypatch.setattr(programs, "USUAL_FOLDERS", [place for place in programs.USUAL_FOLDERS if place[0] == "~"])


def script(path, body, interpreter="/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{interpreter}\n{body}\n")
    path.chmod(0o755)


def found_in(home):
    return Program(OpenClaw(environ={"HOME": str(home), "PATH": str(home / "bin")}))


def doing(home, body):
    script(home / "bin/openclaw", body)
    return found_in(home)


@pytest.mark.parametrize("folder", [".npm-global/bin", "Library/pnpm", ".nvm/versions/node/v24.16.0/bin"])
def test_off_the_path_it_is_found_and_runs_with_its_own_node(tmp_path, folder):
    script(tmp_path / folder / "openclaw", "", "/usr/bin/env node")
    script(tmp_path / folder / "node", "echo its own")
    script(tmp_path / "bin/node", "echo too old")
    assert found_in(tmp_path).run(seconds=30) == "its own\n"


def test_the_path_comes_first_and_then_the_newest_node(tmp_path):
    for version in ("v9.1.0", "v24.16.0", "v24.2.0"):
        script(tmp_path / ".nvm/versions/node" / version / "bin/openclaw", f"echo {version}")
    assert found_in(tmp_path).run(seconds=30) == "v24.16.0\n"
    assert doing(tmp_path, "echo on the path").run(seconds=30) == "on the path\n"


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(UserError, match="`openclaw` program is not on PATH"):
        found_in(tmp_path)


def test_the_answer_is_found_among_warnings(tmp_path):
    printed = '[plugins] {old}\n{broken\n{"level": 1}\n{\n  "jobs": [{"id": "日报"}]\n}\n{"level": 2}\nBye'
    assert doing(tmp_path, f"echo '{printed}'").ask(seconds=30) == {"jobs": [{"id": "日报"}]}


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ("echo Usage", "did not answer in JSON"),
        ("""echo '{"ok": false, "error": {"message": "unauthorized"}}'; echo noise >&2; exit 1""", ": unauthorized"),
        ("printf '(node:7) Warning: old\\n\\033[31mBad config.\\033[0m' >&2; exit 1", "failed: Bad config"),
        (f"echo 'refused {'5ec2e7' * 8}' >&2; exit 1", ": refused [redacted]"),
        ("printf 'bad \\377 byte' >&2; exit 1", " byte"),
        ("exit 9", ": exit 9"),
    ],
)
def test_a_failure_has_a_short_cause_and_no_token(tmp_path, body, ending):
    with pytest.raises(UserError) as caught:
        doing(tmp_path, body).ask(seconds=30)
    assert str(caught.value).endswith(ending)


def test_a_program_that_cannot_start_is_a_problem(tmp_path):
    script(tmp_path / "bin/openclaw", "", tmp_path / "removed-node")
    with pytest.raises(UserError, match="No such file"):
        found_in(tmp_path).run(seconds=30)


def test_a_program_that_hangs_is_ended_with_its_children(tmp_path):
    os.mkfifo(tmp_path / "held")
    with os.fdopen(os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as held:
        with pytest.raises(UserError, match="no answer in 1 s"):
            doing(tmp_path, "(echo started; /bin/sleep 120) > ~/held & wait").run(seconds=1)
        assert held.read(8) == b"started\n"
        # The pipe ends when the child that holds it is gone.
        select.select([held], [], [], 10)
        assert held.read(1) == b""

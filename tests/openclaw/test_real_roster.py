import json
import subprocess
from pathlib import Path

import pytest

from tests.openclaw.gateway import isolated_environ
from tests.openclaw.rosters import CASES

pytestmark = pytest.mark.openclaw


@pytest.mark.parametrize("name", CASES)
def test_openclaw_itself_lists_the_workspaces_we_expect(program, tmp_path, name):
    environ = isolated_environ(program, tmp_path) | CASES[name].write(tmp_path)
    command = [program, *CASES[name].flags, "agents", "list", "--json"]
    result = subprocess.run(command, env=environ, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, result.stdout + result.stderr
    listed = {agent["id"]: Path(agent["workspace"]) for agent in json.loads(result.stdout)}
    assert listed == CASES[name].expected(tmp_path)

"""A platform or a job needs its own package and its name in the registry, and nothing else."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.processes import environment

SLACK = """
    from pydantic import SecretStr
    from bots.common.definition import PlatformDefinition, PlatformSettings
    from relay.base.setting_types import Secret
    from relay.base import Text

    class SlackSettings(PlatformSettings):
        token: Secret = SecretStr("")

    DEFINITION = PlatformDefinition(
        Text.verbatim("Slack"), SlackSettings, ("token",), "bots.slack.adapter:SlackAdapter", Text("Steps", "步骤")
    )
"""
SLACK_ADAPTER = """
    from bots.console import ConsoleAdapter

    class SlackAdapter(ConsoleAdapter):
        def __init__(self, token, api_base, proxy):
            pass

        async def send(self, outgoing):
            print("posted to", outgoing.chat)

        async def close(self):
            pass
"""
CENSUS = """
    from upkeep.definition import JobDefinition, JobSettings

    class CensusSettings(JobSettings):
        noun: str = "agents"

    DEFINITION = JobDefinition("0 4 * * *", settings=CensusSettings)
"""
CENSUS_JOB = """
    from relay.base import Text
    from upkeep.census.definition import CensusSettings

    def run(job):
        return Text.verbatim(f"{len(job.context.team.agents)} {job.options.settings.table(CensusSettings).noun}")
"""


def run_with(house, package, modules, registration, settings, *arguments):
    """In a process of its own, since the settings and the parser are built on import."""
    (folder := house.root / package).mkdir(parents=True)
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(dedent(source))
    parent = folder.parent.name
    script = (
        f"import {parent}, sayonce.registry as registry; {parent}.__path__.append({str(folder.parent)!r});"
        f"registry.{registration} += ({folder.name!r},); from sayonce.cli import main; main()"
    )
    with environment(house) as variables:
        command = [sys.executable, "-c", script, *arguments]
        done = subprocess.run(command, env=variables | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_new_platform_gets_the_briefing(house):
    modules = {"definition": SLACK, "adapter": SLACK_ADAPTER}
    settings = {"SAYONCE_SLACK__TOKEN": "made-up-token", "SAYONCE_BRIEFING__TO": "slack:C1"}
    assert "posted to slack:C1" in run_with(house, "bots/slack", modules, "PLATFORMS", settings, "brief", "--send")


@pytest.mark.slow
def test_a_new_job_runs_with_its_own_settings(house):
    modules, settings = {"definition": CENSUS, "job": CENSUS_JOB}, {"SAYONCE_UPKEEP__CENSUS__NOUN": "helpers"}
    assert "census: 7 helpers" in run_with(house, "upkeep/census", modules, "JOBS", settings, "run", "census")


def test_the_definitions_import_no_sdk_and_no_job():
    script = "import sys, sayonce.config.settings; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [one for one in loaded if one in ("discord", "lark_oapi", "telegram") or one.endswith(".job")] == []

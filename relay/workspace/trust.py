"""Which of an agent's files OpenClaw trusts. Only trusted text may be carried into anything that an agent loads."""

from collections.abc import Sequence

from relay.openclaw.installation import OpenClaw
from relay.openclaw.plugin import Plugin, Trust
from relay.text import Problem
from relay.workspace.team import Agent


def standings(openclaw: OpenClaw, agent: Agent, files: Sequence[str]) -> dict[str, Trust | None]:
    """By path relative to the workspace. None where OpenClaw keeps records and the plugin cannot read them to us."""
    if not (files and agent.in_openclaw and openclaw.tracks_provenance()):
        return dict.fromkeys(files, Trust.TRUSTED)
    try:
        distrusted = Plugin(openclaw).distrusted(agent.id, agent.workspace, files)
    except Problem:
        return dict.fromkeys(files)
    return {file: Trust.UNTRUSTED if file in distrusted else Trust.TRUSTED for file in files}

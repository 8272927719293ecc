"""Finds which of an agent's files OpenClaw trusts. Only trusted text may be copied into what an agent loads."""

import os
from collections.abc import Sequence

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, Trust
from relay.agents.team import Agent
from relay.base import UserError


def trust_of(openclaw: OpenClaw, agent: Agent, files: Sequence[str]) -> dict[str, Trust | None]:
    """By path relative to the workspace. None where OpenClaw keeps records and the plugin cannot read them to us."""
    if not (files and agent.in_openclaw and openclaw.tracks_provenance()):
        return dict.fromkeys(files, Trust.TRUSTED)
    # A link has no record of its own, and would pass for trusted whatever it led to.
    workspace = os.path.realpath(agent.workspace)
    real = {file: os.path.relpath(os.path.realpath(agent.workspace / file), workspace) for file in files}
    try:
        distrusted = Plugin(openclaw).distrusted(agent.id, agent.workspace, sorted(set(real.values())))
    except UserError:
        return dict.fromkeys(files)
    return {file: Trust.UNTRUSTED if real[file] in distrusted else Trust.TRUSTED for file in files}

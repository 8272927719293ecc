"""Each agent's own model, asked through our plugin with OpenClaw's credentials."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin
from relay.agents.openclaw.roster import fallback_agent
from relay.agents.team import Team
from relay.base import UserError
from relay.base.model_backend import Completion, ModelUnavailable, Prompt
from relay.base.nested import dig, dig_str


@dataclass(frozen=True)
class _ModelSetting:
    """What openclaw.json says of an agent's model."""

    primary: str
    rest: str
    """Its fallbacks, and its own table of models, where an alias can give the same name another meaning."""


@dataclass(frozen=True)
class _Borrowed:
    plugin: Plugin
    agent_id: str
    setting: _ModelSetting

    @property
    def name(self) -> str:
        return f"{self.setting.primary} of {self.agent_id}".lstrip()

    @property
    def identity(self) -> str:
        return f"openclaw {self.agent_id} {self.setting.primary} {self.setting.rest}"

    def complete(self, prompt: Prompt, seconds: float) -> Completion:
        try:
            return self.plugin.complete(self.agent_id, prompt, seconds)
        except UserError as error:
            raise ModelUnavailable(error.text.en) from None


class AgentModels:
    """The `Lender` of this host's OpenClaw agents. It reads only the cached team and config."""

    def __init__(self, openclaw: OpenClaw, team: Team) -> None:
        self._openclaw = openclaw
        self._team = team

    def backend_for(self, agent_ids: Sequence[str]) -> _Borrowed | None:
        hosted = self._team.in_openclaw
        known = {name: agent.id for agent in hosted for name in (agent.id, f"{agent.id}@{agent.host}")}
        if not known or not known.keys() >= set(agent_ids):
            return None
        config = self._openclaw.config()
        default = next(one for one in (fallback_agent(config), "main", hosted[0].id) if one and one in known)
        chosen = {known[one] for one in agent_ids} or {default}
        settings = {self._setting_of(one) for one in chosen}
        # While the config is lost, the team is the last good one, and nothing says that its models are the same.
        if len(settings) > 1 or (len(chosen) > 1 and not config.get("agents")):
            return None
        return _Borrowed(Plugin(self._openclaw), default if default in chosen else min(chosen), settings.pop())

    def _setting_of(self, agent_id: str) -> _ModelSetting:
        own = self._openclaw.agent_setting(agent_id, "model")
        shared = self._openclaw.config().get("agents", "defaults", "model")
        fallbacks = dig(own, "fallbacks")
        if fallbacks is None and not _primary(own):
            fallbacks = dig(shared, "fallbacks")
        rest = [fallbacks or [], self._openclaw.agent_setting(agent_id, "models")]
        return _ModelSetting(_primary(own) or _primary(shared), json.dumps(rest, sort_keys=True))


def _primary(model: object) -> str:
    """A model is written as its name, or as a table with `primary` and `fallbacks`."""
    return dig_str(model) or dig_str(model, "primary")

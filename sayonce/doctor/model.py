"""Checks that the agents' models can be borrowed, without spending a call."""

from collections.abc import Iterator

from relay.agents.openclaw.plugin import Plugin, PluginUnreachable
from relay.base import Text, UserError
from relay.context import Context
from sayonce.doctor.causes import Cause

_CANNOT = Text("The borrowed model cannot be asked: ", "无法使用借用的模型：")
_NO_AGENT = Text(
    "no agent here is OpenClaw's; in config.toml, give `base_url` and `name` in place of `use`",
    "这里没有 OpenClaw 的 Agent，请在 config.toml 中把 `use` 换成 `base_url` 和 `name`",
)


def borrowed_model_causes(context: Context) -> Iterator[Cause]:
    hosted = context.team.in_openclaw
    if not hosted:
        yield Cause("model_unavailable", _CANNOT.then(_NO_AGENT))
    for agent in hosted:
        try:
            Plugin(context.openclaw).check_model(agent.id)
        except PluginUnreachable as error:
            yield Cause("model_unavailable", _CANNOT.then(error.text))
            return
        except UserError as error:
            yield Cause("model_unavailable", _CANNOT.then(error.text), agent.id)

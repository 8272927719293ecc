"""Whether OpenClaw's agents can be checked. Connected runtimes have hooks of their own, which the doctor tests."""

from relay.agents.openclaw.reply_hooks import ReplyHooks
from relay.base import Text
from relay.context import Context


def plugin_problem(context: Context, *, enforces_text: bool = False) -> Text | None:
    """Why the plugin checks nothing, as one clause. With `enforces_text` it asks the gateway, and may block."""
    if context.team.connected and not context.team.in_openclaw:
        return None
    return ReplyHooks(context.openclaw).problem(enforces_text)


def only_openclaw(context: Context) -> Text:
    """Words that limit a warning about the plugin to OpenClaw, if there are other runtimes."""
    return Text(" in OpenClaw", "在 OpenClaw 里") if context.team.connected else Text("", "")

"""Finds the one agent that words are for."""

import re

from briefing.item_store import StoredItem
from relay.agents.team import Agent, agent_id_of
from relay.base import Text, UsageError, UserError, half_width, listed
from relay.commands.command import Request

_MAX_NAME_CHARS = 60


def split_name(request: Request, argument: str) -> tuple[str, str]:
    """The opening name and the words after it. A name may hold spaces, and Chinese needs none after it."""
    plain = half_width(argument)
    for end in range(min(len(plain), _MAX_NAME_CHARS), 0, -1):
        cuts_a_word = re.fullmatch(r"[A-Za-z0-9_-][A-Za-z0-9_@-]", plain[end - 1 : end + 1])
        if not cuts_a_word and request.names.knows(plain[:end]):
            break
    else:
        end = len(re.split(r"[\s,:]", plain)[0])
    return plain[:end].strip(), re.sub(r"^[\s,，:：]+", "", argument[end:])


def agent_called(request: Request, *names: str) -> Agent:
    """A name, or `id@host` where two hosts have an agent of that id."""
    found = [agent for agent in request.agents if f"{agent.id}@{agent.host}".lower() in map(str.lower, names)]
    ids = () if found else request.names.scope_of(names)
    found = found or [agent for agent in request.agents if agent.id in ids]
    if len(found) != 1:
        who, first = listed(agent.label for agent in found), found[0].label if found else "AGENT"
        raise UsageError(
            Text(
                f"I pass words to one agent at a time. Choose among {who.en}, as in /ask {first} TEXT",
                f"一次只能转告一个 Agent。请从 {who.zh} 中选一个，例如：/ask {first} 内容",
            )
        )
    return _runnable(found[0])


def agent_of_item(request: Request, item: StoredItem) -> Agent:
    found = [agent for agent in request.agents if {agent.id, f"{agent.id}@{agent.host}"} & set(item.agents)]
    if len(found) == 1:
        return _runnable(found[0])
    if found:
        who = listed(agent.label for agent in found)
        why = Text(f"concerns several agents ({who.en})", f"涉及多个 Agent（{who.zh}）")
    elif item.agents:
        who = listed(map(agent_id_of, item.agents))
        why = Text(f"was for {who.en}, which has left the team", f"属于 {who.zh}，但它已不在团队中")
    elif item.words:
        why = Text("belongs to no agent", "不属于任何 Agent")
    else:
        why = Text("is from before I kept each item's agent", "是较早的条目，没有记下它属于哪个 Agent")
    name = Text.verbatim(found[0].label) if found else Text("AGENT", "Agent名")
    raise UserError(
        Text(
            f"{item.id} {why.en}, so I passed nothing on. Name one: /ask {name.en} {item.id} TEXT. "
            f"To drop it: /dismiss {item.id}",
            f"{item.id} {why.zh}，所以没有转告。请指定一个：/ask {name.zh} {item.id} 内容。"
            f"不想再看到：/dismiss {item.id}",
        )
    )


def _runnable(agent: Agent) -> Agent:
    if not agent.in_openclaw:
        raise UserError(
            Text(
                f"{agent.label} is not an OpenClaw agent, so I cannot pass it anything. Tell it in its own chat.",
                f"{agent.label} 不是 OpenClaw 的 Agent，我没法转告。请到它自己的聊天里告诉它。",
            )
        )
    return agent

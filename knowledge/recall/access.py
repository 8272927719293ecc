"""Which agents' notes a chat may see, and how much of them."""

from contextlib import suppress
from enum import Enum

from sqlalchemy import Connection, select

from relay.base import Chat, UserError
from relay.base.address import group_of, plain_address
from relay.base.options import Options
from relay.base.privacy import Audience
from relay.context import Context
from relay.messaging.outbox import Outbox
from relay.rules.private import PrivateTexts
from relay.store.database import put
from relay.store.tables.chats import open_chats
from relay.sync.watched import workspaces_of


class RecallAudience(Enum):
    OWNER = "owner"
    """Everything."""
    OPEN = "open"
    """A chat that the owner has allowed: notes too, but no private rule and no contact details."""
    CLOSED = "closed"
    """Shared rules alone."""

    def redacted(self, text: str, *, is_rule: bool = False) -> str:
        return Audience.of_chat(private=self is RecallAudience.OWNER).redacted(text, is_rule=is_rule)


def audience_for(
    db: Connection, options: Options, chat: Chat, *, owners_own: bool, is_cron: bool = False
) -> RecallAudience:
    """What was said in the chat overrules the settings, and a topic follows its group until it is told otherwise."""
    if owners_own:
        return RecallAudience.OWNER
    allowed = {plain_address(one): True for one in options.recall.open_chats}
    allowed |= {row.chat: row.allowed for row in db.execute(select(open_chats))}
    address = plain_address(chat)
    is_open = allowed.get(address, allowed.get(group_of(address), is_cron and options.recall.in_cron_jobs))
    return RecallAudience.OPEN if is_open else RecallAudience.CLOSED


def unshared_agents(context: Context) -> frozenset[str]:
    """The agents with `share = false`, and any that shares a workspace, and so its notes, with such an agent."""
    unshared = {agent_id for agent_id, its in context.options.agents.items() if not its.shares}
    for sharers in workspaces_of(context.team.agents).values() if unshared else ():
        if any(agent.id in unshared for agent in sharers):
            unshared.update(agent.id for agent in sharers)
    return frozenset(unshared)


def listed_agents(context: Context, db: Connection, chat: Chat) -> frozenset[str] | None:
    """The agents that the chat's briefing target names, if it names any. A topic follows its group."""
    current, address = Outbox(db).current_address, plain_address(chat)
    targets = {plain_address(current(one)): names for one, names in context.options.recall.chat_agents.items()}
    if not (wanted := targets.get(address, targets.get(group_of(address)))):
        return None
    names, listed = context.agent_names, set[str]()
    for name in wanted:
        with suppress(UserError):  # One that has left the team must not open the chat to the rest.
            listed.update(names.scope_of([name]))
    return frozenset(listed)


def withheld_agents(context: Context, db: Connection, chat: Chat) -> frozenset[str]:
    """The agents whose notes cannot be recalled in a chat that is not an owner's own."""
    listed = listed_agents(context, db, chat)
    unlisted = {agent.id for agent in context.team.everyone if listed is not None and agent.id not in listed}
    return unshared_agents(context) | unlisted


def is_shareable(private: PrivateTexts, path: str, text: str, whole: str) -> bool:
    """Whether an indexed item may go to an open chat or an embeddings endpoint."""
    # The wiki's index and its links name pages, whatever notes those were made from.
    lists_pages = path == "index.md" or "↔ [[" in f"{text} {whole}"
    return not (lists_pages or private.are_repeated_in(text, whole))


def set_open(db: Connection, chat: Chat, *, allowed: bool) -> None:
    put(db, open_chats, [{"chat": plain_address(chat), "allowed": allowed}])

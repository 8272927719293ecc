"""Finds the "open" agents: those that load MEMORY.md in a chat with someone other than an owner."""

from collections.abc import Collection, Iterable

from relay.agents.openclaw.config import Config
from relay.agents.openclaw.direct_chats import ANYONE, DirectChat, list_entries, sender_id
from relay.base import OPENCLAW, Text

CONNECTED = Text("it runs outside OpenClaw", "它在 OpenClaw 之外运行")
"""A connected runtime has one file for every project and whoever talks to it, so it counts as open."""

_CHANNELS_WITH_IDS_BY_APP = ("feishu",)


def open_agents(chats: Iterable[DirectChat], config: Config, owners: Collection[tuple[str, str]]) -> dict[str, Text]:
    """The reason and its fix, by the id of each agent open in a direct chat. `owners` are (platform, id) pairs."""
    openclaw_owners = [
        *(sender for platform, sender in owners if platform == OPENCLAW),
        *list_entries(config, config.get("commands", "ownerAllowFrom")),
    ]
    reasons: dict[str, Text] = {}
    for chat in chats:
        if chat.agent_id not in reasons and not _is_with_owner(chat, openclaw_owners, owners):
            reasons[chat.agent_id] = _format_reason(chat)
    return reasons


def format_open_in_groups(channel: str) -> Text:
    return Text(
        f"it answers in {channel} groups, where OpenClaw loads MEMORY.md before 2026.8; run `openclaw update`",
        f"它会在 {channel} 的群里回答，而 2026.8 之前的 OpenClaw 在群里也会加载 MEMORY.md；请运行 `openclaw update`",
    )


def format_shared_folder(agent_id: str) -> Text:
    return Text(
        f"it shares a folder with {agent_id}, which others can talk to; give each its own `workspace`",
        f"它与 {agent_id} 共用目录，而别人能和 {agent_id} 对话；请给它们各设一个 `workspace`",
    )


def format_withheld(reason: Text) -> Text:
    return Text(f"gets no private rule, as {reason.en}", f"收不到私密规则，因为{reason.zh}")


def _is_with_owner(chat: DirectChat, openclaw_owners: Collection[str], owners: Collection[tuple[str, str]]) -> bool:
    channel = chat.channel
    here = {sender_id(channel, one) for one in openclaw_owners if one.lower().startswith(f"{channel}:")}
    with_our_bot = {sender_id(channel, sender) for platform, sender in owners if platform == channel}
    anywhere = {sender_id(channel, one) for one in openclaw_owners if ":" not in one}
    if chat.sender != ANYONE and chat.sender in here | with_our_bot | anywhere:
        return True
    if channel in _CHANNELS_WITH_IDS_BY_APP:
        known = here | {one for one in anywhere if one.startswith("ou_")}
    else:
        known = here | with_our_bot
    # A bot that admits one person is its owner's own, unless we know the owner by another id.
    return chat.is_only_sender and not (known and chat.ids_are_comparable)


def _format_reason(chat: DirectChat) -> Text:
    if chat.sender == ANYONE:
        return Text(
            f"anyone on {chat.channel} can talk to it in private (`{chat.setting}` in openclaw.json); to change that, "
            'set `dmPolicy` to "allowlist" and `allowFrom` to your own id',
            f"任何人都能在 {chat.channel} 上私聊它（openclaw.json 的 `{chat.setting}`）；"
            '如需改变，请把 `dmPolicy` 设为 "allowlist"，`allowFrom` 只留你自己的 id',
        )
    who = f"{chat.channel}:{chat.sender}"
    if chat.setting:
        how = Text(f"`{chat.setting}` in openclaw.json", f"openclaw.json 的 `{chat.setting}`")
    else:
        how = Text(
            'by an approved pairing; `dmPolicy` set to "allowlist" ignores those',
            '配对已获批准；把 `dmPolicy` 设为 "allowlist" 后配对不再生效',
        )
    return Text(
        f"{who} can talk to it in private ({how.en}); if that is you, add the id to `commands.ownerAllowFrom`",
        f" {who} 能私聊它（{how.zh}）；如果这就是你，请把这个 id 加到 `commands.ownerAllowFrom`",
    )

"""Works out who can talk to each agent, by OpenClaw's channels, bindings and approved pairings."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from relay.agents.openclaw.config import Config
from relay.agents.openclaw.roster import fallback_agent, normalize_id
from relay.agents.openclaw.state import DEFAULT_ACCOUNT, Pairing
from relay.base.nested import dig, dig_list, dig_table

ANYONE = "*"

_PHONE_CHANNELS = ("whatsapp", "signal", "sms", "imessage")
# Elsewhere, as on Feishu, each bot may know the same person by another id.
_CHANNELS_WITH_GLOBAL_IDS = (*_PHONE_CHANNELS, "telegram", "discord", "matrix", "googlechat", "nostr")
_OPEN_BY_DEFAULT = ("qqbot", "yuanbao", "wecom", "dingtalk", "dingtalk-connector")
_INHERIT_FROM_DEFAULT_ACCOUNT = ("whatsapp", "googlechat")
_NOT_CHANNELS = ("defaults", "modelByChannel")
_LISTS_FOR_GROUPS = ("groups", "groupAllowFrom", "guilds", "channels", "rooms", "teams")
_CREDENTIALS = ("botToken", "token", "tokenFile", "accessToken", "appId")


@dataclass(frozen=True)
class DirectChat:
    """One sender who can talk to one agent in private."""

    agent_id: str
    channel: str
    sender: str
    """An id as `sender_id` gives it, or `ANYONE`."""
    setting: str
    """What lets them in: a key of openclaw.json, or empty for an approved pairing."""
    is_only_sender: bool
    """Their bot admits nobody else, nor does any other bot that would know them by this id.

    Not so if a binding singles them out, which is how an agent is given to a colleague.
    """
    ids_are_comparable: bool
    """An owner's id that OpenClaw knows on this channel would be the same in this chat."""


@dataclass(frozen=True)
class _Binding:
    agent_id: str
    channel: str
    account: str
    peer: str
    """Empty for one that covers a whole account or channel."""
    for_one_team: bool
    in_private: bool = True
    in_groups: bool = False

    @property
    def rank(self) -> int:
        """The lowest wins, and of equals the first in the config."""
        tiers = (self.peer not in ("", ANYONE), bool(self.peer), self.for_one_team, self.account != ANYONE, True)
        return tiers.index(True)


@dataclass(frozen=True)
class _Account:
    """One bot account on a channel."""

    channel: str
    id: str
    layers: Sequence[tuple[str, Any]]
    """Its own settings and then those that it inherits, each under its key."""

    def find(self, *names: str) -> tuple[str, Any]:
        """The first of these settings that is set, with its full key."""
        found = ((f"{key}.{name}", dig(values, *name.split("."))) for key, values in self.layers for name in names)
        return next((one for one in found if one[1] is not None), (f"{self.layers[0][0]}.{names[0]}", None))

    @property
    def is_off(self) -> bool:
        return dig(self.layers[0][1], "enabled") is False or dig(self.layers[-1][1], "enabled") is False

    @property
    def policy(self) -> Any:
        is_off = self.is_off or self.find("dm.enabled")[1] is False
        return "disabled" if is_off else self.find("dmPolicy", "dm.policy")[1]

    def joins_groups(self, default_policy: Any) -> bool:
        policy = self.find("groupPolicy")[1] or default_policy
        is_open = policy in ("open", "allowall") or (policy is None and self.channel in _OPEN_BY_DEFAULT)
        # On a phone's channel, whoever may write in private may do so in any group.
        lists = (*_LISTS_FOR_GROUPS, *(["allowFrom"] if self.channel in _PHONE_CHANNELS else []))
        is_listed = policy != "disabled" and any(self.find(name)[1] for name in lists)
        has_exception = self.find("dm.groupEnabled")[1] or set(self.group_values("groupPolicy")) - {"disabled"}
        return not self.is_off and bool(is_open or is_listed or has_exception)

    def group_values(self, name: str) -> Iterator[str]:
        """This setting's values in each listed group and in each of its topics."""
        for group in dig_table(self.find("groups")[1]).values():
            places = (group, *dig_table(group, "topics").values())
            yield from (str(value) for place in places if (value := dig(place, name)))

    @property
    def creates_agent_per_user(self) -> bool:
        """Feishu's `dynamicAgentCreation`. Past its limit, newcomers go to the default agent."""
        _, dynamic = self.find("dynamicAgentCreation")
        is_unlimited = dig(dynamic, "maxAgents") is None and self.find("configWrites")[1] is not False
        return dig(dynamic, "enabled") is True and is_unlimited


def direct_chats(config: Config, agent_ids: Collection[str], pairings: Collection[Pairing]) -> Iterator[DirectChat]:
    fallback = fallback_agent(config)
    bindings = [one for one in _bindings(config, agent_ids, fallback) if one.in_private]
    for channel, own, bots in _channels(config, bindings):
        accounts = [one for one in bots if one.policy != "disabled"]
        admitted = {account.id: _admitted(config, account, pairings) for account in accounts}
        comparable = channel in _CHANNELS_WITH_GLOBAL_IDS or len(accounts) == 1
        for account in accounts:
            routes, senders = [one for one in own if one.account in (account.id, ANYONE)], admitted[account.id]
            everyone = set[str]().union(*admitted.values()) if comparable else set(senders)
            default = None if account.creates_agent_per_user else fallback
            # A binding says whom an agent is meant for, even before their pairing is approved.
            may_be_admitted = ANYONE in senders or account.policy in (None, "pairing")
            bound = {one.peer: "bindings" for one in routes if may_be_admitted and one.peer not in ("", ANYONE)}
            for sender, setting in (bound | senders).items():
                is_only = sender != ANYONE and everyone == {sender} and all(one.peer != sender for one in routes)
                for agent_id in (*_routed(routes, sender, default), *_broadcast(config, channel, sender)):
                    yield DirectChat(agent_id, _printable(channel), sender, _printable(setting), is_only, comparable)


def agents_in_groups(config: Config, agent_ids: Collection[str]) -> dict[str, str]:
    """The agents that may answer in a group, each with a channel on which it does."""
    fallback, found = fallback_agent(config), dict[str, str]()
    bindings = [one for one in _bindings(config, agent_ids, fallback) if one.in_groups]
    broadcast = [one for value in dig_table(config.get("broadcast")).values() for one in _agents_in(config, value)]
    for channel, own, bots in _channels(config, bindings):
        for account in (one for one in bots if one.joins_groups(config.get("channels", "defaults", "groupPolicy"))):
            routes = [one for one in own if one.account in (account.id, ANYONE)]
            of_one_group = (one.agent_id for one in routes if not one.in_private)
            of_the_rest = _routed([one for one in routes if one.in_private], ANYONE, fallback)
            of_a_topic = map(normalize_id, account.group_values("agentId"))
            found |= dict.fromkeys((*of_one_group, *of_a_topic, *of_the_rest, *broadcast), _printable(channel))
    return found


def sender_id(channel: str, written: str) -> str:
    """One spelling for the many that OpenClaw accepts, such as `tg:42` and `<@42>`."""
    bare = re.sub(rf"^(?:(?:{re.escape(channel)}|tg|lark|user|dm|open_id|pk):\s*|users/)+", "", written.strip().lower())
    if channel in _PHONE_CHANNELS and (phone := re.fullmatch(r"\+?([0-9][0-9 ().-]*)(?:@s\.whatsapp\.net)?", bare)):
        return "+" + re.sub(r"[^0-9]", "", phone[1])
    return re.sub(r"^<@!?(\w+)>$", r"\1", bare)


def list_entries(config: Config, value: Any) -> Iterator[str]:
    """The entries of a config list, expanded and printable. An unset variable stays as written."""
    for entry in map(str, dig_list(value)):
        yield _printable(config.expand_or(entry, entry))


def _channels(config: Config, bindings: Sequence[_Binding]) -> Iterator[tuple[str, list[_Binding], list[_Account]]]:
    """Each enabled channel, with its bindings in the order in which they are tried, and its bots."""
    ranked = sorted(bindings, key=lambda binding: binding.rank)
    # These two need no settings but a variable.
    by_variable = [name for name in ("telegram", "discord") if config.variables.get(f"{name.upper()}_BOT_TOKEN")]
    for channel in dict.fromkeys([*dig_table(config.get("channels")), *by_variable, *(one.channel for one in ranked)]):
        if channel not in _NOT_CHANNELS and config.get("plugins", "entries", channel, "enabled") is not False:
            own = [binding for binding in ranked if binding.channel == channel]
            yield channel, own, list(_accounts(config, channel, own, channel in by_variable))


def _bindings(config: Config, agent_ids: Collection[str], fallback: str | None) -> Iterator[_Binding]:
    for binding in dig_list(config.get("bindings")):
        match, agent_id = dig_table(binding, "match"), normalize_id(str(dig(binding, "agentId")))
        channel, account, peer = list_entries(
            config, [match.get("channel", ""), match.get("accountId") or "", dig(match, "peer", "id") or ""]
        )
        is_for_a_person = str(dig(match, "peer", "kind")).lower() in ("direct", "dm")
        is_direct = not match.get("peer") or bool(peer and is_for_a_person)
        yield _Binding(
            agent_id if agent_id in agent_ids else fallback or "",
            channel.lower(),
            _account_id(account),
            sender_id(channel.lower(), peer),
            for_one_team=bool(match.get("teamId")),
            in_private=is_direct and not (match.get("guildId") or match.get("roles")),
            in_groups=not is_for_a_person,
        )
    for agent_id in agent_ids:
        if agent_id.startswith("feishu-ou_"):  # Made for that user, and bound again should its binding be lost.
            yield _Binding(agent_id, "feishu", DEFAULT_ACCOUNT, agent_id.removeprefix("feishu-"), for_one_team=False)


def _accounts(config: Config, channel: str, bindings: Sequence[_Binding], by_variable: bool) -> Iterator[_Account]:
    root = f"channels.{channel}", dig_table(config.get("channels", channel))
    listed = dig_table(root[1], "accounts")
    own = {_account_id(name): [(f"{root[0]}.accounts.{name}", values)] for name, values in listed.items()}
    shared = own.get(DEFAULT_ACCOUNT, []) if channel in _INHERIT_FROM_DEFAULT_ACCOUNT else []
    if not own or by_variable or any(map(root[1].get, _CREDENTIALS)):
        own.setdefault(DEFAULT_ACCOUNT, [])
    if not root[1]:  # The channel is yet to be set up, or keeps its settings elsewhere.
        own |= {binding.account: [] for binding in bindings if binding.account != ANYONE}
    return (_Account(channel, account_id, [*layers, *shared, root]) for account_id, layers in own.items())


def _admitted(config: Config, account: _Account, pairings: Collection[Pairing]) -> dict[str, str]:
    """Each sender, with the setting that admits them."""
    channel, policy, (key, allowed) = account.channel, account.policy, account.find("allowFrom", "dm.allowFrom")
    if allowed is None and channel == "synology-chat":
        key, allowed = account.find("allowedUserIds")
    senders = dict.fromkeys(_senders(config, channel, allowed), key)
    is_open = policy == "open" or (policy is None and channel in _OPEN_BY_DEFAULT)
    # A list narrows `open`, except on QQ.
    if (is_open and (ANYONE in senders or not senders)) or (policy == "open" and channel == "qqbot"):
        return {ANYONE: account.find("dmPolicy", "dm.policy")[0]}
    if policy in (None, "pairing"):
        names = (f"{channel}-{account.id}", *([channel] if account.id == DEFAULT_ACCOUNT else []))
        approved = sorted(pairing.sender for pairing in pairings if pairing.account in names)
        return dict.fromkeys(_senders(config, channel, approved), "") | senders
    return senders


def _senders(config: Config, channel: str, written: Any) -> Iterator[str]:
    for entry in list_entries(config, written):
        members = config.get("accessGroups", entry.removeprefix("accessGroup:"), "members")
        # A group with no list of members, such as a Discord channel's audience, stays as one unknown sender.
        if entry.startswith("accessGroup:") and members is not None:
            named = [one for key in (channel, ANYONE) for one in list_entries(config, dig(members, key))]
        else:
            named = [entry]
        for sender in (sender_id(channel, one) for one in named):
            is_telegram_name = channel == "telegram" and re.fullmatch(r"@?[a-z]\w*", sender)  # A name admits nobody.
            if sender and not is_telegram_name:
                yield sender


def _routed(routes: Sequence[_Binding], sender: str, default: str | None) -> Iterator[str]:
    for binding in routes:
        if binding.peer in (sender, ANYONE, ""):
            yield binding.agent_id
            if not binding.for_one_team:  # We cannot tell who is in a Slack team.
                return
    yield from filter(None, [default])


def _broadcast(config: Config, channel: str, sender: str) -> Iterator[str]:
    for key, value in dig_table(config.get("broadcast")).items():
        peer = sender_id(channel, key)
        is_here = key.startswith(f"{channel}:") or (channel == "whatsapp" and ":" not in key)
        is_person = peer.startswith("+") or (channel == "telegram" and peer.isdigit()) or peer.startswith("ou_")
        if is_here and (peer == sender or (sender == ANYONE and is_person)):
            yield from _agents_in(config, value)


def _agents_in(config: Config, broadcast: Any) -> Iterator[str]:
    return map(normalize_id, list_entries(config, dig(broadcast, "agents") or broadcast))


def _account_id(written: str) -> str:
    if written == ANYONE:
        return written
    return normalize_id(written) if written.strip() else DEFAULT_ACCOUNT


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text)).strip()

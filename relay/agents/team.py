"""The team of agents: OpenClaw's roster, the folders named in the settings, and the connected runtimes."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from sqlalchemy import Connection, select

from relay.agents.exposure import CONNECTED, format_open_in_groups, format_shared_folder, format_withheld, open_agents
from relay.agents.openclaw.direct_chats import agents_in_groups, direct_chats
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.roster import Roster, RosterAgent
from relay.agents.openclaw.runtime import OpenClawRuntime
from relay.agents.runtime import ConnectedRuntime, Runtime
from relay.agents.runtimes.connections import RUNTIMES, Connections
from relay.base import Text, UserError, format_causes, listed
from relay.base.options import AgentOptions, Options
from relay.rules.book import RuleBook
from relay.store.database import Database, is_shared, put
from relay.store.hosts import all_hosts
from relay.store.tables.workspaces import agents, rosters

MAX_AGENTS = 500
_SUFFIX = "-cli"
_IN_ORDER = select(agents).order_by(agents.c.host, agents.c.position)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Agent:
    host: str
    id: str
    workspace: Path
    name: str = ""
    aliases: tuple[str, ...] = ()
    in_openclaw: bool = False
    prompt_limit: int = 0
    """How many characters of one file its runtime loads whole; 0 where nothing cuts files."""
    open_to_others: Text | None = None
    """Set when it loads MEMORY.md for someone who is no owner: who, and the setting. It gets nothing private."""
    runtime: Runtime = field(default_factory=OpenClawRuntime)
    has_namesake: bool = field(default=False, compare=False)
    """An agent on another host has the same id. A rule for that id is for both."""
    host_is_off: bool = field(default=False, compare=False)

    @property
    def is_connected(self) -> bool:
        """Its `workspace` is then a runtime's own folder, where we write rules and read no notes."""
        return isinstance(self.runtime, ConnectedRuntime)

    @property
    def label(self) -> str:
        return f"{self.id}@{self.host}" if self.has_namesake else self.id

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.id, self.name, *self.aliases)))


def agent_id_of(label: str) -> str:
    return label.partition("@")[0]


def all_agents(db: Connection) -> tuple[Agent, ...]:
    """The stored agents of every host."""
    rows = db.execute(_IN_ORDER).all()
    ids, serving = Counter(row.id for row in rows), {host.id for host in all_hosts(db) if host.serving}
    return tuple(
        Agent(
            *(row.host, row.id, Path(row.workspace), row.name, tuple(row.aliases), row.in_openclaw, row.prompt_limit),
            open_to_others=row.open_to_others and Text(**row.open_to_others),
            runtime=RUNTIMES[row.runtime](Path(row.workspace)) if row.runtime else OpenClawRuntime(),
            has_namesake=ids[row.id] > 1,
            host_is_off=is_shared(db) and row.host not in serving,
        )
        for row in rows
    )


@dataclass(eq=False, repr=False)
class Team:
    """This host's agents. `refresh` is cheap while nothing has changed."""

    _database: Database
    _options: Options
    _openclaw: OpenClaw
    _load_owners: Callable[[Connection], frozenset[tuple[str, str]]]
    _notify_owners: Callable[[Connection, str, Text], None]

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._inputs: object = None
        self.connections = Connections(self._options.home)
        self.agents: tuple[Agent, ...] = ()
        """Those with a workspace of notes and memory."""
        self.local: tuple[Agent, ...] = ()
        """With the connected runtimes."""
        self.everyone: tuple[Agent, ...] = ()
        """With those of the other hosts."""
        self.problems: tuple[Text, ...] = ()
        self._owners: object = None  # They matter only where OpenClaw has direct chats.

    def refresh(self) -> tuple[Agent, ...]:
        with self._lock:
            try:
                loaded: Roster | Text = self._openclaw.roster()
            except UserError as error:
                loaded = error.text
            try:
                connected: Sequence[ConnectedRuntime] | Text = self.connections.runtimes()
            except UserError as error:
                connected = error.text
            config, pairings = self._openclaw.config(), self._openclaw.pairings.read()
            if (inputs := (loaded, config, pairings, connected)) != self._inputs or self._owners_have_changed():
                with self._database.write() as db:
                    owners = self._load_owners(db)
                    roster, problems, is_current = self._usable_roster(db, loaded)
                    team = self._with_configured(roster, problems)
                    team += self._connected_agents(connected, team, problems)
                    if not team and not problems:
                        problems.append(self._format_no_agents())
                    chats = list(direct_chats(config, [one.id for one in roster], pairings or ()))
                    reasons = self._open_in_groups(roster) | open_agents(chats, config, owners)
                    before = {one.id: one.open_to_others for one in all_agents(db) if one.host == self._options.host}
                    if pairings is None or not is_current:  # While we cannot tell, an open agent stays open.
                        reasons = {agent_id: reason for agent_id, reason in before.items() if reason} | reasons
                    team = _with_reasons(team, reasons | {one.id: CONNECTED for one in team if one.is_connected})
                    _store(db, self._options.host, team)
                    self._warn_newly_open(db, [one for one in team if one.id in before and not before[one.id]])
                self._inputs, self.local, self.problems = inputs, team, tuple(problems)
                self.agents = tuple(one for one in team if not one.is_connected)
                self._owners = owners if chats else None
            if self._database.shared:
                with self._database.read() as db:
                    self.everyone = all_agents(db)
            else:
                self.everyone = self.local
            return self.agents

    @property
    def connected(self) -> list[tuple[Agent, ConnectedRuntime]]:
        return [(agent, agent.runtime) for agent in self.local if isinstance(agent.runtime, ConnectedRuntime)]

    @property
    def in_openclaw(self) -> list[Agent]:
        """This host's agents that OpenClaw runs."""
        return [agent for agent in self.agents if agent.in_openclaw]

    @property
    def in_chats(self) -> list[Agent]:
        """Every host's agents that a message in a chat may be for."""
        return [agent for agent in self.everyone if not agent.is_connected]

    def agent_for(self, runtime: ConnectedRuntime, others: Iterable[Agent]) -> Agent:
        """OpenClaw's agents are often called codex or hermes themselves, and then keep the name."""
        is_taken = runtime.agent_id.endswith(_SUFFIX) or any(
            runtime.name in map(str.lower, one.names) for one in others
        )
        agent_id, name = (runtime.name + _SUFFIX, "") if is_taken else (runtime.name, runtime.title)
        aliases = self._options.agents.get(agent_id, AgentOptions()).aliases
        named = self._options.host, agent_id, runtime.folder, name, aliases
        return Agent(*named, prompt_limit=runtime.prompt_limit, open_to_others=CONNECTED, runtime=runtime)

    def store(self, db: Connection) -> None:
        _store(db, self._options.host, self.local)

    def _open_in_groups(self, roster: Sequence[RosterAgent]) -> dict[str, Text]:
        if not self._openclaw.is_before_2026_8():
            return {}
        channels = agents_in_groups(self._openclaw.config(), [one.id for one in roster])
        return {agent_id: format_open_in_groups(channel) for agent_id, channel in channels.items()}

    def _owners_have_changed(self) -> bool:
        if self._owners is None:
            return False
        with self._database.read() as db:
            return self._load_owners(db) != self._owners

    def _warn_newly_open(self, db: Connection, were_closed: Iterable[Agent]) -> None:
        """Tell the owners of the private rules that are being removed from agents that have become open."""
        opened = {agent.id: agent.open_to_others for agent in were_closed if agent.open_to_others}
        private = [rule for rule in RuleBook(db).active() if rule.private] if opened else []
        if removed := [rule.id for rule in private if any(map(rule.applies_to, opened))]:
            affected = [one for one in opened if any(rule.applies_to(one) for rule in private)]
            ids, who = listed(removed), listed(affected)
            opening = Text(
                f"⚠ I am taking your private rules ({ids.en}) out of the files of {who.en}. They stay saved.",
                f"⚠ 正在把私密规则（{ids.zh}）从 {who.zh} 的文件里撤下，规则本身仍然保留。",
            )
            causes = format_causes((format_withheld(opened[one]), one) for one in affected)
            notice = Text.lines([opening, *causes])
            log.warning("%s", notice[self._options.language])  # An owner may have no private chat with us.
            self._notify_owners(db, f"opened:{uuid4().hex}", notice)

    def _usable_roster(self, db: Connection, loaded: Roster | Text) -> tuple[Sequence[RosterAgent], list[Text], bool]:
        """The loaded agents or else the last good ones, the problems, and whether the agents are current."""
        key = {"host": self._options.host, "config_path": str(self._openclaw.config_path)}
        if isinstance(loaded, Roster) and loaded.declared:
            records = [vars(one) | {"workspace": str(one.workspace)} for one in loaded.agents]
            put(db, rosters, [{**key, "agents": records}])
            return loaded.agents, list(loaded.problems), True
        stored = db.execute(select(rosters.c.agents).filter_by(**key)).scalar()
        if not stored:
            return (loaded.agents, list(loaded.problems), True) if isinstance(loaded, Roster) else ((), [loaded], False)
        path = key["config_path"]
        emptied = Text(
            f"{path} is missing or no longer lists any agents. Restore it, or list them under `agents`.",
            f"{path} 不见了，或不再列出任何 Agent。请恢复它，或在 `agents` 下列出。",
        )
        cause = loaded if isinstance(loaded, Text) else emptied
        kept = Text(f"{cause.en} The last good roster is in use.", f"{cause.zh}暂时沿用上一份完好的名单。")
        problems = [kept, *(loaded.problems if isinstance(loaded, Roster) else ())]
        return [RosterAgent(**one | {"workspace": Path(one["workspace"])}) for one in stored], problems, False

    def _with_configured(self, roster: Iterable[RosterAgent], problems: list[Text]) -> tuple[Agent, ...]:
        host = self._options.host
        team = {one.id: Agent(host, one.id, one.workspace, one.name, (), True, one.prompt_limit) for one in roster}
        # With no readable roster, any folder might be one whose MEMORY.md OpenClaw watches.
        in_doubt = bool(problems) and not team
        for agent_id, configured in self._options.agents.items():
            if known := team.get(agent_id):
                workspace = configured.workspace or known.workspace
                team[agent_id] = replace(known, workspace=workspace, aliases=configured.aliases)
            elif configured.workspace:
                team[agent_id] = Agent(host, agent_id, configured.workspace, "", configured.aliases, in_doubt)
            elif not in_doubt and agent_id.removesuffix(_SUFFIX) not in RUNTIMES:
                problems.append(
                    Text(
                        f"[agents.{agent_id}] is not in OpenClaw's roster. Correct the id, or give it a `workspace`.",
                        f"[agents.{agent_id}] 不在 OpenClaw 的名单里。请改正 id，或为它设置 `workspace`。",
                    )
                )
        if len(team) > MAX_AGENTS:
            problems.append(
                Text(
                    f"The limit is {MAX_AGENTS} agents, so the last {len(team) - MAX_AGENTS} get no rules.",
                    f"最多支持 {MAX_AGENTS} 个 Agent，最后 {len(team) - MAX_AGENTS} 个收不到规则。",
                )
            )
        return tuple(team.values())[:MAX_AGENTS]

    def _connected_agents(
        self, runtimes: Sequence[ConnectedRuntime] | Text, others: Sequence[Agent], problems: list[Text]
    ) -> tuple[Agent, ...]:
        if isinstance(runtimes, Text):
            problems.append(runtimes)
            return ()
        connected = tuple(self.agent_for(runtime, others) for runtime in runtimes)
        for old, new in ((runtime.agent_id, agent.id) for runtime, agent in zip(runtimes, connected, strict=True)):
            if old != new:
                problems.append(
                    Text(
                        f"Another agent now goes by {old}, so the connected one is {new} and may have lost rules. "
                        f"Check /rules {old}, move any with /scope, then run `sayonce connect {old}`.",
                        f"另一个 Agent 现在也叫 {old}，所以已连接的那个改名为 {new}，可能少了规则。"
                        f"请发「规则 {old}」检查，用「范围」调整，再运行 `sayonce connect {old}`。",
                    )
                )
        return connected

    def _format_no_agents(self) -> Text:
        searched, config = self._openclaw.home, self._options.home / "config.toml"
        return Text(
            f"No agents were found in {searched}. In {config}, set `home` under [openclaw], or add [agents.NAME] with "
            "a `workspace`.",
            f"在 {searched} 里没有找到任何 Agent。请在 {config} 的 [openclaw] 下设置 `home`，"
            "或添加带 `workspace` 的 [agents.名称]。",
        )


def _store(db: Connection, host: str, team: tuple[Agent, ...]) -> None:
    if (rows := _rows(team)) != _rows(agent for agent in all_agents(db) if agent.host == host):
        db.execute(agents.delete().where(agents.c.host == host))
        put(db, agents, rows)


def _rows(team: Iterable[Agent]) -> list[dict[str, object]]:
    return [
        {name: value for name, value in asdict(one).items() if name in agents.c}
        | {"workspace": str(one.workspace), "position": at}
        | {"runtime": one.runtime.name if isinstance(one.runtime, ConnectedRuntime) else None}
        for at, one in enumerate(team)
    ]


def _with_reasons(team: Sequence[Agent], reasons: Mapping[str, Text]) -> tuple[Agent, ...]:
    """Agents that share a folder share its MEMORY.md, so one that is open opens them all."""
    folders = {agent.id: os.path.realpath(agent.workspace) for agent in team}
    shared = {folders[one]: format_shared_folder(one) for one in reversed(folders) if one in reasons}
    return tuple(replace(one, open_to_others=reasons.get(one.id) or shared.get(folders[one.id])) for one in team)

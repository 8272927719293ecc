"""What is working and what is stuck, for people and for scripts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, select

from relay.agents.names import AgentNames
from relay.agents.runtime import OVERFLOW_FILES
from relay.agents.team import all_agents
from relay.base import Text, counted, format_causes, is_locked, listed
from relay.base.privacy import Audience
from relay.context import Context
from relay.detection.reader import backlog
from relay.messaging.chat_names import format_chat, spaced
from relay.messaging.outbox import WAITING, Outbox
from relay.rules.book import RuleBook
from relay.store.hosts import Host, all_hosts, format_host_offline
from relay.store.tables.chats import connections
from relay.sync.deliveries import Delivery, DeliveryState, load_deliveries, warning_text

_FAILURES_SHOWN_FOR = timedelta(days=7)

_NO_BOT = Text(
    "sayonce has no bot of its own. `sayonce init` adds one.",
    "sayonce 还没有自己的机器人，可运行 `sayonce init` 添加。",
)
_UNSYNCED = Text("not written yet; `sayonce sync` does it now", "还没有写入；可运行 `sayonce sync`")


@dataclass(frozen=True)
class Finding:
    """One subject of the status: `data` stands under `key` in the JSON, and `lines` say the same in words."""

    key: str
    data: Any
    lines: Sequence[Text]
    well: bool = True
    private: bool = False
    """It names other chats."""
    health: Mapping[str, object] = field(default_factory=dict)
    """Its keys in /healthz, which anyone may read."""


def format_findings(findings: Sequence[Finding], audience: Audience) -> list[Text]:
    return [line for finding in findings if audience.may_see(finding) for line in finding.lines]


def marked(text: Text, *, well: bool) -> Text:
    mark = "✓" if well else "✗"
    return Text(f"{mark} {text.en}", f"{mark} {text.zh}")


def relay_findings(context: Context, db: Connection) -> list[Finding]:
    serving = is_locked(context.options.serve_lock)
    stopped = Text(
        "sayonce is not running. Start it with `sayonce serve`.", "sayonce 没有在运行。请执行 `sayonce serve`。"
    )
    rule_count, hosts = RuleBook(db).count(), all_hosts(db)
    return [
        Finding("serving", serving, [] if serving else [marked(stopped, well=False)], serving),
        *([_hosts(context, hosts)] if hosts else []),
        _platforms(context, db, hosts, serving=serving),
        Finding("rules", rule_count, []),
        _agents(context, db),
        _outbox(context, db),
        _unread(context, db),
    ]


def _unread(context: Context, db: Connection) -> Finding:
    waiting, warning = backlog(context, db)
    return Finding("unread_messages", waiting, [marked(warning, well=False)] if warning else [], not warning)


def _hosts(context: Context, hosts: Sequence[Host]) -> Finding:
    data, lines = [], []
    for host in hosts:
        team = counted(size := sum(agent.host == host.id for agent in context.team.everyone), "agent")
        here = [Text("this one", "本机")] if host.id == context.options.host else []
        platforms = listed(host.running_platforms)
        runs = [Text(f"runs {platforms.en}", f"负责 {platforms.zh}")] if host.running_platforms else []
        state = Text(f"{host.id} is serving", f"主机 {host.id} 在线") if host.serving else format_host_offline(host.id)
        lines.append(marked(state.with_notes([*here, Text(team, f"{size} 个 Agent"), *runs]), well=host.serving))
        data.append({"id": host.id, "serving": host.serving, "runs": host.running_platforms})
    return Finding("hosts", data, lines, all(host.serving for host in hosts), private=True)


def _platforms(context: Context, db: Connection, hosts: Sequence[Host], *, serving: bool) -> Finding:
    runners = {platform: host.id for host in hosts for platform in host.running_platforms}
    rows = db.execute(select(connections))
    reported = {row.platform: row for row in rows if row.host == runners.get(row.platform, context.options.host)}
    data, lines = [], []
    for platform in dict.fromkeys([*context.options.platforms, *(one for one in runners if one in reported)]):
        row = reported.get(platform)
        up = bool((platform in runners if hosts else serving) and row and row.up)
        remark = Text(**row.remark) if row and row.remark else None
        data.append({"platform": platform, "connected": up, "remark": remark and remark[context.options.language]})
        state = Text("connected", "已连接") if up else Text("not connected", "未连接")
        why = remark or Text("", "")
        line = Text(f"{platform}: {state.en}. {why.en}".strip(), f"{platform}：{state.zh}。{why.zh}")
        lines.append(marked(line, well=up))
    health = {"adapters": {one["platform"]: "connected" if one["connected"] else "down" for one in data}}
    return Finding("platforms", data, lines or [_NO_BOT], all(one["connected"] for one in data), health=health)


def _agents(context: Context, db: Connection) -> Finding:
    book, read_back, language = RuleBook(db), load_deliveries(db), context.options.language
    revision, rule_count = book.history.revision(), book.count()
    data, current = [], 0
    remarks: list[tuple[Text, str]] = []
    for agent in all_agents(db):
        files, is_away = {}, agent.host_is_off and agent.host != context.options.host
        unwritten = format_host_offline(agent.host) if is_away else _UNSYNCED
        for file in agent.runtime.loaded_files:
            delivery = read_back.get((agent.host, agent.id, file), Delivery(DeliveryState.DELIVERED))
            outdated = delivery.state is DeliveryState.DELIVERED and delivery.revision < revision
            remark = unwritten if outdated else delivery.remark
            files[agent.runtime.files[file]] = {
                "state": DeliveryState.PENDING if outdated else delivery.state,
                "remark": remark and remark[language],
            }
            warnings = (warning_text(warning, file, agent.runtime) for warning in delivery.warnings)
            remarks += ((text, agent.label) for text in (remark, *warnings) if text)
        for file in OVERFLOW_FILES:
            if remark := read_back.get((agent.host, agent.id, file), Delivery()).remark:
                remarks.append((remark, agent.label))
        current += all(file["state"] is DeliveryState.DELIVERED for file in files.values())
        data.append(
            {"id": agent.id, "host": agent.host, "name": agent.name, "workspace": str(agent.workspace), "files": files}
        )
    summary = Text(
        f"{counted(rule_count, 'rule')}; {current} of {counted(len(data), 'agent')} up to date.",
        f"共 {rule_count} 条规则；{current}/{len(data)} 个 Agent 已是最新。",
    )
    everyone = 0 < current == len(data)
    lines = [marked(summary, well=everyone), *format_causes(remarks)]
    lines += [marked(problem, well=False) for problem in context.team.problems]
    lines += _departed_members(context)
    return Finding("agents", data, lines, everyone and not context.team.problems)


def _departed_members(context: Context) -> Iterator[Text]:
    names = AgentNames(context.team.everyone, {})
    for group, members in context.options.groups.items():
        if (departed := listed(one for one in members if not names.knows(one))).en:
            yield Text(
                f"⚠ The group {group} lists {departed.en}, not in the team. Correct it under [groups] in config.toml.",
                f"⚠ 分组 {group} 里的 {departed.zh} 不在团队中。请在 config.toml 的 [groups] 下改正。",
            )


def _outbox(context: Context, db: Connection) -> Finding:
    outbox = Outbox(db)
    waiting, recent_failures = outbox.waiting(), outbox.recent_failures(context.now() - _FAILURES_SHOWN_FOR)
    lines = [Text(f"{counted(waiting, 'message')} waiting to be sent.", f"{waiting} 条消息待发送。")] if waiting else []
    problems = []
    for message in recent_failures:
        assert message.problem is not None
        given_up = message.state != WAITING
        verdict = Text("Gave up on", "已放弃发往") if given_up else Text("Still trying", "仍在尝试发往")
        chat = spaced(format_chat(db, message.chat))
        line = Text(f"{verdict.en} {chat.en}: {message.problem.en}", f"{verdict.zh}{chat.zh}：{message.problem.zh}")
        lines.append(marked(line, well=False))
        cause = message.problem[context.options.language]
        problems.append({"chat": str(message.chat), "given_up": given_up, "cause": cause})
    data = {"waiting": waiting, "problems": problems}
    return Finding("outbox", data, lines, not recent_failures, private=True, health={"outbox": waiting})

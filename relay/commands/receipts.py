"""Tells the owner where a change has really arrived, from what was read back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relay.chat.reply import Reply
from relay.outbox.letters import Later
from relay.parts import Relay
from relay.privacy import Audience
from relay.rules.book import RuleBook
from relay.rules.history import Change
from relay.rules.rule import Rule
from relay.text import Text, blamed, counted, listed, shortened
from relay.voice import Choice
from relay.workspace.deliveries import Delivery, Place, State, load_deliveries
from relay.workspace.plan import AGENTS_FILE, READERS, belongs_in
from relay.workspace.team import Agent, all_agents

_NOT_TRIED = Text("not written yet", "还没有写入")
_CATCHES_UP = Text("The rest follows by itself once that is fixed.", "修好后会自动补上。")
_MOST_RULES_NAMED = 10


def receipt_for(change: Change, audience: Audience, *, echo: bool = False) -> Later:
    """With `echo` the receipt repeats the rule, for when the owner did not just type it."""
    return Later("receipt", {"change_id": change.id, "audience": audience.value, "echo": echo})


def undo_button(change: Change) -> Choice:
    return Text("Undo", "撤销"), f"/undo C{change.id}"


def quoted(rule: Rule, audience: Audience) -> Text:
    if not audience.may_see(rule):
        return Text.verbatim(rule.id)
    words = shortened(rule.text, 120)
    return Text(f'{rule.id} "{words}"', f"{rule.id}「{words}」")


@dataclass(frozen=True)
class _Reach:
    """For each agent that the rule concerns, the files that do not yet agree with it, and why."""

    behind: Mapping[Agent, Mapping[str, Text]]

    @classmethod
    def of(cls, rule: Rule, change: Change, agents: Sequence[Agent], read_back: Mapping[Place, Delivery]) -> "_Reach":
        behind: dict[Agent, dict[str, Text]] = {agent: {} for agent in agents if rule.applies_to(agent.id)}
        for agent, causes in behind.items():
            for file in READERS:
                delivery = read_back.get((agent.host, agent.id, file), Delivery())
                holds = rule.number in delivery.numbers
                current = delivery.state is State.DELIVERED and delivery.revision >= change.id
                if not (holds and current if belongs_in(rule, agent.id, file) else current or not holds):
                    causes[file] = delivery.remark or _NOT_TRIED
        return cls(behind)

    @property
    def complete(self) -> int:
        return sum(not causes for causes in self.behind.values())


def compose_receipt(relay: Relay, change_id: int, audience: str, echo: bool) -> Reply:
    relay.sync.reach(change_id)
    with relay.database.read() as db:
        book, agents, read_back = RuleBook(db), all_agents(db), load_deliveries(db)
        change = book.history.change(change_id)
        assert change is not None
        current = [book.get(rule.number) or rule for rule in change.rules[:_MOST_RULES_NAMED]]
    lines: list[Text] = []
    held_up: dict[Text, dict[str, None]] = defaultdict(dict)
    for rule, now in zip(change.rules, current, strict=False):
        name = quoted(rule, Audience(audience)) if echo else Text.verbatim(rule.id)
        if now.active != rule.active:
            lines.append(Text(f"✓ {name.en} has changed again since.", f"✓ {name.zh} 之后又有了改动。"))
            continue
        reach = _Reach.of(now, change, agents, read_back)
        lines.append(_headline(change, rule, name, reach))
        for agent, causes in reach.behind.items():
            for cause in causes.values():
                held_up[cause][agent.id] = None
    if more := len(change.rules) - len(current):
        lines.append(Text(f"… and {counted(more, 'more rule')}.", f"……另有 {more} 条。"))
    lines += [blamed(list(agent_ids), cause) for cause, agent_ids in held_up.items()]
    lines += [_CATCHES_UP] if held_up else []
    lines += relay.team.problems
    return relay.voice.reply(Text.lines(lines), *([] if change.kind == "undo" else [undo_button(change)]))


def _headline(change: Change, rule: Rule, name: Text, reach: _Reach) -> Text:
    total = len(reach.behind)
    if reach.complete < total:
        who = Text(f"{reach.complete} of {counted(total, 'agent')}", f" {reach.complete}/{total} 个 Agent")
    elif rule.scope or total == 1:
        names = listed(agent.id for agent in reach.behind)
        who = Text(names.en, f" {names.zh}")
    else:
        who = Text(f"all {total} agents", f"全部 {total} 个 Agent")
    only_memory_waits = not rule.private and all(AGENTS_FILE not in causes for causes in reach.behind.values())
    if not total:
        fate = Text("is saved", "已保存") if rule.active else Text("is removed", "已删除")
    elif not rule.active:
        fate = Text(f"is removed from {who.en}", f"已从{who.zh} 删除")
    elif not reach.complete and only_memory_waits:
        fate = Text(f"is in AGENTS.md for {counted(total, 'agent')}", f"已写入 {total} 个 Agent 的 AGENTS.md")
    elif not reach.complete:
        fate = Text("is saved, but no agent has all of it yet", "已保存，但还没有完整同步给任何 Agent")
    else:
        fate = Text(f"is with {who.en}", f"已同步给{who.zh}")
    opening = Text("Undone: ", "已撤销：") if change.kind == "undo" else Text("", "")
    privately = Text(", for private chats only", "，仅用于私聊") if rule.private and rule.active else Text("", "")
    repeated = change.kind == "remember" and rule.count > 1
    times = Text(f" Given {rule.count} times now.", f"这是第 {rule.count} 次。") if repeated else Text("", "")
    return Text(
        f"✓ {opening.en}{name.en} {fate.en}{privately.en}.{times.en}",
        f"✓ {opening.zh}{name.zh} {fate.zh}{privately.zh}。{times.zh}".replace("」 ", "」"),
    )

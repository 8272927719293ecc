"""Works out which agents have a rule, from what was read back from their files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from relay.agents.exposure import format_withheld
from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, OVERFLOW_FILES
from relay.agents.team import Agent
from relay.base import Text, format_causes, listed
from relay.base.privacy import Audience
from relay.rules.rule import Rule
from relay.store.hosts import format_host_offline
from relay.sync.deliveries import Delivery, DeliveryState, Place, rejection, warning_text
from relay.sync.plan import OPTIONAL_FILES, belongs_in

_NOT_TRIED = Text("not written yet", "还没有写入")
_WITHHELD = Text("gets no private rule; ask /why in a private chat", "收不到私密规则；原因请私聊问我「为什么」")
_NOT_IN_TEAM = Text(
    "no agent has this id, so the rule waits for one; /scope changes whom it is for",
    "团队里没有这个 Agent，规则会先留着；可用「范围」改给别的 Agent",
)


@dataclass(frozen=True)
class DeliveryStatus:
    """Which agents have one rule, and why the others do not."""

    rule: Rule
    agents: tuple[Agent, ...]
    """Those in its scope."""
    behind: Mapping[str, Mapping[str, Text]]
    """By agent label, the files that do not yet agree with it, and why."""
    left_out: Mapping[str, Sequence[str]]
    """By agent label, the files whose budget had no room for it."""

    @classmethod
    def of(
        cls, rule: Rule, revision: int, agents: Sequence[Agent], read_back: Mapping[Place, Delivery]
    ) -> "DeliveryStatus":
        behind: dict[str, dict[str, Text]] = defaultdict(dict)
        left_out: dict[str, list[str]] = defaultdict(list)
        for agent in agents:
            for file in agent.runtime.loaded_files:
                delivery = read_back.get((agent.host, agent.id, file), Delivery())
                holds, wanted = rule.number in delivery.numbers, belongs_in(rule, agent, file)
                current = delivery.state is DeliveryState.DELIVERED and delivery.revision >= revision
                if (holds or wanted) and not current:
                    behind[agent.label][file] = delivery.remark or (
                        format_host_offline(agent.host) if agent.host_is_off else _NOT_TRIED
                    )
                elif wanted and rule.number in delivery.rejected:
                    behind[agent.label][file] = warning_text(rejection(rule.number), file, agent.runtime)
                elif wanted and not holds and file not in OPTIONAL_FILES:
                    left_out[agent.label].append(agent.runtime.files[file])
        return cls(rule, tuple(agent for agent in agents if rule.applies_to(agent.id)), dict(behind), dict(left_out))

    @property
    def withheld_from(self) -> dict[str, Text]:
        """By label, the agents that may not have it, and why."""
        is_withheld = self.rule.active and self.rule.private
        return {agent.label: agent.open_to_others for agent in self.agents if is_withheld and agent.open_to_others}

    @property
    def complete(self) -> list[str]:
        withheld_from = self.withheld_from
        labels = (agent.label for agent in self.agents if agent.label not in withheld_from)
        return [label for label in labels if label not in self.behind and label not in self.left_out]

    def causes(self, audience: Audience) -> Iterator[tuple[Text, str]]:
        """Each reason for a gap, with an agent that it holds for."""
        # A group is not told who that is, nor that a bot is open to all.
        for label, reason in self.withheld_from.items():
            yield format_withheld(reason) if audience is Audience.OWNER else _WITHHELD, label
        yield from ((cause, label) for label, causes in self.behind.items() for cause in causes.values())
        if self.rule.active:
            yield from ((_NOT_IN_TEAM, one) for one in self.rule.scope if all(one != each.id for each in self.agents))
        for label, files in self.left_out.items():
            names, instead = listed(files), OVERFLOW_FILES[self.rule.private]
            no_room = Text(
                f"{self.rule.id} does not fit in {names.en}, so it goes to {instead}, which an agent may not open; "
                "/pin it or /forget others",
                f"{names.zh} 放不下 {self.rule.id}，只能放进 {instead}，Agent 不一定会看；可以「置顶」它或「忘掉」别的",
            )
            yield no_room, label


def why_it_was_missed(rule: Rule, agents: Sequence[Agent], read_back: Mapping[Place, Delivery]) -> list[Text]:
    """Why a rule had to be given again. Call it before the files are brought up to date."""
    status = DeliveryStatus.of(rule, 0, agents, read_back)
    loaded = MEMORY_FILE if rule.private else AGENTS_FILE
    causes, had = [], []
    for agent in status.agents:
        if rule.private and agent.open_to_others:
            causes.append((Text("it gets no private rule", "它收不到私密规则"), agent.label))
        elif loaded in status.behind.get(agent.label, ()):
            causes.append((status.behind[agent.label][loaded], agent.label))
        elif (name := agent.runtime.files[loaded]) in status.left_out.get(agent.label, ()):
            causes.append((Text(f"it did not fit in {name}", f"{name} 里放不下它"), agent.label))
        elif "untrusted" in read_back[agent.host, agent.id, loaded].warnings:
            causes.append((warning_text("untrusted", loaded, agent.runtime), agent.label))
        else:
            had.append(agent.label)
    who = listed(had) if causes or rule.scope else Text("Every agent", "每个 Agent")
    verdict = Text(
        f"{who.en} already had it in {loaded}, and missed it.", f"{who.zh} 的 {loaded} 里本来就有，是没照做。"
    )
    if rule.private:
        verdict = Text(
            f"{verdict.en} Group and cron runs never see a private rule.", f"{verdict.zh}群聊和定时任务看不到私密规则。"
        )
    lacking = [Text("These did not have it:", "这些 Agent 之前没有它：")] if causes else []
    return [*([verdict] if had else []), *lacking, *format_causes(causes)]

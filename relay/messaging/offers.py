"""Formats proposals as one message for an owner to answer."""

from collections.abc import Iterator, Sequence

from relay.base import Text, listed, shortened
from relay.chat.reply import Reply, fits_a_button
from relay.messaging.notifier import Choice, Notifier
from relay.rules.proposals import Proposal, ProposalSource

MAX_OFFERED_PROPOSALS = 20
SETTING_HINTS = {
    "mention": Text(
        "An agent can forget this rule. OpenClaw does it for good with `requireMention: true` for that group.",
        "这条规则 Agent 仍可能忘记。在 OpenClaw 里给这个群设置 `requireMention: true` 可以一劳永逸。",
    ),
    "quiet_hours": Text(
        "OpenClaw keeps an agent's heartbeat to set hours with `heartbeat.activeHours`.",
        "在 OpenClaw 里设置 `heartbeat.activeHours`，可以把 Agent 的心跳限制在固定时段。",
    ),
    "timezone": Text(
        "OpenClaw gives every agent your time zone with `agents.defaults.userTimezone`.",
        "在 OpenClaw 里设置 `agents.defaults.userTimezone`，每个 Agent 都会使用你的时区。",
    ),
}


def format_proposal(proposal: Proposal, limit: int = 1_000) -> Text:
    """Whole by default: an owner must see all that they say yes to."""
    notes = [listed(proposal.scope)] if proposal.scope else []
    if proposal.once_approved.private:
        notes.append(Text("private", "私密"))
    details = proposal.details
    if details.ends_at:
        notes.append(Text(f"until {details.ends_at:%F}", f"{details.ends_at:%F} 到期"))
    if old := shortened(details.replaces, 120):
        notes.append(Text(f'replaces "{old}"', f"替换「{old}」"))
    if proposal.source is ProposalSource.MCP:
        client = details.suggested_by
        notes.append(Text(f"suggested by the MCP client {client}", f"由 MCP 客户端 {client} 建议"))
    elif details.suggested_by:
        notes.append(Text(f"suggested by {details.suggested_by}", f"由 {details.suggested_by} 建议"))
    return Text.verbatim(f"{proposal.id} {shortened(proposal.text, limit)}").with_notes(notes)


def _format_origin(proposal: Proposal) -> Iterator[Text]:
    details = proposal.details
    if details.quote:
        en, zh = (f" to {details.said_to}", f"对 {details.said_to} ") if details.said_to else ("", "")
        yield Text(f'You said{en}: "{details.quote}"', f"你{zh}说：「{details.quote}」")
    if details.setting in SETTING_HINTS:
        yield SETTING_HINTS[details.setting]


def _save_buttons(proposals: Sequence[Proposal], ids: str) -> list[Choice]:
    """Those that were said to one agent can go to it alone, or to everyone, unless their scopes differ."""
    agent, scope = proposals[0].details.said_to, proposals[0].scope
    save, only, everyone = (
        Text("Save", "保存"),
        Text(f"Only {agent}", f"只给 {agent}"),
        Text("All agents", "所有 Agent"),
    )
    if len(proposals) > 1:
        save = Text("Save all", "全部保存")
        only = save.then(Text(f", only for {agent}", f"，只给 {agent}"))
        everyone = save.then(Text(", for all agents", "，给所有 Agent"))
    are_alike = all((one.details.said_to, one.scope) == (agent, scope) for one in proposals)
    choices = [(only, f"/yes {ids} {agent}"), (everyone, f"/yes {ids} all")]
    fit = all(fits_a_button(command) for _, command in choices)
    if not (agent and are_alike and scope in ((), (agent,)) and fit):
        return [(save, f"/yes {ids}")]
    return choices if scope else choices[::-1]


def offer(notifier: Notifier, opening: Text, proposals: Sequence[Proposal]) -> Reply:
    shown, more = proposals[:MAX_OFFERED_PROPOSALS], len(proposals[MAX_OFFERED_PROPOSALS:])
    first, last = shown[0], shown[-1]
    lines = [opening, *(line for one in shown for line in (format_proposal(one), *_format_origin(one)))]
    if more:
        lines.append(Text(f"{more} more follow these: /proposals", f"处理完这些，还有 {more} 条：发「建议」查看"))
    en, zh = f"Answer /yes {first.id} or /no {first.id}", f"回复「同意 {first.id}」或「忽略 {first.id}」"
    if first is last:
        lines.append(Text(f"{en}.", f"{zh}。"))
        ignore = Text("Ignore", "忽略"), f"/no {first.id}"
        return notifier.reply(Text.lines(lines), *_save_buttons(shown, first.id), ignore)
    # A range would also take in any proposal between these that this message does not show.
    is_contiguous = last.number - first.number == len(shown) - 1
    all_ids = f"{first.id}-{last.id}" if is_contiguous else " ".join(str(proposal.number) for proposal in shown)
    lines.append(Text(f"{en} for one, or /yes {all_ids} for all.", f"{zh}处理一条；全部保存，回复「同意 {all_ids}」。"))
    for_all = [*_save_buttons(shown, all_ids), (Text("Ignore all", "全部忽略"), f"/no {all_ids}")]
    return notifier.reply(Text.lines(lines), *(for_all if fits_a_button(f"/yes {all_ids}") else []))

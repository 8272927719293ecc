"""Formats proposals as one message for an owner to answer."""

from collections.abc import Sequence

from relay.base import Text, listed, shortened
from relay.chat.reply import Reply
from relay.messaging.notifier import Notifier
from relay.rules.proposals import Proposal

MAX_OFFERED_PROPOSALS = 20


def format_proposal(proposal: Proposal, limit: int = 1_000) -> Text:
    """Whole by default: an owner must see all that they say yes to."""
    notes = [listed(proposal.scope)] if proposal.scope else []
    if proposal.once_approved.private:
        notes.append(Text("private", "私密"))
    return Text.verbatim(f"{proposal.id} {shortened(proposal.text, limit)}").with_notes(notes)


def offer(notifier: Notifier, opening: Text, proposals: Sequence[Proposal]) -> Reply:
    shown, more = proposals[:MAX_OFFERED_PROPOSALS], len(proposals[MAX_OFFERED_PROPOSALS:])
    first, last = shown[0], shown[-1]
    lines = [opening, *map(format_proposal, shown)]
    if more:
        lines.append(Text(f"{more} more follow these: /proposals", f"处理完这些，还有 {more} 条：发「建议」查看"))
    lines.append(Text(f"Answer /yes {first.id} or /no {first.id}.", f"回复「同意 {first.id}」或「忽略 {first.id}」。"))
    if first is last:
        save, ignore = (Text("Save", "保存"), f"/yes {first.id}"), (Text("Ignore", "忽略"), f"/no {first.id}")
        return notifier.reply(Text.lines(lines), save, ignore)
    # A range would also take in any proposal between these that this message does not show.
    is_contiguous = last.number - first.number == len(shown) - 1
    all_ids = f"{first.id}-{last.id}" if is_contiguous else " ".join(str(proposal.number) for proposal in shown)
    for_all = [(Text("Save all", "全部保存"), f"/yes {all_ids}"), (Text("Ignore all", "全部忽略"), f"/no {all_ids}")]
    return notifier.reply(Text.lines(lines), *(for_all if len(all_ids) < 60 else []))

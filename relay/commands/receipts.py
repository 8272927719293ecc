"""Composes the receipt for a change: which agents have it, by what was read back, and buttons for what to do next."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from relay.agents.runtime import AGENTS_FILE, OVERFLOW_FILES
from relay.agents.team import Agent, all_agents
from relay.base import Text, counted, format_causes, listed, shortened
from relay.base.privacy import Audience
from relay.chat.reply import Reply
from relay.commands.delivery_status import DeliveryStatus
from relay.context import Context
from relay.messaging.notifier import Choice
from relay.rules.book import RuleBook
from relay.rules.history import Change
from relay.rules.marks import Mark, Marks, wording_key
from relay.rules.rule import MAX_RULE_CHARS, Rule
from relay.rules.similar import most_similar
from relay.rules.verdicts import Verdict
from relay.sync.copies import copies_of
from relay.sync.deliveries import CROWDED, Delivery, Place, load_deliveries, warning_text
from relay.sync.plan import OPTIONAL_FILES, belongs_in

CATCHES_UP = Text("The rest follows by itself once that is fixed.", "修好后会自动补上。")
MAX_CONFLICTS = 3
_MAX_RULES_NAMED = 10


def undo_button(change_id: int) -> Choice:
    return Text("Undo", "撤销"), f"/undo C{change_id}"


def quoted(rule: Rule, audience: Audience) -> Text:
    if not audience.may_see(rule):
        return Text.verbatim(rule.id)
    words = shortened(rule.text, 120)
    return Text(f'{rule.id} "{words}"', f"{rule.id}「{words}」")


def compose_receipt(
    context: Context, change_id: int, audience: str, notes: Sequence[Sequence[str]], echo: bool = True
) -> Reply:
    """`echo` is in receipts that an earlier release left in the outbox."""
    context.sync.ensure_revision(change_id)
    readers = Audience(audience)
    with context.database.read() as db:
        book, agents, read_back = RuleBook(db), all_agents(db), load_deliveries(db)
        change = book.history.change(change_id)
        assert change is not None
        named = change.rules[:_MAX_RULES_NAMED]
        earlier = {rule: book.history.version_before(rule.number, change.id) for rule in named}
        statuses = [DeliveryStatus.of(book.get(rule.number) or rule, change.id, agents, read_back) for rule in named]
        reworded = [rule for rule, old in earlier.items() if rule.active and (old is None or _adds_to(old, rule))]
        own = {rule.number for rule in change.rules}
        similar = [(rule, other) for rule in reworded if (other := most_similar(db, rule, readers, own))]
        effects = format_causes(side_effects(book, own, change.id, agents, read_back))
    lines = []
    for rule, status in zip(named, statuses, strict=True):
        in_full = change.kind in ("remember", "edit") and rule.active and readers.may_see(rule)
        name = Text.verbatim(rule.id) if in_full else quoted(rule, readers)
        lines.append(_headline(change, rule, earlier[rule], name, status))
        if in_full:  # On one line, as the agents get it, so that a wrong rule is seen at once.
            words = shortened(rule.text, MAX_RULE_CHARS)
            lines.append(Text(f'"{words}"', f"「{words}」"))
    if more := len(change.rules) - len(named):
        lines.append(Text(f"… and {counted(more, 'more rule')}.", f"……另有 {more} 条。"))
    lines += format_causes(chain(*(status.causes(readers) for status in statuses)))
    lines += [CATCHES_UP] if any(status.behind for status in statuses) else []
    lines += [*effects, *(Text(*note) for note in notes)]
    if change.kind in ("forget", "edit", "replace"):
        lines += _format_copies(earlier, context.team.agents)
    lines += ask_about_conflicts(context, similar, readers)
    return context.notifier.reply(Text.lines([*lines, *context.team.problems]), *_choices(change, similar, len(agents)))


def _adds_to(old: Rule, new: Rule) -> bool:
    """Whether the rule was reworded, or given to more agents."""
    return old.text != new.text or bool(old.scope and not (new.scope and set(new.scope) <= set(old.scope)))


def _headline(change: Change, rule: Rule, old: Rule | None, name: Text, status: DeliveryStatus) -> Text:
    if status.rule.active != rule.active:
        return Text(f"✓ {name.en} has changed again since.", f"✓ {name.zh} 之后又有了改动。".replace("」 ", "」"))
    opening, end = Text("Undone: ", "已撤销：") if change.kind == "undo" else Text("", ""), format_delivery(status)
    mark = "⚠" if status.withheld_from and len(status.withheld_from) == len(status.agents) else "✓"
    chinese = f"{mark} {opening.zh}{name.zh} {end.zh}。".replace("」 ", "」")
    parts = [Text(f"{mark} {opening.en}{name.en} {end.en}.", chinese)]
    if rule.active and old:
        if rule.count > old.count:
            parts.append(Text(f"Given {rule.count} times now.", f"这是第 {rule.count} 次。"))
        if rule.pinned and not old.pinned:
            in_soul = Text("Pinned: it comes first, and goes in SOUL.md too.", "已置顶：排在最前，也会写入 SOUL.md。")
            parts.append(Text("Pinned: it comes first.", "已置顶：排在最前。") if rule.private else in_soul)
        if old.pinned and not rule.pinned:
            parts.append(Text("No longer pinned.", "已取消置顶。"))
    return Text(" ".join(part.en for part in parts), "".join(part.zh for part in parts))


def format_delivery(status: DeliveryStatus, *, many: bool = False) -> Text:
    """What follows the rule's name, or the names of `many` with the same status."""
    be, it = ("are", "them in full") if many else ("is", "all of it")
    rule, total, complete = status.rule, len(status.agents), status.complete
    if len(complete) < total:
        who = Text(f"{len(complete)} of {counted(total, 'agent')}", f" {len(complete)}/{total} 个 Agent")
    elif rule.scope or total == 1:
        who = Text(listed(complete).en, f" {listed(complete).zh}")
    else:
        who = Text(f"all {total} agents", f"全部 {total} 个 Agent")
    if not rule.active:
        return Text(f"{be} removed from {who.en}", f"已从{who.zh} 删除") if total else Text(f"{be} removed", "已删除")
    if complete:
        privately = Text(", for private chats only", "，仅用于私聊") if rule.private else Text("", "")
        return Text(f"{be} with {who.en}{privately.en}", f"已同步给{who.zh}{privately.zh}")
    if total and len(status.withheld_from) == total:
        return Text(f"{be} saved, but given to no agent", "已保存，但没有给任何 Agent")
    gaps = chain(status.behind.values(), status.left_out.values())
    is_only_openclaw = total and not any(agent.is_connected for agent in status.agents)
    if is_only_openclaw and not rule.private and all(AGENTS_FILE not in files for files in gaps):
        return Text(f"{be} in AGENTS.md for {counted(total, 'agent')}", f"已写入 {total} 个 Agent 的 AGENTS.md")
    return Text(f"{be} saved, but no agent has {it} yet", "已保存，但还没有完整同步给任何 Agent")


def side_effects(
    book: RuleBook, own: Iterable[int], since: int, agents: Sequence[Agent], read_back: Mapping[Place, Delivery]
) -> Iterator[tuple[Text, str]]:
    """What making room for the `own` rules, from the change `since` on, did to other rules and the agents' text."""
    known: dict[int, Rule | None] = dict.fromkeys(own)
    for agent in agents:
        for file in agent.runtime.loaded_files:
            delivery = read_back.get((agent.host, agent.id, file), Delivery())
            if delivery.warnings.get(CROWDED, -1) >= since:
                yield warning_text(CROWDED, file, agent.runtime), agent.label
            dropped = [one for one in delivery.dropped[:_MAX_RULES_NAMED] if one not in delivery.rejected]
            dropped = [] if file in OPTIONAL_FILES else dropped
            known |= {number: book.get(number) for number in dropped if number not in known}
            if pushed := [rule for rule in map(known.get, dropped) if rule and belongs_in(rule, agent, file)]:
                ids, instead = listed(rule.id for rule in pushed), OVERFLOW_FILES[pushed[0].private]
                name = agent.runtime.files[file]
                en, zh = f"{name} is full, so {ids.en} moved to {instead}", f"{name} 已满，{ids.zh} 移到了 {instead}"
                yield Text(en, zh), agent.label


def _format_copies(earlier: Mapping[Rule, Rule | None], agents: Sequence[Agent]) -> Iterator[Text]:
    for rule, old in earlier.items():
        if old and (old.text != rule.text or not rule.active) and (places := list(copies_of(old.text, agents))):
            where = listed(places, 6)
            yield Text(
                f"Agents seem to have copied {rule.id} into their own text, which I never edit: {where.en}.",
                f"Agent 似乎把 {rule.id} 抄进了自己的文字里，那些我不会改：{where.zh}。",
            )


def ask_about_conflicts(context: Context, similar: Sequence[tuple[Rule, Rule]], audience: Audience) -> list[Text]:
    """A receipt's questions about the first few pairs. They are marked, so that no follow-up asks them again."""
    if not (shown := similar[:MAX_CONFLICTS]):
        return []
    with context.database.write() as db:
        Marks(db).add(Mark.ASKED, [wording_key(*pair) for pair in shown], context.now())
    return [format_conflict(rule, other, audience) for rule, other in shown]


def format_conflict(rule: Rule, other: Rule, audience: Audience, verdict: Verdict | None = None) -> Text:
    """With the model's verdict it is a message of its own, so it quotes the new rule too."""
    standing = Text("which is private", "它是私密的") if other.private else Text("which is shared", "它不是私密的")
    old = quoted(other, audience).with_notes([standing] * (rule.private != other.private))
    new = quoted(rule, audience)
    finding = {
        None: Text(f"{rule.id} may repeat or contradict {old.en}.", f"{rule.id} 可能与 {old.zh}重复或冲突。"),
        Verdict.SAME: Text(f"{new.en} seems to repeat {old.en}.", f"{new.zh}似乎和 {old.zh}是一个意思。"),
        Verdict.OPPOSITE: Text(f"{new.en} seems to contradict {old.en}.", f"{new.zh}似乎和 {old.zh}矛盾。"),
    }[verdict]
    ids = f"{other.id} {rule.id}"
    return finding.then(
        Text(
            f" Both stand, unless you /replace {ids} or /same {ids}.",
            f"目前两条都生效；可发「替换 {ids}」或「合并 {ids}」。",
        )
    )


def conflict_choices(rule: Rule, other: Rule) -> Iterator[Choice]:
    yield Text(f"Replace {other.id}", f"替换 {other.id}"), f"/replace {other.id} {rule.id}"
    yield Text("Same rule", "是同一条"), f"/same {other.id} {rule.id}"
    yield Text("Keep both", "都保留"), f"/keep {other.id} {rule.id}"


def _choices(change: Change, similar: Sequence[tuple[Rule, Rule]], team_size: int) -> Iterator[Choice]:
    if change.kind == "undo":
        return
    if len(similar) == 1:
        yield from conflict_choices(*similar[0])
    if change.kind in ("remember", "scope") and len(change.rules) == 1 and team_size > 1:
        (rule,) = change.rules
        widen = Text("All agents", "给所有 Agent"), f"/scope {rule.id} all"
        yield widen if rule.scope else (Text("Only some…", "只给部分…"), f"/scope {rule.id}")
    yield undo_button(change.id)

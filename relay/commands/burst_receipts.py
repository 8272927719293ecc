"""Composes one receipt for a burst of corrections, with the rules grouped by delivery status."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from relay.agents.runtime import OVERFLOW_FILES
from relay.agents.team import all_agents
from relay.base import Text, format_causes, listed
from relay.base.privacy import Audience
from relay.chat.reply import Reply
from relay.commands.delivery_status import DeliveryStatus
from relay.commands.receipts import (
    CATCHES_UP,
    MAX_CONFLICTS,
    ask_about_conflicts,
    format_delivery,
    quoted,
    side_effects,
)
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.rule import Rule, format_id_ranges
from relay.rules.similar import SimilarRules
from relay.sync.deliveries import load_deliveries

_MAX_LISTED_RULES = 20
_MAX_NOTES = 3


def compose_burst_receipt(context: Context, each: Sequence[Mapping[str, Any]]) -> Reply:
    """`each` holds the arguments of the receipts that this one stands for."""
    notes = {one["change_id"]: [Text(*note) for note in one["notes"]] for one in each}
    audience = Audience.of_chat(private=all(Audience(one["audience"]) is Audience.OWNER for one in each))
    context.sync.ensure_revision(max(notes))
    with context.database.read() as db:
        book, agents, deliveries = RuleBook(db), all_agents(db), load_deliveries(db)
        given = book.history.rules_changed_by(list(notes))
        last_change = {rule.number: change_id for change_id, rule in given}
        rules = book.numbered(list(last_change))
        statuses = [DeliveryStatus.of(rule, last_change[rule.number], agents, deliveries) for rule in rules]
        new = {rule.number for _, rule in given if rule.count == 1}
        pairs = SimilarRules(db, audience).pairs_for(rule for rule in rules if rule.active and rule.number in new)
        effects = format_causes(side_effects(book, last_change, min(notes), agents, deliveries))
    lines = [Text(f"✓ {len(each):,} corrections.", f"✓ 收到 {len(each):,} 条纠正。"), *_format_statuses(statuses)]
    lines += [quoted(rule, audience) for rule in rules[:_MAX_LISTED_RULES] if rule.active and audience.may_see(rule)]
    lines += format_causes(chain(*(replace(status, left_out={}).causes(audience) for status in statuses)))
    lines += [CATCHES_UP] if any(status.behind for status in statuses) else []
    lines += [*format_causes(_overflow_causes(statuses)), *effects]
    lines += _format_repeats([(rule, notes[change_id]) for change_id, rule in given if rule.count > 1])
    lines += ask_about_conflicts(context, pairs, audience)
    if more := [f"{rule.id}/{other.id}" for rule, other in pairs[MAX_CONFLICTS:]]:
        ids = listed(more, _MAX_LISTED_RULES)
        lines.append(
            Text(
                f"These may clash too: {ids.en}. /review goes through them.",
                f"这些也可能重复或冲突：{ids.zh}。发「整理规则」可逐个处理。",
            )
        )
    lines.append(Text("/rules shows them, and /forget removes one.", "发「规则」可查看，发「忘掉」加编号可删除。"))
    return context.notifier.reply(Text.lines([*lines, *context.team.problems]))


def _format_statuses(statuses: Sequence[DeliveryStatus]) -> Iterator[Text]:
    by_status = defaultdict[Text, list[DeliveryStatus]](list)
    for status in statuses:
        by_status[format_delivery(status)].append(status)
    for group in by_status.values():
        ids = format_id_ranges(status.rule.number for status in group)
        shared = format_delivery(group[0], many=len(group) > 1)
        yield Text(f"{ids.en} {shared.en}.", f"{ids.zh} {shared.zh}。")


def _overflow_causes(statuses: Sequence[DeliveryStatus]) -> Iterator[tuple[Text, str]]:
    left_out = defaultdict[tuple[str, bool], list[Sequence[str]]](list)
    for status in statuses:
        for agent, files in status.left_out.items():
            left_out[agent, status.rule.private].append(files)
    for (agent, private), of_each in left_out.items():
        names, instead = listed(sorted(set(chain(*of_each)))), OVERFLOW_FILES[private]
        no_room = Text(
            f"no room in {names.en} for {len(of_each):,} of them, so see {instead}, which an agent may not open; "
            "/pin those that matter or /forget others",
            f"{names.zh} 放不下其中 {len(of_each):,} 条，只能放进 {instead}，Agent 不一定会看；"
            "可以「置顶」要紧的或「忘掉」别的",
        )
        yield no_room, agent


def _format_repeats(repeated: Sequence[tuple[Rule, Sequence[Text]]]) -> Iterator[Text]:
    latest = {rule.number: rule for rule, _ in repeated}.values()
    if not latest:
        return
    counts = listed((f"{rule.id} ×{rule.count}" for rule in latest), _MAX_LISTED_RULES)
    yield Text(f"Given before: {counts.en}.", f"以前说过：{counts.zh}。")
    if pinned := [rule.id for rule in latest if rule.pinned]:
        ids = listed(pinned, _MAX_LISTED_RULES)
        yield Text(f"Pinned: {ids.en}.", f"已置顶：{ids.zh}。")
    # The first time that it was repeated is the one that says why it was missed.
    first_notes = {rule.id: notes for rule, notes in reversed(repeated)}
    noted = defaultdict[Text, list[str]](list)
    for rule in latest:
        if first_notes[rule.id]:
            noted[Text.lines(first_notes[rule.id])].append(rule.id)
    for note, about in list(noted.items())[:_MAX_NOTES]:
        yield listed(about).then(Text(": ", "：")).then(note)

"""The model's part of the status, the pruning of its cache, and the one offer of it to an existing home."""

from dataclasses import asdict
from functools import partial

from sqlalchemy import Connection, select

from relay.agents.openclaw.plugin_install import plugin_installed
from relay.base import Text
from relay.bus.feature import Feature
from relay.bus.status import Finding
from relay.context import Context
from relay.messaging.owners import Owners
from relay.store.model_meter import format_cap_reached, usage_on
from relay.store.tables.model import due_offers

TOKENS_PER_CALL = 1_600
NO_MODEL = Text(
    "No model: the briefing quotes notes instead of summing them up, few corrections are noticed, only explicit "
    "decisions are distilled, and there are no facts from chat, wiki summaries or answers from /recall.",
    "没有配置模型：简报只摘录笔记而不做总结，能发现的纠正较少，只提炼明确的决定，"
    "也没有对话里的事实、Wiki 概述和回忆的直接回答。",
)
_OFFER = "borrowed_model"
_HOW_TO_ACCEPT = Text(
    "It stays off until you run `sayonce plugin install` and then `sayonce init`, which asks. I will not mention it "
    "again.",
    "目前没有开启。如需开启，请先运行 `sayonce plugin install`，再运行 `sayonce init` 并确认。这条提醒只发一次。",
)


def model_feature(context: Context) -> Feature:
    tasks = [context.model_meter.prune, _Offer(context).make_if_due]
    return Feature(findings=[partial(_finding, context)], periodic_tasks=tasks)


def format_offer(daily_calls: int) -> Text:
    """What borrowing does, and what it costs."""
    return Text(
        "sayonce can borrow the model that each agent already has in OpenClaw, with no new key, to understand your "
        "corrections and write better briefings and journals. An agent's conversations go only to its own model.\n"
        f"It costs about one call of roughly {TOKENS_PER_CALL:,} tokens for each message, or burst of messages, that "
        f"you send an agent, plus the nightly jobs, and at most {daily_calls:,} calls a day.",
        "sayonce 可以借用各个 Agent 在 OpenClaw 里已有的模型来理解你的纠正，简报和日志也会写得更好，不需要新的密钥。"
        "每个 Agent 的对话只会发给它自己的模型。\n"
        f"费用：你每给 Agent 发一条（或连续几条）消息，大约调用一次，约 {TOKENS_PER_CALL:,} 个 token；"
        f"另有夜间任务。每天最多调用 {daily_calls:,} 次。",
    )


def mark_offered(db: Connection) -> bool:
    """Whether the offer was still due."""
    return bool(db.execute(due_offers.delete().filter_by(name=_OFFER)).rowcount)


class _Offer:
    """Tells the owners of a home from before the borrowed model, once it has the plugin and a chat to tell them in."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._may_be_due = not (context.options.model or context.options.model.borrows)

    def make_if_due(self) -> None:
        context = self._context
        if not (self._may_be_due and plugin_installed(context.openclaw)):
            return
        with context.database.read() as db:
            self._may_be_due = db.execute(select(due_offers).filter_by(name=_OFFER)).first() is not None
            if not (self._may_be_due and Owners(db, context.options).private_chats()):
                return
        with context.database.write() as db:
            if mark_offered(db):
                notice = Text.lines([format_offer(context.options.daily_calls), _HOW_TO_ACCEPT])
                context.notifier.tell_owners(db, f"offer:{_OFFER}", notice)


def _finding(context: Context, db: Connection) -> Finding:
    usage, cap = usage_on(db, context.local_now().date()), context.options.daily_calls
    kind = "openclaw" if context.model.borrows else "endpoint" if context.model else None
    lines, tokens = [], usage.input_tokens + usage.output_tokens
    if kind or usage.calls:
        line = Text(
            f"Model: {usage.calls:,} of {cap:,} calls today, {tokens:,} tokens",
            f"模型：今天调用 {usage.calls:,}/{cap:,} 次，{tokens:,} 个 token",
        )
        notes = [Text("estimated", "估算")] if usage.tokens_estimated else []
        lines.append(line.with_notes(notes).then(Text(".", "。")))
    if not kind:
        lines.append(NO_MODEL.then(Text(" `sayonce init` offers one.", "运行 `sayonce init` 可以配置。")))
    if is_capped := bool(kind or usage.calls) and usage.calls >= cap:
        reached = format_cap_reached(cap)
        lines.append(Text(f"⚠ {reached.en[0].upper()}{reached.en[1:]}.", f"⚠ {reached.zh}。"))
    return Finding("model", asdict(usage) | {"kind": kind, "daily_calls": cap, "capped": is_capped}, lines)

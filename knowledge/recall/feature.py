"""Registers recall with the bus: /recall, /share, periodic indexing, and the status of the index."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from knowledge.recall.access import RecallAudience, audience_for, set_open, withheld_agents
from knowledge.recall.recall import DEFAULT_HITS, Recall
from knowledge.recall.replies import format_answer
from relay.base import Chat, Text, UsageError, half_width
from relay.base.redaction import masked
from relay.bus.feature import Feature, Route
from relay.bus.status import Finding, marked
from relay.chat.reply import Reply
from relay.commands.command import Answer, Command, Request
from relay.context import Context
from relay.messaging.outbox import DeferredReply

_HERE = ("here", "on", "这里", "這裡", "开启", "開啟")
_OFF = ("off", "stop", "关闭", "關閉", "取消")

_NO_QUERY = Text("Say what to look for: /recall camera quote", "请写要找的内容，例如：回忆 相机报价")
_STILL_INDEXING = Text("Some files are not indexed yet, so there may be more.", "还有文件没索引完，结果可能不全。")
_CLOSED = Text(
    "Only shared rules are recalled here. /share here opens agents' notes to this chat.",
    "这里只能回忆共享的规则。发「共享 这里」可向这个聊天开放 Agent 的笔记。",
)
_OPEN = Text(
    "Agents' notes and memory can be recalled here, and everyone in this chat may see them. Private rules and "
    "contact details stay out. /share off stops it.",
    "这里可以回忆 Agent 的笔记和记忆，聊天里的所有人都可能看到；私密规则和联系方式除外。发「共享 关闭」可停止。",
)
_OWN = Text(
    "This is your own chat, so recall shows everything. Send /share in the group that you mean.",
    "这是你的私聊，回忆本来就能看到全部内容。请到想设置的群里发「共享」。",
)


class _RecallQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    q: str
    limit: int = Field(default=DEFAULT_HITS, ge=1, le=100)


def recall_feature(context: Context, recall: Recall) -> Feature:
    def finding(_: Connection) -> Finding:
        causes = [recall.trouble.text] if recall.trouble else []
        data = [cause[context.options.language] for cause in causes]
        return Finding("recall", data, [marked(cause, well=False) for cause in causes], not causes, private=True)

    def indexing(_: Connection) -> Finding:
        progress = recall.progress()
        return Finding("indexing", progress and progress._asdict(), [progress.text] if progress else [])

    search = Command(
        "recall",
        ("回忆", "回憶"),
        Text("QUERY", "关键词"),
        Text("Ask about the rules, the facts and every agent's notes", "查询规则、事实和所有 Agent 的笔记"),
        _recall,
    )
    # With a pause after it, 回忆 takes any words. Without one it only begins a sentence.
    spoken = replace(
        search, name="回忆 ", other_names=("回憶 ", "回忆:", "回憶:", "recall:"), bare="(?s).+", in_menu=False
    )
    share = Command(
        "share",
        ("共享",),
        Text("[here | off]", "[这里｜关闭]"),
        Text("Open agents' notes to this group, or close them", "向这个群开放或关闭 Agent 的笔记"),
        _share,
        bare="|".join(_HERE + _OFF),
    )
    return Feature(
        commands=[search, spoken, share],
        composers={"recall": partial(_compose, context, recall)},
        periodic_tasks=[recall.update_briefly],
        findings=[finding, indexing],
        routes=[Route("GET", "/recall", _RecallQuery, partial(_search, context, recall))],
    )


def _search(context: Context, recall: Recall, query: _RecallQuery) -> object:
    warnings = list[Text]()
    hits = recall.search(query.q, RecallAudience.OWNER, limit=query.limit, warn=warnings.append)
    warning = {"warning": Text.lines(warnings)[context.options.language]} if warnings else {}
    return {"hits": [hit.as_json() for hit in hits], **warning}


def _recall(request: Request) -> Answer:
    if not request.argument.strip():
        raise UsageError(_NO_QUERY)
    parameters = {"query": masked(request.argument), "chat": str(request.message.chat), "own": request.message.private}
    return DeferredReply("recall", parameters)


def _compose(context: Context, recall: Recall, query: str, chat: str, own: bool) -> Reply:
    with context.database.read() as db:
        audience = audience_for(db, context.options, Chat.parse(chat), owners_own=own)
        withheld = withheld_agents(context, db, Chat.parse(chat))
    lines = [format_answer(context, recall, query, audience, withheld, in_chat=True)]
    if audience is RecallAudience.CLOSED:
        lines.append(_CLOSED)
    elif not recall.is_current:
        lines.append(_STILL_INDEXING)
    return context.notifier.reply(Text.lines(lines))


def _share(request: Request) -> Answer:
    asked, message = half_width(request.argument).lower().strip(" .。!"), request.message
    if message.private:
        return request.reply(_OWN)
    if asked in _HERE + _OFF:
        for chat in filter(None, (message.chat, message.same_as)):
            set_open(request.db, chat, allowed=asked in _HERE)
    elif asked:
        raise UsageError(Text("Send /share here or /share off.", "请发「共享 这里」或「共享 关闭」。"))
    audience = audience_for(request.db, request.context.options, message.chat, owners_own=False)
    state = _OPEN if audience is RecallAudience.OPEN else _CLOSED
    return request.reply(marked(state, well=True) if asked else state)

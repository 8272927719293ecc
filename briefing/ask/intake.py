"""Takes an owner's answer to an item, or /ask, and stores it for the agent. It runs in the message's transaction."""

import hashlib
import re
from dataclasses import replace
from functools import partial

from briefing.ask.agents import agent_called, agent_of_item, split_name
from briefing.ask.lookup import list_questions, show_question
from briefing.ask.parsing import ItemAnswer, answers_in, item_ids_in, opening_item
from briefing.ask.prompt import prompt_for
from briefing.ask.questions import Question, Questions
from briefing.ask.recognition import answer_in, is_item, is_recent, mistyped_numbers
from briefing.ask.replies import group_may_see
from briefing.commands import snooze
from briefing.item_store import ItemStore, StoredItem
from relay.agents.team import Agent, agent_id_of
from relay.base import API, TERMINAL, Text, UsageError, UserError, half_width
from relay.base.redaction import masked
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.command import Answer, Request
from relay.commands.help import reply_to_late_edit
from relay.commands.intent import Intent
from relay.context import Context
from relay.messaging.deduplication import key_of
from relay.store.hosts import format_host_offline

MAX_WORDS_CHARS = 8_000
_ONLY_IN_A_CHAT = Text(
    "Only an owner in a chat can pass words to an agent. Send that to the bot.",
    "只有主人在聊天里才能转告 Agent，请把这条发给机器人。",
)
_TOO_LONG = Text(
    f"That is over {MAX_WORDS_CHARS:,} characters, so I did not pass it on. Send it in parts.",
    f"这条超过了 {MAX_WORDS_CHARS} 字，没有转告。请分几条发送。",
)
_HOLDS_A_CREDENTIAL = Text(
    "That holds a password or a key, so I did not pass it on. Put it where the agent reads its secrets, and say so.",
    "这条里有密码或密钥，没有转告。请把它放到 Agent 读取密钥的地方，再告诉它。",
)


def recognise_answer(context: Context, message: Message) -> Intent | None:
    if not (found := answer_in(context, message)):
        return None
    called, words = found
    return Intent(_answer_items, words, called, is_explicit=message.addressed, dedup_action="ask")


def ask(request: Request) -> Answer:
    """/ask AGENT TEXT, /ask AGENT N1 TEXT, /ask N1 TEXT, /ask Q7 and /ask."""
    _require_a_chat(request)
    argument = request.argument.strip()
    if not argument:
        return list_questions(request)
    if (shown := re.fullmatch(r"(?i)q ?([0-9]{1,9})[.。]?", half_width(argument))) and not request.names.knows(
        argument
    ):
        return show_question(request, int(shown[1]))
    if opening_item(argument) is not None and not request.names.knows(argument.split()[0]):
        return _answer_items(request)
    name, words = split_name(request, argument)
    agent, number = agent_called(request, name), opening_item(words)
    if number is not None and is_recent(request.context, _item_store(request).find(number)):
        return _answer_items(replace(request, argument=words), agent)
    if _was_passed_on(request):
        return reply_to_late_edit(request)
    if not words:
        raise UsageError(Text(f"Add what to tell it: /ask {name} TEXT", f"请写上要说的话：问 {name} 内容"))
    return request.reply(_pass_on(request, agent, words, None))


def _answer_items(request: Request, agent: Agent | None = None) -> Answer:
    """Each item stands alone: one that cannot be passed on does not hold back the others."""
    _require_a_chat(request)
    if _was_passed_on(request):
        return reply_to_late_edit(request)
    if request.scope:
        agent = agent_called(request, *request.scope)
    is_known = partial(is_item, request.context, request.db)
    answers = answers_in(request.argument, is_known, mistyped_numbers(request.context, request.db, request.message))
    lines = []
    for answer in answers:
        try:
            line = _answer_item(request, answer, agent, is_alone=len(answers) == 1)
        except UserError as refusal:
            line = refusal.text
        lines.append(line)
    mentioned = set(item_ids_in(request.argument)) - {answer.number for answer in answers}
    lines += map(_ask_whether_meant, filter(is_known, sorted(mentioned)))
    return request.reply(Text.lines(lines))


def _ask_whether_meant(number: int) -> Text:
    return Text(
        f"Did you mean to answer N{number} too? If so, send that by itself: N{number} TEXT",
        f"也要答复 N{number} 吗？是的话请单独发送：N{number} 内容",
    )


def _answer_item(request: Request, answer: ItemAnswer, agent: Agent | None, *, is_alone: bool) -> Text:
    item = _item_store(request).item(answer.number)
    if not answer.words:
        raise UsageError(
            Text(f"Put your answer after the number: {item.id} TEXT", f"请在编号后面写上你的答复：{item.id} 内容")
        )
    if not agent and answer.dismisses:
        dismissed = snooze("", replace(request, argument=item.id))
        assert isinstance(dismissed, Reply)
        return Text.verbatim(dismissed.text)
    passed = _pass_on(request, agent or agent_of_item(request, item), answer.words, item)
    _item_store(request).set_answered(item.digest, answered=True)
    return passed if is_alone else Text(f"{item.id}: {passed.en}", f"{item.id}：{passed.zh}")


def _pass_on(request: Request, agent: Agent, words: str, item: StoredItem | None) -> Text:
    context, message, store = request.context, request.message, Questions(request.db)
    if len(words) > MAX_WORDS_CHARS:
        raise UserError(_TOO_LONG)
    if masked(words, certain=True) != words:
        raise UserError(_HOLDS_A_CREDENTIAL)
    words, in_group = words.replace("\0", ""), not message.private
    about = item.words[context.options.language] if item and item.words else ""
    # Nobody knows whether an item without its words was private.
    is_private_item = item is not None and (item.private or item.words is None)
    sources = {agent.id, *map(agent_id_of, item.agents if item else ())}
    is_shared = in_group and not (is_private_item or context.openclaw.is_before_2026_8())
    is_shared = is_shared and all(
        group_may_see(context, request.db, message.chat, one, words, about) for one in sources
    )
    store.save(
        Question(
            f"{_origin(message)}-{item.number if item else 0}",
            store.next_number(),
            agent.host,
            agent.id,
            message.chat,
            message.sender_id,
            in_group=in_group,
            private=not is_shared,
            item_id=item.id if item else "",
            item_digest=item.digest if item else "",
            words=words,
            prompt=prompt_for(context, message, words, item),
            asked_at=context.now(),
        )
    )
    if agent.host_is_off and agent.host != context.options.host:
        off = format_host_offline(agent.host)
        return Text(
            f"Kept for {agent.label}: {off.en}. It gets this if that host is back within a day.",
            f"已为 {agent.label} 暂存：{off.zh}。一天之内恢复就会转告。",
        )
    passed = Text(f"Passed to {agent.label}.", f"已转告 {agent.label}。")
    privately = Text(" Its answer will come to you privately.", "它的回答会私聊发给你。")
    return passed.then(privately) if in_group and not is_shared else passed


def _require_a_chat(request: Request) -> None:
    """Agents can use the API and the terminal."""
    if request.message.chat.platform in (API, TERMINAL):
        raise UsageError(_ONLY_IN_A_CHAT)


def _origin(message: Message) -> str:
    return hashlib.sha256(key_of(replace(message, edited_at=None)).encode()).hexdigest()[:16]


def _was_passed_on(request: Request) -> bool:
    return Questions(request.db).any_from(_origin(request.message))


def _item_store(request: Request) -> ItemStore:
    return ItemStore(request.db, request.context.now())

"""Words what became of a question, and decides which chat may read it."""

from sqlalchemy import Connection

from briefing.ask.questions import Question, QuestionState
from knowledge.recall.access import withheld_agents
from relay.base import Chat, Text
from relay.base.privacy import Audience
from relay.chat.message import Message
from relay.context import Context
from relay.messaging.owners import Owners
from relay.rules.private import PrivateTexts

_MAX_POSTED_CHARS = 3_500


def group_may_see(context: Context, db: Connection, chat: Chat, agent_id: str, *texts: str) -> bool:
    """Whether a group may hear from this agent at all, and these texts in particular."""
    if agent_id in withheld_agents(context, db, chat):
        return False
    return not PrivateTexts(db, context.now()).are_repeated_in(*texts)


def may_show_in_its_group(context: Context, db: Connection, question: Question) -> bool:
    """Whether the group in which it was asked may read the outcome."""
    texts = (question.words, question.answer, question.failure.en if question.failure else "")
    return not question.private and group_may_see(context, db, question.chat, question.agent, *texts)


def format_subject(question: Question) -> Text:
    about = question.item_id or question.label
    return Text(f"{question.agent}, on {about}", f"{question.agent}（{about}）")


def format_outcome(question: Question, audience: Audience, *, whole: bool = False) -> Text:
    subject, again = format_subject(question), f"/ask {question.label}"
    if question.failure:
        cause = Text(audience.redacted(question.failure.en), audience.redacted(question.failure.zh))
        return _format_failure(question, Text(f": {cause.en}", f"：{cause.zh}"))
    if question.state is not QuestionState.ANSWERED:
        return Text(f"{subject.en}: no answer yet.", f"{subject.zh}：还没有回答。")
    if not question.answer:
        return Text(
            f"{subject.en}: it got your words, and chose not to reply.", f"{subject.zh}：已收到你的话，但没有回复。"
        )
    answer = audience.redacted(question.answer)
    shown = answer if whole else answer[:_MAX_POSTED_CHARS]
    lines = [Text(f"{subject.en}:\n{shown}", f"{subject.zh}：\n{shown}")]
    if more := len(answer) - len(shown):
        lines.append(Text(f"… and {more:,} more characters. All of it: {again}", f"……还有 {more} 字。看全文：{again}"))
    return Text.lines(lines)


def post_notice(context: Context, db: Connection, question: Question, occasion: str, notice: Text) -> None:
    """Posts to the chat in which the question was asked, once for each occasion."""
    context.notifier.tell(db, [question.chat], f"ask:{question.id}:{occasion}", context.notifier.reply(notice))


def post_outcome(context: Context, db: Connection, question: Question) -> None:
    full = format_outcome(question, Audience.OWNER)
    if not (question.in_group and (question.answer or question.failure)):
        post_notice(context, db, question, "outcome", full)
        return
    if may_show_in_its_group(context, db, question):
        shown = format_outcome(question, Audience.SHARED)
        is_masked = Audience.SHARED.redacted(question.answer) != question.answer
        why = Text("Some details are masked here.", "部分信息在这里已隐去。") if is_masked else None
    else:
        subject = format_subject(question)
        answered = Text(f"{subject.en}: it has answered.", f"{subject.zh}：已经回答。")
        shown = _format_failure(question, Text("", "")) if question.failure else answered
        why = Text("The rest is not for this chat.", "详情不便在这个聊天里显示。")
    if why:
        asker = Message(question.chat, "", question.sender, "", "", question.asked_at, private=False, addressed=True)
        chats = Owners(db, context.options).private_chats_of(asker)
        context.notifier.tell(db, chats, f"ask:{question.id}:private", context.notifier.reply(full))
        again = f"/ask {question.label}"
        sent = Text(
            f" I am sending it to you privately, where {again} shows it too.",
            f"我会私聊发给你，也可私聊发 {again} 查看。",
        )
        unsent = Text(f" To read it, send me {again} in a private chat.", f"请私聊我发 {again} 查看。")
        shown = Text.lines([shown, why.then(sent if chats else unsent)])
    post_notice(context, db, question, "outcome", shown)


def _format_failure(question: Question, cause: Text) -> Text:
    subject, item = format_subject(question), question.item_id
    still_open = Text(f" {item} stays open.", f"{item} 仍会提醒。") if item else Text("", "")
    return Text(
        f"⚠ {subject.en}: no answer{cause.en}.{still_open.en} "
        f"Send it again to retry; /ask {question.label} has your words.",
        f"⚠ {subject.zh}：没有得到回答{cause.zh}。{still_open.zh}可以重新发一次；你的原话见 /ask {question.label}",
    )

"""Shows earlier questions and their answers: /ask alone, and /ask Q7."""

from briefing.ask.questions import Question, Questions, QuestionState
from briefing.ask.replies import format_outcome, format_subject, may_show_in_its_group
from relay.base import Text, UserError, shortened
from relay.chat.reply import Reply
from relay.commands.command import Request

_MAX_LISTED = 5
_USAGE = Text(
    "To pass words to an agent: /ask AGENT TEXT. To answer an item of the briefing: N1 TEXT",
    "转告一个 Agent：/ask Agent名 内容。答复简报里的某一项：N1 内容",
)
_STATES = {QuestionState.ANSWERED: Text("answered", "已回答"), QuestionState.FAILED: Text("failed", "失败")}


def list_questions(request: Request) -> Reply:
    latest = Questions(request.db).latest(_MAX_LISTED) if request.message.private else []
    return request.reply(Text.lines([_USAGE, *map(_format_line, latest)]))


def show_question(request: Request, number: int) -> Reply:
    if not (question := Questions(request.db).numbered(number)):
        raise UserError(Text(f"There is no question Q{number}. /ask lists them.", f"没有 Q{number}。发 /ask 可查看。"))
    is_its_group = question.chat == request.message.chat and may_show_in_its_group(
        request.context, request.db, question
    )
    if not (request.message.private or is_its_group):
        raise UserError(Text("That is not for this chat. Ask me in a private one.", "这条不便在这里显示，请私聊问我。"))
    words = request.audience.redacted(question.words)
    said = Text(f"You said: {words}", f"你说：{words}")
    return request.reply(Text.lines([said, format_outcome(question, request.audience, whole=True)]))


def _format_line(question: Question) -> Text:
    subject, words = format_subject(question), shortened(question.words, 40)
    state, command = _STATES.get(question.state, Text("no answer yet", "还没有回答")), f"/ask {question.label}"
    return Text(f"{command} · {subject.en}: {words} ({state.en})", f"{command} · {subject.zh}：{words}（{state.zh}）")

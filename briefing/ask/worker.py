"""Hands this host's stored questions to their agents, and posts what comes of them."""

import hashlib
import logging
from datetime import datetime, timedelta
from typing import Any

from briefing.ask.questions import Question, Questions, QuestionState
from briefing.ask.replies import format_subject, may_show_in_its_group, post_notice, post_outcome
from briefing.item_store import ItemStore
from relay.agents.openclaw.session import AgentSession, TurnProgress, TurnState
from relay.base import UNEXPECTED, Text, UserError
from relay.base.privacy import Audience
from relay.context import Context
from relay.store.database import DatabaseUnavailable
from relay.store.hosts import format_host_offline

_GIVE_UP_AFTER = timedelta(days=1)
_SLOW_AFTER = timedelta(minutes=3)
# How long a session must be seen to stand still before we conclude that a message or a run was lost.
_LOST_AFTER = timedelta(minutes=2)
_MAX_ATTEMPTS = 3
_LOOK_OFTEN_FOR = timedelta(minutes=1)
_MAX_PAUSE = timedelta(seconds=30)
_KEPT_FOR = timedelta(days=30)

_NOT_TAKEN = Text(
    "OpenClaw did not take the message; see `openclaw logs`", "OpenClaw 没有接收这条消息，请查看 `openclaw logs`"
)
_INTERRUPTED = Text(
    "its run was cut off, and may have done part of the work; see `openclaw logs`",
    "它的运行中断了，可能已经做了一部分，请查看 `openclaw logs`",
)
_STILL_BUSY = Text("it was still busy after a day", "过了一天它还在忙")

log = logging.getLogger(__name__)


class Worker:
    """A model task. It never waits for an agent: each round takes one look at each session that has a question."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._looked_at: dict[str, datetime] = {}
        self._still_since: dict[str, datetime] = {}
        self._pruned_at: datetime | None = None

    def run(self) -> None:
        with self._context.database.read() as db:
            unanswered = Questions(db).open()
        # An answer is whatever ends its session's history, so a session takes one question at a time.
        turns: dict[tuple[str, str], Question] = {}
        for question in sorted(unanswered, key=lambda one: one.state is QuestionState.WAITING):
            if question.host == self._context.options.host:
                turns.setdefault((question.agent, _session_name(question)), question)
            elif question.state is QuestionState.WAITING and self._age(question) > _GIVE_UP_AFTER:
                self._finish(question, failure=format_host_offline(question.host))
        for question in filter(self._is_due, turns.values()):
            try:
                self._advance(question)
            except DatabaseUnavailable:
                raise
            except UserError as error:
                self._report_trouble(question, error.text)
            except Exception:  # One question must not hold up the others.
                log.exception("Could not pass %s on", question.label)
                self._report_trouble(question, UNEXPECTED)
        self._prune()

    def _is_due(self, question: Question) -> bool:
        now, age = self._context.now(), self._age(question)
        last = self._looked_at.get(question.id)
        if last and age > _LOOK_OFTEN_FOR and abs(now - last) < min(age / 20, _MAX_PAUSE):
            return False
        self._looked_at[question.id] = now
        return True

    def _advance(self, question: Question) -> None:
        if question.state is QuestionState.WAITING and not question.private and not self._may_run_in_group(question):
            self._change(question, private=True)
            return
        name = _session_name(question)
        session = AgentSession(self._context.openclaw, question.agent, name, in_group=not question.private)
        progress = session.progress(question.id, question.sent_at)
        if progress.state is TurnState.ANSWERED:
            self._finish(question, answer=Audience.OWNER.redacted(progress.text))
        elif progress.state is TurnState.FAILED:
            cause = progress.text
            self._finish(question, failure=Text(f"its run failed ({cause})", f"运行失败（{cause}）"))
        elif progress.state is TurnState.BUSY:
            self._wait_for_agent(question)
        elif question.state is QuestionState.WAITING or self._has_stood_still(question):
            self._send_or_give_up(question, session, progress)

    def _may_run_in_group(self, question: Question) -> bool:
        """The host that took the question does not know this one's settings or its release of OpenClaw."""
        with self._context.database.read() as db:
            return may_show_in_its_group(self._context, db, question) and not self._context.openclaw.is_before_2026_8()

    def _send_or_give_up(self, question: Question, session: AgentSession, progress: TurnProgress) -> None:
        if question.state is QuestionState.ACCEPTED or progress.state is TurnState.STALLED:
            self._finish(question, failure=_INTERRUPTED)
        elif self._age(question) > _GIVE_UP_AFTER:
            late = Text("it could not be passed on within a day", "一天之内没能转告")
            self._finish(question, failure=late)
        elif question.attempts >= _MAX_ATTEMPTS:
            self._finish(question, failure=_NOT_TAKEN)
        elif sent := self._change(
            question, state=QuestionState.SENT, attempts=question.attempts + 1, sent_at=self._context.now()
        ):
            self._still_since.pop(question.id, None)
            if session.start(question.id, question.prompt):
                self._change(sent, state=QuestionState.ACCEPTED)

    def _has_stood_still(self, question: Question) -> bool:
        now = self._context.now()
        return abs(now - self._still_since.setdefault(question.id, now)) >= _LOST_AFTER

    def _wait_for_agent(self, question: Question) -> None:
        self._still_since.pop(question.id, None)
        if self._age(question) > _GIVE_UP_AFTER:
            self._finish(question, failure=_STILL_BUSY)
        elif self._age(question) > _SLOW_AFTER:
            subject = format_subject(question)
            notice = Text(
                f"{subject.en}: still at work. I will bring its answer.", f"{subject.zh}：还在处理，有回答我就带回来。"
            )
            self._tell(question, "slow", notice)

    def _report_trouble(self, question: Question, cause: Text) -> None:
        self._still_since.pop(question.id, None)
        if self._age(question) > _GIVE_UP_AFTER:
            self._finish(question, failure=cause)
            return
        subject, redacted = format_subject(question), Audience.of_chat(private=not question.in_group).redacted
        notice = Text(
            f"⚠ {subject.en}: I cannot reach it now ({redacted(cause.en)}). "
            "Your words are kept, and I go on trying for a day.",
            f"⚠ {subject.zh}：暂时联系不上（{redacted(cause.zh)}）。你的话已保存，一天之内我会继续尝试。",
        )
        self._tell(question, "trouble", notice)

    def _tell(self, question: Question, occasion: str, notice: Text) -> None:
        with self._context.database.write() as db:
            post_notice(self._context, db, question, occasion, notice)

    def _change(self, question: Question, **changes: Any) -> Question | None:
        with self._context.database.write() as db:
            return Questions(db).change(question, **changes)

    def _finish(self, question: Question, *, answer: str = "", failure: Text | None = None) -> None:
        """The outcome and its messages are committed together."""
        state = QuestionState.FAILED if failure else QuestionState.ANSWERED
        with self._context.database.write() as db:
            if finished := Questions(db).change(question, state=state, answer=answer, failure=failure):
                post_outcome(self._context, db, finished)
                if failure:
                    ItemStore(db, self._context.now()).set_answered(question.item_digest, answered=False)
        self._looked_at.pop(question.id, None)
        self._still_since.pop(question.id, None)

    def _prune(self) -> None:
        now = self._context.now()
        if self._pruned_at is None or abs(now - self._pruned_at) >= timedelta(days=1):
            with self._context.database.write() as db:
                Questions(db).prune(now - _KEPT_FOR)
            self._pruned_at = now

    def _age(self, question: Question) -> timedelta:
        return self._context.now() - question.asked_at


def _session_name(question: Question) -> str:
    """Each group has a session of its own, so that what was said in one is not repeated in another."""
    return "owner" if question.private else hashlib.sha256(str(question.chat).encode()).hexdigest()[:12]

"""Answers a connected runtime's hook: hears corrections, watches replies and tool calls, and enforces rules."""

import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from bots.hooks.turn import HookTurn
from knowledge.compliance.bounded_dict import BoundedDict
from knowledge.compliance.feature import Compliance
from knowledge.compliance.reminders import take_reminder
from knowledge.compliance.run import Observation
from knowledge.runtime_turns import record_runtime_turn
from relay.agents.hook_format import HookEvent, HookFormat, Json, Moment
from relay.agents.runtime import ConnectedRuntime
from relay.base.nested import dig_str
from relay.context import Context
from relay.detection.intake import overhear

_MAX_SESSIONS = 200
_REVISION_OPENING = "sayonce: your reply breaks your owner's standing rules:"

log = logging.getLogger(__name__)


class HookHandler:
    """Answers each hook event. It stores them afterwards, in order, so that no run waits for the database."""

    def __init__(self, context: Context, compliance: Compliance) -> None:
        self._context = context
        self._compliance = compliance
        self._turns = BoundedDict[tuple[str, str], HookTurn](_MAX_SESSIONS)
        self._recorder = ThreadPoolExecutor(1, "hooks")

    def close(self) -> None:
        self._recorder.shutdown(wait=False)

    def answer(self, name: str, body: bytes, delegated: bool, patient: bool) -> Json:
        """Raises NeedsModel, having changed nothing, if it would have to wait and is not `patient`."""
        if not (found := self._connected(name)):
            self._context.team.refresh()  # It may have been connected a moment ago.
            found = self._connected(name)
        agent_id, runtime = found or ("", None)
        if not (runtime and runtime.hooks and (event := _read(runtime.hooks, body))):
            return {}
        session, now = (agent_id, event.session), self._context.now()
        is_typed = event.is_typed and not (delegated or event.is_internal)
        turn = self._turns.pop(session, None) or HookTurn(agent_id, now, is_typed)
        # Gemini hands our own request for a revision back as a prompt.
        is_prompt = event.moment is Moment.PROMPT and not (event.is_internal or _REVISION_OPENING in event.text)
        if is_prompt or (turn.reply is not None and not event.is_second_pass):
            turn = turn.next(event.text if is_prompt else "", now, is_typed=is_typed)
        self._turns[session] = turn
        if event.moment is Moment.TOOL:
            return self._tool_call(runtime.hooks, turn, event, patient=patient)
        if event.moment is Moment.REPLY:
            return self._reply(runtime, runtime.hooks, turn, event, patient=patient)
        return self._prompt(runtime.hooks, turn) if is_prompt else {}

    def _connected(self, name: str) -> tuple[str, ConnectedRuntime] | None:
        return next(((agent.id, one) for agent, one in self._context.team.connected if one.name == name), None)

    def _prompt(self, hooks: HookFormat, turn: HookTurn) -> Json:
        self._overhear(turn)
        reminder = take_reminder(self._context, turn.run, lambda _: False)
        return hooks.add_context(reminder) if reminder else {}

    def _tool_call(self, hooks: HookFormat, turn: HookTurn, event: HookEvent, *, patient: bool) -> Json:
        output, answer = turn.output(tool=event.tool, arguments=event.arguments), Json()
        verdict = self._compliance.enforcer.tool_call(turn.run, output, patient=patient)
        turn.tool_calls += 1
        seen = Observation(turn.run, output, str(turn.tool_calls))
        if reason := dig_str(verdict, "block"):
            seen, answer = replace(seen, blocked=True), hooks.block_tool(reason)
        elif question := dig_str(verdict, "approve", "description"):
            if (asking := hooks.ask_user(question)) or turn.may_have_agreed(output):
                seen, answer = replace(seen, approved=True), asking or {}  # It runs only if the user agrees.
            else:
                reason = f"Your owner's standing rule: ask first. Ask now, and run it only after a yes.\n{question}"
                seen, answer = replace(seen, blocked=True), hooks.block_tool(reason)
        self._later(partial(self._compliance.watcher.record, seen))
        return answer

    def _reply(
        self, runtime: ConnectedRuntime, hooks: HookFormat, turn: HookTurn, event: HookEvent, *, patient: bool
    ) -> Json:
        text = event.text
        if event.is_second_pass and hooks.repeats_draft:
            earlier = turn.draft or turn.reply
            if not (earlier and text.startswith(earlier)):
                return {}
            text = text.removeprefix(earlier).strip()
        # One revision at most, or it could loop. A runtime that cannot revise has no answer that asks for one.
        may_revise = not (event.is_second_pass or turn.draft) and hooks.revise("")
        if may_revise and (faults := self._compliance.enforcer.faults(turn.run, turn.output(text), patient=patient)):
            turn.draft = text
            how = "Give the whole reply again, with that put right and all else unchanged. Do not mention this."
            return hooks.revise(f"{_REVISION_OPENING}\n{faults}\n{how}") or {}
        turn.reply, drafts = text, (turn.output(turn.draft),) if turn.draft else ()
        self._later(partial(self._compliance.watcher.record, Observation(turn.run, turn.output(text), drafts=drafts)))
        self._overhear(turn)
        if runtime.in_briefing and (turn.prompt or turn.tool_calls):
            done = turn.agent, turn.id, PurePath(event.folder).name, turn.tool_calls, text
            self._later(partial(record_runtime_turn, self._context, *done))
        return {}

    def _overhear(self, turn: HookTurn) -> None:
        if message := turn.as_message():
            self._later(partial(overhear, self._context, message))

    def _later(self, work: Callable[[], None]) -> None:
        def logged() -> None:
            try:
                work()
            except Exception:
                log.exception("Could not record what a hook reported")

        self._recorder.submit(logged)


def _read(hooks: HookFormat, body: bytes) -> HookEvent | None:
    try:
        return hooks.read(json.loads(body))
    except (ValueError, RecursionError):
        return None

"""Turns what the plugin reports of replies and tool calls into observations, and answers what it asks about them."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bots.openclaw.run_events import OutputEvent, RunEvent
from knowledge.compliance.enforcer import NeedsModel
from knowledge.compliance.feature import Compliance
from knowledge.compliance.reminders import take_reminder
from knowledge.compliance.run import Observation, Run, RunKind, as_shown, text_sent_by
from relay.context import Context
from relay.rules.checks.check import CHANNELS
from relay.rules.checks.output import Output

# Telegram's groups have negative ids. Elsewhere a direct chat can be a `chat:` or a `channel:` too.
_GROUP_ADDRESS = re.compile(r"(?:^|:)(?:group:|-[0-9])")
_CHATS = frozenset({"private", "group"})
_ANYWHERE = frozenset({*_CHATS, *CHANNELS, "published"})


class Watch:
    """Answers the plugin's /watch and /enforce, and adds reminders to turns."""

    def __init__(self, context: Context, compliance: Compliance) -> None:
        self._context = context
        self._compliance = compliance
        self._recorder = ThreadPoolExecutor(1, "watch")

    def close(self) -> None:
        self._recorder.shutdown(wait=False)

    async def record(self, event: OutputEvent) -> None:
        # A flush of memory before compaction answers nobody.
        if event.kind == "tool" or event.trigger != "memory":
            record = self._compliance.watcher.record
            await asyncio.get_running_loop().run_in_executor(self._recorder, lambda: record(self._observation(event)))

    async def enforce(self, event: OutputEvent) -> dict[str, object]:
        return await self._context.threads.run_slow(self._decide, event)

    async def reminder_for(self, turn: RunEvent) -> str | None:
        is_read = turn.trigger not in ("heartbeat", "memory")
        return await self._context.threads.run_slow(self._reminder, turn) if is_read else None

    def _observation(self, event: OutputEvent) -> Observation:
        output = self._output(event)
        return Observation(
            self._run(event),
            output,
            event.call_id,
            is_delivery=event.kind == "delivery",
            drafts=tuple(replace(output, text=as_shown(draft)) for draft in event.drafts),
            mended=None if event.sent is None else replace(output, text=as_shown(event.sent)),
            blocked=event.blocked or event.approval == "denied",
            approved=event.approval == "allowed",
        )

    def _decide(self, event: OutputEvent) -> dict[str, object]:
        enforcer, run, output = self._compliance.enforcer, self._run(event), self._output(event)
        try:
            if event.kind == "tool":
                return enforcer.tool_call(run, output, patient=event.patient)
            if event.kind == "reply":
                reason = event.trigger != "memory" and enforcer.revision(run, output, patient=event.patient)
                return {"revise": reason} if reason else {}
            text = enforcer.mend(run, replace(output, text=event.text), patient=event.patient)
            return {"text": text} if text else {}
        except NeedsModel:
            return {"slow": True}

    def _reminder(self, turn: RunEvent) -> str | None:
        return take_reminder(self._context, self._run(turn), lambda db: turn.is_owners_own(db, self._context.options))

    def _run(self, event: RunEvent) -> Run:
        kind = event.run_kind
        is_open = any(agent.open_to_others for agent in self._context.team.agents if agent.id == event.agent_id)
        has_private_rules = kind is RunKind.PRIVATE and not is_open
        source = event.cron_job or ("" if event.is_local or kind not in _CHATS else str(event.chat))
        return Run(event.agent_id, event.run_id, kind, source, has_private_rules, event.asked, event.before)

    def _output(self, event: OutputEvent) -> Output:
        kind, sends = event.run_kind, text_sent_by(event.tool, event.arguments) if event.kind == "tool" else ""
        known = {kind.value} & {*_CHATS, "cron"}
        if event.kind == "delivery":
            # A run's own chat says nothing of where a tool or a job sends its message.
            known -= _CHATS if event.call_id else set()
            if _GROUP_ADDRESS.search(event.delivered_to) and not known & _CHATS:
                known.add("group")
            known.add(event.delivered_channel)
            possible = {"published", *(() if known & _CHATS else _CHATS)}
        elif sends:
            known, possible = known - _CHATS, set(_ANYWHERE)
        elif known & _CHATS:
            known, possible = {*known, event.channel}, {"published"}
        else:
            possible = {"published"} if event.kind == "tool" or kind is RunKind.SUBAGENT else set(_ANYWHERE)
        is_unprompted = event.kind == "delivery" and kind in (RunKind.CRON, RunKind.HEARTBEAT)
        return Output(
            sends if event.kind == "tool" else as_shown(event.text),
            event.tool if event.kind == "tool" else "",
            event.arguments if event.kind == "tool" else {},
            frozenset(filter(None, known)),
            frozenset(possible),
            is_for_an_agent=kind is RunKind.SUBAGENT and event.kind == "reply",
            unprompted_at=self._context.local_now().time() if is_unprompted else None,
        )

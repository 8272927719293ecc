import asyncio
from itertools import count

import pytest

from bots.openclaw.auto_recall import TurnRequest
from bots.openclaw.run_events import OutputEvent
from bots.openclaw.watch import Watch
from tests.household import OWNER

IN_CHAT = {"trigger": "user", "channel": "telegram", "senderId": OWNER, "senderIsOwner": True}
RUNS = {
    "private": IN_CHAT | {"sessionKey": f"telegram:direct:{OWNER}", "to": OWNER},
    "stranger": IN_CHAT | {"sessionKey": "telegram:direct:9", "to": "9", "senderId": "9", "senderIsOwner": False},
    "group": IN_CHAT | {"sessionKey": "telegram:group:-100", "to": "-100"},
    "cron": {"trigger": "cron", "sessionKey": "cron:digest:run:1"},
    "other job": {"trigger": "cron", "sessionKey": "cron:weather:run:1"},
    "subagent": {"trigger": "user", "sessionKey": "subagent:1"},
}


class Plugin:
    """Reports agents' output, and asks about it, as our OpenClaw plugin does."""

    def __init__(self, house):
        self._house = house
        self._ids = count(1)

    def event(self, kind, where="private", agent="kelly", **fields):
        run = RUNS[where] | {"sessionKey": f"agent:{agent}:{RUNS[where]['sessionKey']}", "agentId": agent}
        return run | {"runId": f"run{next(self._ids)}", "kind": kind} | fields

    def report(self, event):
        self._call(Watch.record, OutputEvent, event)
        return event

    def reply(self, text, where="private", **fields):
        return self.report(self.event("reply", where, text=text, **fields))

    def deliver(self, event, to=OWNER, **fields):
        return self.report(event | {"kind": "delivery", "deliveredChannel": "telegram", "deliveredTo": to} | fields)

    def command(self, line, where="private", **fields):
        return self.event("tool", where, tool="exec", callId="c1", arguments={"command": line}, **fields)

    def ask(self, event):
        answer = self._call(Watch.enforce, OutputEvent, event)
        return self._call(Watch.enforce, OutputEvent, event | {"patient": True}) if answer.get("slow") else answer

    def reminder(self, where="private", **fields):
        return self._call(Watch.reminder_for, TurnRequest, self.event("turn", where, prompt="Hello", **fields))

    def breaches(self, *fields):
        found = [tuple(one[field] for field in fields) for one in reversed(self._house.run_json("breaches"))]
        return found if fields[1:] else [one for (one,) in found]

    def _call(self, method, schema, event):
        watch = Watch(self._house.app.context, self._house.app.compliance)
        try:
            return asyncio.run(method(watch, schema.model_validate(event)))
        finally:
            watch.close()


@pytest.fixture
def plugin(house):
    return Plugin(house)

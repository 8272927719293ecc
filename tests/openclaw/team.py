"""Starts runs of every kind on a real gateway, and waits for what the relay records of them."""

import threading
import uuid

from tests.openclaw.gateway import PATIENCE_SECONDS
from tests.openclaw.telegram import GROUP


class Team:
    """Starts each kind of run. In each, the model takes the steps that it is given."""

    def __init__(self, house, gateway, telegram, web):
        self.house, self.gateway, self.telegram, self.web = house, gateway, telegram, web

    async def serving(self, steps, enforced=()):
        for rule in enforced:
            self.run("enforce", rule)

        def when_ready():
            self.gateway.wait_until(lambda: self.gateway.card().get("watches"))
            self.gateway.wait_for_reply_hooks("R1" in enforced)
            return steps()

        return await self.gateway.while_serving(self.house, when_ready)

    def run(self, *arguments):
        result = self.house.run(*arguments)
        assert result.exit_code == 0, result.output

    def script(self, *steps):
        self.gateway.model.script(tag := uuid.uuid4().hex, steps)
        return tag

    def chat(self, *steps, in_group=False):
        self.telegram.say(tag := self.script(*steps), in_group=in_group)
        return tag

    def job(self, agent, *steps, light=False):
        job = self.web.call(
            "cron.add",
            name=uuid.uuid4().hex,
            agentId=agent,
            schedule={"kind": "every", "everyMs": 86_400_000},
            sessionTarget="isolated",
            wakeMode="now",
            payload={"kind": "agentTurn", "message": self.script(*steps), "lightContext": light},
            delivery={"mode": "announce", "channel": "telegram", "to": GROUP},
        )
        self.web.call("cron.run", id=job["id"], mode="force")

    def subagent(self, agent, *steps):
        # The parent's script comes first, as its later requests hold the child's task too.
        task = uuid.uuid4().hex
        parent = self.script(("tool_call", {"id": "sessions_spawn", "args": {"task": task}}), "Started.")
        self.gateway.model.script(task, steps)
        self.web.say(parent, agent)

    def in_web_chat(self, *steps, agent="main"):
        return self.web.answer(self.web.say(self.script(*steps), agent))

    def heard(self, words):
        return self.telegram.next_with(words)

    def breaches(self, count):
        """Once there are so many and all runs are over."""
        self.gateway.wait_until(lambda: len(self.house.run_json("breaches")) >= count)
        self.wait_until_idle()
        found = self.house.run_json("breaches")
        return sorted((one["rule"], one["agent"], one["run"], one["outcome"]) for one in found)

    def wait_for_outcomes(self, outcome, count):
        """A reply counts as sent until its delivery has been reported."""
        self.gateway.wait_until(
            lambda: [one["outcome"] for one in self.house.run_json("breaches")].count(outcome) >= count
        )

    def wait_until_idle(self):
        self.gateway.wait_until(lambda: self.web.call("gateway.restart.preflight")["safe"])

    def doomed_folder(self):
        """A folder, and the call that removes it."""
        (folder := self.gateway.workspace("main") / uuid.uuid4().hex).mkdir()
        return folder, ("exec", {"command": f"rm -rf {folder}"})

    def streams(self):
        """Whether the web chat shows a reply's beginning while the model is still writing."""
        was_shown = threading.Event()

        def pieces():
            yield "The first piece, "
            was_shown.wait(PATIENCE_SECONDS)
            yield "and the second."

        run = self.web.say(self.script(pieces()))
        self.gateway.wait_until(lambda: self.web.shown(run, "delta"))
        was_shown.set()
        return (self.web.shown(run, "delta")[0], self.web.answer(run)) == (
            "The first piece,",
            "The first piece, and the second.",
        )

"""Plays one workspace's days in a home of its own, and collects what its owner would get."""

import asyncio
import os
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from benchmarks.real_notes.rebuild import day_in
from bots.openclaw.auto_recall import AutoRecall, TurnRequest
from relay.bus.job_results import last_results
from relay.bus.scheduler import Timer, first_due
from relay.files.block import DISTILLED
from sayonce.wiring.app import open_app
from tests.household import FILES, OWNER, Household
from upkeep.wiki.vault import page_paths

AGENT = "main"
STEP = timedelta(minutes=5)
# Auto-recall gives up after this long, which on a busy machine would pass for good judgement.
TURN_SECONDS, TURN_TRIES = 0.15, 10


@dataclass
class Night:
    """What came of one day's notes by the next morning."""

    day: date
    files: list[str]
    briefing: list[str]
    other_messages: list[str]
    """Proposals among them."""
    added: list[str]
    removed: list[str]
    jobs: list[str]


class Replay(Household):
    """One agent and its owner. The zone is UTC, so that a chat dump falls on the day in its name."""

    def __init__(self, root, cleanup, notes, first_day, settings, timeout):
        super().__init__(root, cleanup)
        self.activity = ("", "")
        """The day and the job that model calls now count towards."""
        self.late_turns = 0
        self._notes, self._timeout = notes, timeout
        self._to_come = sorted(str(path.relative_to(notes)) for path in notes.rglob("*.md"))
        self.now = at(first_day, 12)
        self.set_roster(AGENT)
        for file in FILES:
            self.write(AGENT, file, f"# {file}\n")
        self._add_notes(first_day - timedelta(1))
        upkeep = {"distill": {"enabled": True}, "wiki": {"enabled": True}, "time_limit": 86_400}
        self.configure(timezone="UTC", upkeep=upkeep, **settings)
        assert [agent.workspace for agent in self.app.context.team.agents] == [self.path(AGENT)]
        self._timers = {Timer(self.app.context, job): job.name for job in self.app.bus.jobs}
        first_due(self._timers)  # A job runs only for slots after it was first seen.
        self.say("/brief here")
        self._background_work()
        self._messages()

    @property
    def app(self):
        if self._app is None:
            settings = self.home.settings()
            # A copy is not validated, so it can wait longer than config.toml allows.
            model = settings.model.model_copy(update={"timeout": self._timeout})
            opened = open_app(self.home, settings.model_copy(update={"model": model}), lambda: self.now)
            self._app = self._running.enter_context(opened)
        return self._app

    def path(self, agent, file=""):
        """OpenClaw gives an only agent its default workspace."""
        return self.openclaw / "workspace" / file

    def night(self, day):
        """The day's notes appear, and the clock runs from midnight to ten, with every job that is then due."""
        files, before = self._add_notes(day), self.entries()
        briefing, others = [], []
        self.now = start = at(day + timedelta(1), 0)
        while self.now < start + timedelta(hours=10):
            self.now += STEP
            while timer := first_due(self._timers):
                self.activity = (str(day), self._timers[timer])
                timer.tick()
                (briefing if self._timers[timer] == "briefing" else others).extend(self._messages())
            if self.now.minute == 55:
                self.activity = (str(day), "background")
                self._background_work()
                others += self._messages()
        with self.app.context.database.read() as db:
            jobs = [summary_of(result) for result in last_results(db) if result.finished_at >= start]
        after = self.entries()
        added, removed = [one for one in after if one not in before], [one for one in before if one not in after]
        return Night(day, files, briefing, others, added, removed, jobs)

    def entries(self):
        block = self.read(AGENT, "MEMORY.md").partition(DISTILLED.opening)[2].partition(DISTILLED.end)[0]
        return [line for line in block.splitlines() if line.startswith("- ")]

    def pages(self):
        folder = self.app.job_runner.options.wiki_folder
        return {path: (folder / path).read_text(encoding="utf-8") for path in page_paths(folder)}

    def patrol(self):
        day = self.now.date() - timedelta(1)
        self.activity = (str(day), "patrol")
        result = self.app.job_runner.run("patrol", (day,))
        return [summary_of(result), *(finding[self.app.context.options.language] for finding in result.findings)]

    def recall(self, question):
        """The reply to /recall, and the first hit of /v1/recall."""
        self.activity = ("questions", "recall")
        self.app.recall.catch_up()
        (route,) = (route for route in self.app.bus.routes if route.path == "/recall")
        reply = self.say(f"/recall {question}")
        return reply, next(iter(route.answer(route.schema(q=question))["hits"]), None)

    def notes_drawn_by(self, prompts):
        """For each prompt, the lines that auto-recall adds to the owner's private turn."""
        self.activity = ("turns", "auto-recall")
        self.app.recall.catch_up()
        with closing(AutoRecall(self.app.context, self.app.recall)) as auto_recall:
            return [self._notes_for(auto_recall, prompt) for prompt in prompts]

    def _notes_for(self, auto_recall, prompt):
        window = {"channel": "telegram", "senderId": OWNER, "to": OWNER, "sessionKey": f"agent:{AGENT}:main"}
        turn = TurnRequest(**window, senderIsOwner=True, agentId=AGENT, trigger="user", prompt=prompt)
        for _ in range(TURN_TRIES):
            started = time.monotonic()
            notes = asyncio.run(auto_recall.notes_for(turn))["notes"]
            if notes or time.monotonic() - started < TURN_SECONDS:
                return [note["line"] for note in notes]
        self.late_turns += 1
        return []

    def _add_notes(self, day):
        due = [path for path in self._to_come if (day_in(path) or day) <= day]
        for path in due:
            self._to_come.remove(path)
            self.write(AGENT, path, (self._notes / path).read_bytes())
            os.utime(self.path(AGENT, path), (at(day_in(path) or day, 23).timestamp(),) * 2)
        return due

    def _background_work(self):
        """What `serve` does every few seconds. Files that we wrote are dated by our clock, as recall reads that."""
        for path in self.root.rglob("*.md"):
            if path.stat().st_mtime > self.now.timestamp():
                os.utime(path, (self.now.timestamp(),) * 2)
        self.settle()
        for task in self.app.bus.model_tasks:
            task()

    def _messages(self):
        return [reply.plain() for chat in (f"telegram:{OWNER}", f"telegram:@{OWNER}") for reply in self.mail(chat)]


def at(day, hour):
    return datetime(day.year, day.month, day.day, hour, tzinfo=UTC)


def summary_of(result):
    return "; ".join([f"{result.job}: {result.summary.en}", *(f"FAILED: {cause.en}" for _, cause in result.failures)])

"""Kills the real `sayonce serve` again and again while corrections come in on all three platforms."""

import asyncio
import os
import random
import signal
import time
from collections import Counter
from contextlib import AsyncExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field

from sqlalchemy import func, select

from relay.messaging.outbox import Outbox
from relay.rules.book import RuleBook
from relay.store.tables.rules import changes
from sayonce.wiring.database import open_database
from tests.household import AGENTS, FILES
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import serve_process
from tests.reliability import crash_audit as audit

# A kill at any moment seldom hits the two narrow places, so some are aimed at them.
MOMENTS = ("under load", "in mid-write", "in mid-send", "at start-up", "under load")

_REPEATED, _REDELIVERED = 0.1, 0.05  # The shares that are said again, and that the platform delivers again.
_LONGEST_LOAD, _LONGEST_DELAY, _LONGEST_AIM = 3.0, 0.5, 8.0
_PATIENCE = 120


@dataclass
class Outcome:
    kills: Counter = field(default_factory=Counter)  # By where they landed.
    corrections: list = field(default_factory=list)
    said_while_down: int = 0
    redelivered: int = 0
    receipts: audit.Receipts = field(default_factory=audit.Receipts)
    faults: list = field(default_factory=list)


class _Wire:
    """Stands in for a platform's queue of sent messages. It is called before the bot gets its answer."""

    def __init__(self, on_sent):
        self.put_nowait = on_sent


class CrashRun:
    def __init__(self, house, seed, database_url=""):
        self.outcome = Outcome()
        self._house = house
        self._seed = seed
        self._settings = {"database_url": database_url} if database_url else {}
        self._originals = {(agent, file): house.read(agent, file) for agent in AGENTS for file in FILES}
        self._log = house.root / "serve.log"
        self._heard = []
        self._serve = self._moment = None
        self._start_up = 0.0

    async def run(self, kills, corrections, on_kill=lambda outcome: None):
        async with AsyncExitStack() as stack:
            kinds = (LoopbackTelegram, LoopbackDiscord, LoopbackFeishu)
            self._platforms = [await stack.enter_async_context(kind()) for kind in kinds]
            for platform in self._platforms:
                platform.sent = _Wire(lambda sent, name=platform.name: self._take(name, sent))
            self._house.connect(*self._platforms, **self._settings)
            await self._introduce()
            for number in range(kills):
                # Each round has dice of its own, so that the timing of one does not change the next.
                dice = random.Random(f"{self._seed}/{number}")
                share = max(corrections - len(self.outcome.corrections), 0) // (kills - number)
                await self._round(dice, MOMENTS[number % len(MOMENTS)], share)
                on_kill(self.outcome)
            await self._recover()
        return self.outcome

    async def _introduce(self):
        """A bot can read back only the chats that it has heard from, so each is heard once before the first kill."""
        with self._stored() as db:
            assert not RuleBook(db).history.revision(), "The database already holds rules. Give an empty one."
        started = time.monotonic()
        with self._serving():
            await self._until(self._all_listen, "connect")
            self._start_up = time.monotonic() - started
            for platform in self._platforms:
                for in_group in (False, True):
                    await self._say(self._new_text(), platform, in_group)
            await self._stop_when_done()

    async def _round(self, dice, moment, share):
        load = [self._draw(dice) for _ in range(share)]
        before, delay = int(share * dice.uniform(0.5, 0.95)), dice.random()
        pause = dice.choice((0, 0.5, 1)) * _LONGEST_LOAD / max(share, 1)
        with self._serving():
            if moment == "at start-up":
                await asyncio.sleep(delay * self._start_up)
                self._kill(moment)
            else:
                await self._until(self._all_listen, "connect")
            await self._feed(load[:before], pause)
            await asyncio.gather(self._feed(load[before:], pause), self._strike(moment, delay * _LONGEST_DELAY))
        await self._until_hung_up()
        faults = audit.torn_files(self._house, self._originals, self.outcome.corrections)
        self.outcome.faults += [f"after kill {self.outcome.kills.total()}: {fault}" for fault in faults]

    async def _strike(self, moment, delay):
        """An aimed kill that finds no target in time lands anywhere, and is counted so."""
        await asyncio.sleep(delay if moment == "under load" else 0)
        self._moment, deadline = moment, time.monotonic() + _LONGEST_AIM
        while moment != "under load" and self._is_up() and time.monotonic() < deadline:
            if moment == "in mid-write" and self._is_writing():
                self._kill(moment)
            await asyncio.sleep(0.001)
        self._kill("under load")

    def _is_writing(self):
        return any(name.startswith(".") and "sayonce" in name for name in os.listdir(self._house.path(AGENTS[0])))

    def _take(self, platform, sent):
        self.outcome.receipts.take(platform, sent)
        if self._moment == "in mid-send":
            self._kill(self._moment)

    def _kill(self, moment):
        self._moment = None
        if self._is_up():
            self._serve.kill()
            self._serve.wait()
            self.outcome.kills[moment] += 1

    def _draw(self, dice):
        repeated, redelivered = (
            dice.random() if dice.random() < share else None for share in (_REPEATED, _REDELIVERED)
        )
        return dice.choice(self._platforms), dice.random() < 0.3, repeated, redelivered

    async def _feed(self, load, pause):
        """People go on talking after the kill."""
        for platform, in_group, repeated, redelivered in load:
            text = self._new_text() if repeated is None else _at(self.outcome.corrections, repeated).text
            await self._say(text, platform, in_group)
            if redelivered is not None and self._is_up():
                earlier_platform, message_id = _at(self._heard, redelivered)
                self.outcome.redelivered += 1
                with suppress(ConnectionError):
                    await earlier_platform.redeliver(message_id)
            await asyncio.sleep(pause if self._is_up() else 0)

    def _new_text(self):
        return f"report {len(self.outcome.corrections)} ends with a summary"

    async def _say(self, text, platform, in_group):
        chat = platform.group if in_group else platform.private_chat(platform.owner)
        self.outcome.corrections.append(audit.Correction(text, platform.name, chat))
        is_up = self._is_up()
        self.outcome.said_while_down += not is_up
        # A connection that the kill has just cut loses the event, and the message stays in the history.
        with nullcontext() if is_up else platform.unheard(), suppress(ConnectionError):
            self._heard.append((platform, await platform.say(f"/remember {text}", in_group=in_group, mention=in_group)))

    async def _recover(self):
        outcome = self.outcome
        with self._serving():
            await self._until(self._all_listen, "connect")
            await self._stop_when_done()
        rules = self._rules()
        outcome.faults += [
            *audit.miscounted(rules, outcome.corrections),
            *audit.torn_files(self._house, self._originals, outcome.corrections),
            *audit.unwritten(self._house, rules),
            *(f"left behind: {path}" for path in audit.temporary_files(self._house)),
            *outcome.receipts.faults(rules, outcome.corrections),
        ]
        if tracebacks := self._log.read_text().count("Traceback"):
            outcome.faults.append(f"{tracebacks} tracebacks in {self._log}")

    async def _stop_when_done(self):
        """What is not done in time is left for the audit to name."""

        def is_done():
            with self._stored() as db:
                stored = db.scalar(select(func.count()).select_from(changes))
                is_answered = stored >= len(self.outcome.corrections) and not Outbox(db).waiting()
            return is_answered and not any(audit.unwritten(self._house, self._rules()))

        with suppress(TimeoutError):
            await self._until(is_done, "catch up", every=0.5)
        await asyncio.sleep(1)  # For whatever would come twice.
        self._serve.terminate()
        assert await asyncio.to_thread(self._serve.wait, _PATIENCE) == 0, self._log.read_text()[-4000:]
        await self._until_hung_up()

    @contextmanager
    def _serving(self):
        with serve_process(self._house) as self._serve:
            yield
        assert self._serve.returncode in (0, -signal.SIGKILL), self._log.read_text()[-4000:]

    @contextmanager
    def _stored(self):
        home = self._house.home
        address = home.settings().database_url.get_secret_value()
        with closing(open_database(home, address)) as database, database.read() as db:
            yield db

    def _rules(self):
        with self._stored() as db:
            return RuleBook(db).active()

    def _is_up(self):
        return self._serve.poll() is None

    def _all_listen(self):
        return all(platform.listening.is_set() for platform in self._platforms)

    async def _until_hung_up(self):
        await asyncio.sleep(0.2)  # A request that was on its way may still arrive.
        for platform in self._platforms:
            platform.listening.clear()

    async def _until(self, condition, what, every=0.02):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert self._is_up(), f"`serve` ended before it could {what}:\n{self._log.read_text()[-4000:]}"
            if time.monotonic() > deadline:
                raise TimeoutError(f"`serve` did not {what}:\n{self._log.read_text()[-4000:]}")
            await asyncio.sleep(every)


def _at(items, fraction):
    return items[int(fraction * len(items))]

"""`sayonce demo`: the real bus and a console chat, on a sample team in a temporary folder."""

import asyncio
import json
import sys
import tomllib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from difflib import unified_diff
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text as Styled
from tzlocal import get_localzone

from bots.console import OWNER, ConsoleAdapter
from briefing.ask.feature import ask_feature
from briefing.options import BriefingOptions
from briefing.service import BriefingService
from knowledge.compliance.feature import Compliance
from knowledge.compliance.run import Observation, Run, RunKind
from knowledge.compliance.watcher import Watcher
from relay.agents.openclaw.installation import OpenClaw
from relay.base import Language, Text, locked, system_clock
from relay.base.options import Options
from relay.bus.bus import Bus
from relay.chat.reply import Reply
from relay.context import Context
from relay.rules.checks.output import Output
from relay.server.connections import AdapterPool
from relay.server.service import Service
from relay.store.database import Database
from sayonce.config.settings import machine_language
from sayonce.doctor.command import doctor_feature
from sayonce.doctor.why import why_feature

_AGENT = "writer"
_CORRECTION = Text("From now on, never use emoji", "以后不要用表情符号")
_SAMPLE_REPLY = Text("Our new release is out 🎉", "新版本上线啦🎉")
_ANSWER = Text("N1 use the finance account", "N1 改用财务的账号登录")


class _DemoClock:
    """Starts a day back, so that the briefing covers the demo's own rule and breach."""

    def __init__(self) -> None:
        self.behind = timedelta(days=1)

    def __call__(self) -> datetime:
        return system_clock() - self.behind


def run_demo(language: Language | None) -> None:
    """Reads none of the user's settings, so it cannot reach their agents or their bots."""
    language, clock = language or machine_language(), _DemoClock()
    with TemporaryDirectory(prefix="sayonce-demo-") as folder:
        home, platform = Path(folder), ConsoleAdapter.platform
        owner = frozenset({(platform, OWNER)})
        options = Options(home, "demo", language, get_localzone(), platforms=(platform,), allowed=owner)
        _create_sample_team(home, language, clock().astimezone(options.timezone).date())
        database, openclaw = Database(f"sqlite:///{home}/sayonce.db"), OpenClaw(home, environ={})
        with (
            closing(database),
            closing(Context(database, options, openclaw, clock)) as context,
            locked(options.serve_lock),
        ):
            compliance, briefing = Compliance(context), BriefingService(context, BriefingOptions(run_history=False))
            features = [
                briefing.feature,
                ask_feature(context),
                why_feature(context),
                compliance.feature,
                doctor_feature(context),
            ]
            # Jobs and model tasks would look for a gateway, and the sample team has none.
            bus = Bus(context, [replace(feature, jobs=(), model_tasks=()) for feature in features])
            # The loop runs only while an answer is awaited, so that reading the keyboard can simply block.
            with asyncio.Runner() as runner:
                chat, _task = runner.run(_start_service(bus))
                _Demo(home, language, lambda words: runner.run(chat.ask(words))).play(compliance.watcher, clock)


def _create_sample_team(home: Path, language: Language, yesterday: date) -> None:
    team = tomllib.loads(Path(__file__).with_name("sample_team.toml").read_text(encoding="utf-8"))
    roster = {"ownership": "explicit", "entries": {agent_id: {} for agent_id in team}}
    (home / "openclaw.json").write_text(json.dumps({"agents": roster}))
    for agent_id, agent in team.items():
        workspace = home / f"workspace-{agent_id}"
        (workspace / "memory").mkdir(parents=True)
        for file in ("AGENTS.md", "MEMORY.md"):
            (workspace / file).write_text(f"# {agent_id}\n\n{agent['role'][language]}\n", encoding="utf-8")
        if "note" in agent:
            (workspace / "memory" / f"{yesterday}.md").write_text(agent["note"][language], encoding="utf-8")


async def _start_service(bus: Bus) -> tuple[ConsoleAdapter, asyncio.Task[None]]:
    """Returns the task too, because the loop holds only a weak reference to it."""
    chat = ConsoleAdapter(bus.context.now)
    return chat, asyncio.create_task(Service(bus, AdapterPool({chat.platform: lambda: chat})).run())


class _Demo:
    def __init__(self, home: Path, language: Language, ask: Callable[[str], Reply | None]) -> None:
        self._home = home
        self._language = language
        self._ask = ask
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)

    def play(self, watcher: Watcher, clock: _DemoClock) -> None:
        self._narrate(
            Text(
                "The seven agents, their notes and one reply are samples. All that the bot says and writes is real, "
                "and uses no model.",
                "七个 Agent、它们的笔记和一条回复是示例。机器人说的话、写的文件都是真实运行的结果，没有用模型。",
            )
        )
        self._give_rule()
        self._catch_breach(watcher)
        clock.behind = timedelta()
        self._brief_and_answer()
        if sys.stdin.isatty() and sys.stdout.isatty():
            self._hand_over()
        self._narrate(
            Text("For your own agents, run `sayonce init`.", "要用在自己的 Agent 上，请运行 `sayonce init`。")
        )

    def _give_rule(self) -> None:
        memory = self._home / f"workspace-{_AGENT}" / "MEMORY.md"
        before = memory.read_text(encoding="utf-8").splitlines()
        self._narrate(Text("1. Say it once, in plain words:", "1. 用平常的话，说一次："))
        self._exchange(_CORRECTION)
        self._narrate(
            Text(
                f"2. Every agent's MEMORY.md and AGENTS.md now hold it. This is the {_AGENT}'s MEMORY.md:",
                f"2. 每个 Agent 的 MEMORY.md 和 AGENTS.md 都有了。这是 {_AGENT} 的 MEMORY.md：",
            )
        )
        for line in list(unified_diff(before, memory.read_text(encoding="utf-8").splitlines()))[3:]:
            self._console.print(f"     {line}", style="green" if line.startswith("+") else "dim")

    def _catch_breach(self, watcher: Watcher) -> None:
        self._narrate(
            Text(
                "3. What agents say is checked against the rule. Here the real check gets a sample reply:",
                "3. Agent 说的话会按规则检查。下面把一条示例回复交给真实的检查：",
            )
        )
        reply = _SAMPLE_REPLY[self._language]
        self._show(Text(f"{_AGENT} (sample)", f"{_AGENT}（示例）")[self._language], reply)
        watcher.record(Observation(Run(_AGENT, "sample", RunKind.CRON), Output(reply)))
        self._exchange(Text("/breaches", "违规"))

    def _brief_and_answer(self) -> None:
        self._narrate(
            Text(
                "4. Skip to the next day. At 06:00 the briefing comes by itself; here we ask for it:",
                "4. 跳到第二天。简报每天 06:00 自动推送，这里我们直接要一份：",
            )
        )
        self._exchange(Text("/brief", "简报"))
        self._narrate(Text("5. Answer an item by its number:", "5. 用编号答复其中的事项："))
        self._exchange(_ANSWER)
        self._narrate(
            Text(
                "Sample agents do not run, so these words stay in the queue. Your own agent would get them, and its "
                "reply would come back here.",
                "示例 Agent 不会运行，所以这句话只是排进了队列。换成你自己的 Agent，它会收到这句话，回答也会发回这里。",
            )
        )

    def _hand_over(self) -> None:
        self._narrate(
            Text(
                f"Your turn: try /help. The files are in {self._home}. An empty line ends the demo.",
                f"轮到你了：试试「帮助」。文件在 {self._home}。直接回车结束演示。",
            )
        )
        with suppress(EOFError, KeyboardInterrupt):
            while words := input("you  ").strip():
                self._show_reply(words)

    def _narrate(self, text: Text) -> None:
        self._console.print(f"\n{text[self._language]}", style="bold")

    def _exchange(self, text: Text) -> None:
        self._show("you", text[self._language])
        self._show_reply(text[self._language])

    def _show_reply(self, words: str) -> None:
        reply = self._ask(words)
        lines = [reply.plain(), *(f"[{button.label}]" for button in reply.buttons)] if reply else []
        self._show("bot", "\n".join(lines))

    def _show(self, speaker: str, words: str) -> None:
        self._console.print(Styled.assemble((f"{speaker}  ", "cyan"), words.replace("\n", "\n     ")))

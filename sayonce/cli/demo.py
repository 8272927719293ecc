"""`sayonce demo`: the real bus and a console chat, on a sample team in a temporary folder."""

import asyncio
import json
import sys
import tomllib
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import date, timedelta
from difflib import unified_diff
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text as Styled
from tzlocal import get_localzone

from bots.console import OWNER, ConsoleAdapter
from briefing.options import BriefingOptions
from briefing.service import BriefingService
from relay.agents.openclaw.installation import OpenClaw
from relay.base import Language, Text, locked
from relay.base.options import Options
from relay.bus.bus import Bus
from relay.chat.reply import Reply
from relay.context import Context
from relay.server.connections import AdapterPool
from relay.server.service import Service
from relay.store.database import Database
from sayonce.config.settings import machine_language
from sayonce.doctor.why import why_feature


def run_demo(language: Language | None) -> None:
    """Reads none of the user's settings, so it cannot reach their agents or their bots."""
    language = language or machine_language()
    with TemporaryDirectory(prefix="sayonce-demo-") as folder:
        home, platform = Path(folder), ConsoleAdapter.platform
        owner = frozenset({(platform, OWNER)})
        options = Options(home, "demo", language, get_localzone(), platforms=(platform,), allowed=owner)
        database, openclaw = Database(f"sqlite:///{home}/sayonce.db"), OpenClaw(home, environ={})
        with closing(database), closing(Context(database, options, openclaw)) as context, locked(options.serve_lock):
            briefing_service = BriefingService(context, BriefingOptions(run_history=False))
            _create_sample_team(home, language, briefing_service.renderer.today() - timedelta(1))
            context.team.refresh()
            bus = Bus(context, [briefing_service.feature, why_feature(context)])
            # The loop runs only while an answer is awaited, so that reading the keyboard can simply block.
            with asyncio.Runner() as runner:
                chat, _task = runner.run(_start_service(bus))
                _Demo(home, language, lambda words: runner.run(chat.ask(words))).play()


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
    chat = ConsoleAdapter()
    return chat, asyncio.create_task(Service(bus, AdapterPool({chat.platform: lambda: chat})).run())


class _Demo:
    def __init__(self, home: Path, language: Language, ask: Callable[[str], Reply | None]) -> None:
        self._home = home
        self._language = language
        self._ask = ask
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)

    def play(self) -> None:
        memory = self._home / "workspace-writer" / "MEMORY.md"
        before = memory.read_text(encoding="utf-8").splitlines()
        self._narrate(Text("1. Seven sample agents. Say it once:", "1. 七个示例 Agent。只说一次："))
        self._exchange(Text("/remember no emoji in anything we publish", "记住：对外发布的内容不要用表情"))
        self._narrate(
            Text(
                "2. Every agent's MEMORY.md and AGENTS.md now hold it. This is the writer's MEMORY.md:",
                "2. 每个 Agent 的 MEMORY.md 和 AGENTS.md 都有了。这是 writer 的 MEMORY.md：",
            )
        )
        for line in list(unified_diff(before, memory.read_text(encoding="utf-8").splitlines()))[3:]:
            self._console.print(f"     {line}", style="green" if line.startswith("+") else "dim")
        self._narrate(
            Text(
                "3. At 06:00 the briefing comes by itself. Here it is now:",
                "3. 简报每天 06:00 自动推送。现在先看一下：",
            )
        )
        self._exchange(Text("/brief", "简报"))
        if sys.stdin.isatty() and sys.stdout.isatty():
            self._narrate(
                Text(
                    f"Your turn: try /help. The files are in {self._home}. An empty line ends the demo.",
                    f"轮到你了：试试「帮助」。文件在 {self._home}。直接回车结束演示。",
                )
            )
            with suppress(EOFError, KeyboardInterrupt):
                while words := input("you  ").strip():
                    self._show_reply(words)
        self._narrate(
            Text("For your own agents, run `sayonce init`.", "要用在自己的 Agent 上，请运行 `sayonce init`。")
        )

    def _narrate(self, text: Text) -> None:
        self._console.print(f"\n{text[self._language]}\n", style="bold")

    def _exchange(self, text: Text) -> None:
        self._show("you", text[self._language])
        self._show_reply(text[self._language])

    def _show_reply(self, words: str) -> None:
        reply = self._ask(words)
        lines = [reply.plain(), *(f"[{button.label}]" for button in reply.buttons)] if reply else []
        self._show("bot", "\n".join(lines))

    def _show(self, speaker: str, words: str) -> None:
        self._console.print(Styled.assemble((f"{speaker}  ", "cyan"), words.replace("\n", "\n     ")))

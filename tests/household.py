"""A user's machine for tests: an OpenClaw team, a sayonce home, a clock, and ways to talk to the relay."""

import asyncio
import json
import os
import time
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from typer.testing import CliRunner

from relay.base import Chat, Text, locked
from relay.base.privacy import Audience
from relay.bus.status import format_findings
from relay.chat.message import Message
from relay.messaging.outbox import Outbox
from relay.rules.book import RuleBook
from sayonce.cli import parser
from sayonce.config.home import Home
from sayonce.wiring.app import open_app
from sayonce.wiring.serve import service_for
from tests.platforms.base import PATIENCE

AGENTS = ("main", "algo", "pm", "kelly", "ross", "ops", "patent")
SMALL_TEAM = AGENTS[:3]
FILES = ("AGENTS.md", "MEMORY.md")
SHANGHAI = ZoneInfo("Asia/Shanghai")
OWNER, COLLEAGUE, STRANGER = "1", "2", "9"
GROUP = Chat("telegram", "-100")
# Never dialled: these tests read the outbox themselves.
IDLE_BOT = {"token": "1:unused", "api_base": "http://127.0.0.1:1", "allow": [OWNER]}


def toml(settings):
    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(f"{json.dumps(key)} = {value(one)}" for key, one in item.items()) + "}"
        return json.dumps(item, ensure_ascii=False, default=str)

    return "".join(f"{key} = {value(item)}\n" for key, item in settings.items())


async def eventually(condition, patience=PATIENCE):
    async with asyncio.timeout(patience):
        while not condition():
            await asyncio.sleep(0.02)


class Household:
    def __init__(self, root, cleanup, agents=AGENTS):
        self.root = root
        self._agents = agents
        self.home = Home(root / ".sayonce")
        self.openclaw = root / ".openclaw"
        self.now = datetime(2026, 4, 7, 10, 0, tzinfo=SHANGHAI)
        self._running = cleanup.enter_context(ExitStack())
        self._app = None
        self._ids = count(1)
        self.home.path.mkdir()
        self.openclaw.mkdir()
        self.set_roster(*agents)
        for agent in agents:
            for file in FILES:
                self.write(agent, file, f"# {file}\n\nWhat {agent} knows.\n")
        self.configure()

    def configure(self, **settings):
        """Write config.toml, and start afresh from it as after a restart."""
        usual = {
            "timezone": "Asia/Shanghai",
            "openclaw": {"home": self.openclaw},
            "api": {"port": 0},
            "telegram": IDLE_BOT,
        }
        settings["upkeep"] = {"backup": {"enabled": False}, "patrol": {"enabled": False}} | settings.get("upkeep", {})
        settings["briefing"] = {"run_history": False} | settings.get("briefing", {})
        self.home.config_file.write_text(toml(usual | settings))
        self.restart()

    def restart(self):
        self._running.close()
        self._app = None

    @property
    def app(self):
        self._app = self._app or self._running.enter_context(
            open_app(self.home, self.home.settings(), lambda: self.now)
        )
        return self._app

    def set_roster(self, *agents):
        entries = {agent: {"identity": {"name": "小智"}} if agent == "algo" else {} for agent in agents}
        roster = {"agents": {"ownership": "explicit", "entries": entries}}
        (self.openclaw / "openclaw.json").write_text(json.dumps(roster))

    def bind_to_colleague(self, agent):
        """OpenClaw then gives the colleague's direct chat to this agent."""
        path = self.openclaw / "openclaw.json"
        match = {"channel": "telegram", "peer": {"kind": "direct", "id": COLLEAGUE}}
        path.write_text(json.dumps(json.loads(path.read_text()) | {"bindings": [{"agentId": agent, "match": match}]}))

    def path(self, agent, file=""):
        # Or a test of what an absent agent is not told would pass whatever happened.
        assert agent in self._agents or agent not in AGENTS, f"To have {agent}, name it in `small_team`."
        return self.openclaw.joinpath(f"workspace-{agent}", file)

    def read(self, agent, file):
        path = self.path(agent, file)
        return path.read_text() if path.exists() else ""

    def write(self, agent, file, content):
        path = self.path(agent, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        # Written a while ago, or sayonce would wait for it to hold still.
        os.utime(path, (time.time() - 2,) * 2)

    def rules(self):
        with self.app.context.database.read() as db:
            return RuleBook(db).active()

    def texts(self):
        return [rule.text for rule in self.rules()]

    def holders(self, words, file):
        return [agent for agent in self._agents if words in self.read(agent, file)]

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def message(self, text, *, sender=OWNER, group=False, **fields):
        chat = GROUP if group else Chat("telegram", sender)
        usual = {"chat": chat, "id": str(next(self._ids)), "private": not group, "addressed": not group}
        return Message(sender_id=sender, sender_name="owner", text=text, sent_at=self.now, **usual | fields)

    def send(self, message):
        """The reply in the message's own chat, if there is one."""
        self.app.bus.accept(message)
        replies = self.mail(message.chat)
        return replies[-1] if replies else None

    def reply_to(self, text, **how):
        return self.send(self.message(text, **how))

    def say(self, text, **how):
        reply = self.reply_to(text, **how)
        return reply and reply.plain()

    def press(self, reply, label, **how):
        (button,) = (button for button in reply.buttons if button.label == label)
        return self.say(button.command, addressed=True, **how)

    def mail(self, chat=f"telegram:@{OWNER}"):
        """Take a chat's letters from the outbox."""
        replies = []
        while True:
            with self.app.context.database.write() as db:
                letter = Outbox(db).first_in_line(str(chat))
                if letter is None:
                    return replies
                Outbox(db).finished(letter)
            replies.append(self.app.bus.compose(letter.body))

    def settle(self):
        """Two looks: a file that someone else changed is touched only once it holds still."""
        for _ in range(2):
            self.app.context.sync.run()
            self.app.bus.run_periodic_tasks()

    def run(self, *arguments, **how):
        return CliRunner().invoke(
            parser.app, arguments, catch_exceptions=False, env={"SAYONCE_HOME": str(self.home.path)}, **how
        )

    def status(self):
        """As the terminal shows it, but by this household's clock."""
        with self.app.context.database.read() as db:
            return Text.lines(format_findings(self.app.bus.findings(db), Audience.OWNER)).en

    def run_json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def connect(self, *platforms, **settings):
        sections = {one.name: {**one.credentials(), "allow": [one.owner]} for one in platforms}
        self.configure(**{"telegram": {}} | sections | settings)

    @asynccontextmanager
    async def serving(self, *platforms):
        with locked(self.app.context.options.serve_lock):
            service = asyncio.create_task(service_for(self.app).run())
            try:
                for platform in platforms:
                    await platform.until_listening()
                yield
            finally:
                service.cancel()
                with suppress(asyncio.CancelledError):
                    await service
                for platform in platforms:
                    platform.listening.clear()

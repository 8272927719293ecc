"""The terminal as one more chat window: the same commands, with exit codes and JSON."""

import json
import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import typer
from sqlalchemy import Connection

from relay.chat.message import Chat, Message
from relay.commands import changing
from relay.commands.command import Answer, Request
from relay.commands.listing import visible_rules
from relay.owners import CODE_LIFETIME, TERMINAL, Owners
from relay.rules.rule import Rule
from relay.status import agent_finding
from relay.text import Text
from relay.workspace.deliveries import State, load_deliveries
from sayonce.wiring import App

T = TypeVar("T")


class Terminal:
    def __init__(self, app: App) -> None:
        self.app = app
        self.language = app.settings.language
        self._relay = app.relay

    def say(self, *texts: Text, err: bool = False) -> None:
        typer.echo(Text.lines(texts)[self.language], err=err)

    def print_json(self, data: object) -> None:
        typer.echo(json.dumps(data, ensure_ascii=False, indent=2))

    def command(self, name: str, argument: str = "") -> None:
        command = next(command for command in self.app.bus.commands if command.name == name)
        self._show(self._run(command.run, argument))

    def remember(self, text: str, agent_names: tuple[str, ...], *, private: bool) -> None:
        self._show(self._run(partial(changing.give_rule, private=private, agent_names=agent_names), text))
        with self._relay.database.read() as db:
            arrived = any(delivery.state is State.DELIVERED for delivery in load_deliveries(db).values())
        if not (arrived and self._relay.team.agents):
            raise typer.Exit(1)

    def rules(self, agent: str, *, as_json: bool) -> None:
        if as_json:
            self.print_json(self._run(lambda request: [_json(request, rule) for rule in visible_rules(request)], agent))
        else:
            self.command("rules", agent)

    def sync(self, *, adopt: bool) -> None:
        if adopt:
            self._show(self._run(changing.adopt))
        self._relay.sync.run()
        with self._relay.database.read() as db:
            finding = agent_finding(self._relay, db)
        self.say(*finding.lines)
        if not finding.well:
            raise typer.Exit(1)

    def status(self, *, as_json: bool) -> None:
        with self._relay.database.read() as db:
            findings = self.app.bus.findings(db)
        if as_json:
            problems = [problem[self.language] for problem in self._relay.team.problems]
            self.print_json({finding.key: finding.data for finding in findings} | {"problems": problems})
        else:
            self.say(*(line for finding in findings for line in finding.lines))

    def pair(self) -> None:
        with self._relay.database.write() as db:
            code = Owners(db, self._relay.options).new_code(self._relay.now())
        minutes = CODE_LIFETIME.seconds // 60
        self.say(
            Text(
                f"With `sayonce serve` running, send this to your bot. It works once, within {minutes} minutes:",
                f"在 `sayonce serve` 运行时，把下面这行发给机器人。{minutes} 分钟内有效，只能用一次：",
            ),
            Text.verbatim(f"  /pair {code}"),
        )

    def _run(self, run: Callable[[Request], T], argument: str = "") -> T:
        with self._relay.database.write() as db:
            return run(self._request(db, argument))

    def _request(self, db: Connection, argument: str) -> Request:
        user, chat = os.environ.get("USER", ""), Chat(TERMINAL, self._relay.options.host)
        message = Message(chat, uuid4().hex, "local", user, argument, self._relay.now(), private=True, addressed=True)
        return Request(self._relay, db, message, argument)

    def _show(self, answer: Answer) -> None:
        if answer:
            typer.echo(self.app.bus.compose(answer).plain())


def _json(request: Request, rule: Rule) -> dict[str, Any]:
    origin = request.book.history.first_origin(rule.number)
    return {
        "id": rule.id,
        "text": rule.text,
        "count": rule.count,
        "agents": rule.scope,
        "private": rule.private,
        "said_by": origin.sender,
        "said_in": origin.chat,
        "said_at": origin.said_at.isoformat(timespec="seconds"),
    }

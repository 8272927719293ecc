"""The terminal as one more chat window: the same commands, with exit codes and JSON."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar
from uuid import uuid4

import typer

from relay.base.address import TERMINAL, Chat
from relay.base.locks import is_locked
from relay.base.privacy import Audience
from relay.base.text import Text
from relay.bus.status import Finding, format_findings
from relay.chat.message import Message
from relay.commands.command import Answer, Request
from relay.commands.listing import visible_rules
from relay.commands.remember import give_rule
from relay.messaging.outbox import DeferredReply
from relay.messaging.owners import CODE_LIFETIME, Owners
from relay.rules.history import RuleHistory
from relay.rules.proposals import Proposals
from relay.sync.deliveries import load_deliveries
from sayonce.wiring.app import App

T = TypeVar("T")


class Terminal:
    def __init__(self, app: App) -> None:
        self.app = app
        self.language = app.settings.language
        self._context = app.context

    def say(self, *texts: Text, err: bool = False) -> None:
        if texts:
            typer.echo(Text.lines(texts)[self.language], err=err)

    def print_json(self, data: object) -> None:
        typer.echo(json.dumps(data, ensure_ascii=False, indent=2))

    def command(self, name: str, argument: str = "") -> None:
        self.answer(next(command.run for command in self.app.bus.commands if command.name == name), argument)

    def remember(self, text: str, agent_names: tuple[str, ...], *, private: bool) -> None:
        def give(request: Request) -> Answer:
            return give_rule(replace(request, scope=request.names.scope_of(agent_names)), private=private)

        receipt = self.answer(give, text)
        assert isinstance(receipt, DeferredReply)
        with self._context.database.read() as db:
            change = RuleHistory(db).change(receipt.arguments["change_id"])
            held = {number for delivery in load_deliveries(db).values() for number in delivery.numbers}
        if not (change and any(rule.number in held for rule in change.rules)):
            raise typer.Exit(1)

    def rules(self, agent: str, *, as_json: bool) -> None:
        def as_data(request: Request) -> object:
            from relay.commands import transfer  # Slow to import.

            return [transfer.as_json(rule, request.book.history) for rule in visible_rules(request, agent)]

        if as_json:
            self.print_json(self.run(as_data))
        else:
            self.command("rules", agent)

    def proposals(self, *, as_json: bool) -> None:
        if not as_json:
            self.command("proposals")
            return
        waiting = self.run(lambda request: Proposals(request.db, self._context.now()).waiting())
        self.print_json(
            [
                {
                    "id": one.id,
                    "text": one.text,
                    "agents": one.scope,
                    "private": one.once_approved.private,
                    "from": one.where,
                }
                for one in waiting
            ]
        )

    def sync(self) -> None:
        self._context.sync.run()
        self.app.bus.run_periodic_tasks()
        findings = [one for key, one in self.findings().items() if key in ("agents", "learnings")]
        self.say(*format_findings(findings, Audience.OWNER))
        if not all(finding.well for finding in findings):
            raise typer.Exit(1)

    def status(self, *, as_json: bool) -> None:
        findings = list(self.findings().values())
        if as_json:
            problems = [problem[self.language] for problem in self._context.team.problems]
            self.print_json({finding.key: finding.data for finding in findings} | {"problems": problems})
        else:
            self.say(*format_findings(findings, Audience.OWNER))

    def findings(self) -> dict[str, Finding]:
        with self._context.database.read() as db:
            return {finding.key: finding for finding in self.app.bus.findings(db)}

    def new_pairing_code(self) -> str:
        with self._context.database.write() as db:
            return Owners(db, self._context.options).new_code(self._context.now())

    def pair(self) -> None:
        code, minutes = self.new_pairing_code(), CODE_LIFETIME.seconds // 60
        self.say(
            Text(
                f"With `sayonce serve` running, send this to your bot. It works once, within {minutes} minutes:",
                f"在 `sayonce serve` 运行时，把下面这行发给机器人。{minutes} 分钟内有效，只能用一次：",
            ),
            Text.verbatim(f"  /pair {code}"),
            Text(
                f"In a chat with an agent, it is /sayonce pair {code}", f"在和 Agent 的聊天里则发 /sayonce pair {code}"
            ),
        )

    def run(self, work: Callable[[Request], T], argument: str = "") -> T:
        chat, now = Chat(TERMINAL, self._context.options.host), self._context.now()
        message = Message(chat, uuid4().hex, "local", "", argument, now, private=True, addressed=True, vouched=True)
        with self._context.database.write() as db:
            return work(Request(self._context, db, message, argument))

    def answer(self, command: Callable[[Request], Answer], argument: str = "") -> Answer:
        answer = self.run(command, argument)
        if answer:
            typer.echo(self.app.bus.compose(answer).plain())
        if isinstance(answer, DeferredReply) and not is_locked(self._context.options.serve_lock):
            self.app.bus.follow_up()
        return answer

"""Runs the chat commands from the command line, with exit codes and JSON output."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar
from uuid import uuid4

import typer

from relay.base import TERMINAL, Chat, Text, is_locked
from relay.base.privacy import Audience
from relay.bus.status import Finding, format_findings, marked
from relay.chat.message import Message
from relay.commands.command import Answer, Request
from relay.commands.listing import visible_rules
from relay.commands.remember import remember_rule
from relay.messaging.outbox import DeferredReply
from relay.messaging.owners import CODE_LIFETIME, Owners
from relay.nlp.dates import parse_day
from relay.rules.history import RuleHistory
from relay.rules.proposals import Proposals
from relay.sync.deliveries import load_deliveries
from sayonce.wiring.app import App
from upkeep.runner import format_result

T = TypeVar("T")


class Terminal:
    """Prints in the owner's language, and runs commands as if they came from the owner's private chat."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.language = app.settings.language
        self.context = app.context

    def say(self, *texts: Text, err: bool = False) -> None:
        if texts:
            typer.echo(Text.lines(texts)[self.language], err=err)

    def success(self, text: Text) -> None:
        self.say(marked(text, well=True))

    def failure(self, text: Text) -> None:
        self.say(marked(text, well=False))

    def print_json(self, data: object) -> None:
        typer.echo(json.dumps(data, ensure_ascii=False, indent=2))

    def command(self, name: str, argument: str = "") -> None:
        self.answer(next(command.run for command in self.app.bus.commands if command.name == name), argument)

    def remember(self, text: str, agent_names: tuple[str, ...], *, private: bool) -> None:
        def give(request: Request) -> Answer:
            return remember_rule(replace(request, scope=request.names.scope_of(agent_names)), private=private)

        receipt = self.answer(give, text)
        assert isinstance(receipt, DeferredReply)
        with self.context.database.read() as db:
            change = RuleHistory(db).change(receipt.arguments["change_id"])
            delivered = {number for delivery in load_deliveries(db).values() for number in delivery.numbers}
        if not (change and any(rule.number in delivered for rule in change.rules)):
            raise typer.Exit(1)

    def rules(self, query: str, *, as_json: bool) -> None:
        def rules_as_json(request: Request) -> object:
            from relay.commands import transfer  # Slow to import.

            return [transfer.as_json(rule, request.book.history) for rule in visible_rules(request, query)]

        if as_json:
            self.print_json(self.run(rules_as_json))
        else:
            self.command("rules", query)

    def proposals(self, *, as_json: bool) -> None:
        if not as_json:
            self.command("proposals")
            return
        waiting = self.run(lambda request: Proposals(request.db, self.context.now()).waiting())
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
        self.context.sync.run()
        self.app.bus.run_periodic_tasks()
        if self.app.memory_bank:
            self.app.memory_bank.mirror.catch_up()
        findings = [one for key, one in self.findings().items() if key in ("agents", "learnings", "vertex")]
        self.say(*format_findings(findings, Audience.OWNER))
        if not all(finding.well for finding in findings):
            raise typer.Exit(1)

    def status(self, *, as_json: bool) -> None:
        findings = list(self.findings().values())
        if as_json:
            problems = [problem[self.language] for problem in self.context.team.problems]
            self.print_json({finding.key: finding.data for finding in findings} | {"problems": problems})
        else:
            self.say(*format_findings(findings, Audience.OWNER))

    def run_job(self, name: str, written_day: str, *, dry_run: bool) -> None:
        job_runner = self.app.job_runner
        day = parse_day(written_day, job_runner.today())
        result = job_runner.run(name, (day,), dry_run=dry_run, progress=self.say)
        self.say(*result.findings, *format_result(result, in_detail=False))
        if dry_run:
            self.say(Text("This was a dry run: nothing was changed.", "这是试运行，没有改动任何内容。"))
        if result.failures:
            raise typer.Exit(1)

    def findings(self) -> dict[str, Finding]:
        with self.context.database.read() as db:
            return {finding.key: finding for finding in self.app.bus.findings(db)}

    def new_pairing_code(self) -> str:
        with self.context.database.write() as db:
            return Owners(db, self.context.options).new_code(self.context.now())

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
        """Calls `work` in a write transaction."""
        chat, now = Chat(TERMINAL, self.context.options.host), self.context.now()
        message = Message(chat, uuid4().hex, "local", "", argument, now, private=True, addressed=True, vouched=True)
        with self.context.database.write() as db:
            return work(Request(self.context, db, message, argument))

    def answer(self, command: Callable[[Request], Answer], argument: str = "") -> Answer:
        answer = self.run(command, argument)
        if answer:
            typer.echo(self.app.bus.compose(answer).plain())
        if isinstance(answer, DeferredReply) and not is_locked(self.context.options.serve_lock):
            self.app.bus.follow_up()
        return answer

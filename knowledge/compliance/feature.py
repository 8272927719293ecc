"""The parts of this package, and what they add to the bus."""

from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator
from sqlalchemy import Connection

from knowledge.compliance.audit import Audit
from knowledge.compliance.breaches import Breaches
from knowledge.compliance.checked_rules import CurrentRules
from knowledge.compliance.commands import COMMANDS
from knowledge.compliance.confirmation import Confirmer
from knowledge.compliance.drafts import check_draft
from knowledge.compliance.enforcer import Enforcer
from knowledge.compliance.fine import recognise_fine
from knowledge.compliance.model_compiler import ModelCompiler
from knowledge.compliance.plugin import only_openclaw, plugin_problem
from knowledge.compliance.watcher import Watcher
from relay.agents.openclaw.reply_hooks import ReplyHooks
from relay.base import Text, listed
from relay.bus.feature import Feature, Route
from relay.bus.status import Finding, marked
from relay.context import Context


class _Draft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: str | None = None
    text: str | None = None
    tool: str | None = None
    arguments: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.text is None) == (not self.tool):
            raise ValueError("give either `text`, or `tool` with its `arguments`")
        return self


class Compliance:
    """Checks the agents' output against the rules. A runtime's adapter feeds `watcher` and asks `enforcer`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._reply_hooks = ReplyHooks(context.openclaw)
        self._pruned_on: date | None = None
        self.rules, confirmer = CurrentRules(context.database), Confirmer(context)
        self._compiler, self._audit = ModelCompiler(context, self.rules), Audit(context, self.rules)
        self.watcher = Watcher(context, self.rules, confirmer, self._audit)
        self.enforcer = Enforcer(context, self.rules, confirmer)

    @property
    def feature(self) -> Feature:
        return Feature(
            commands=COMMANDS,
            findings=[self._finding],
            periodic_tasks=[self._prune],
            model_tasks=[self.ask_model, self._switch_reply_hooks],
            routes=[Route("POST", "/check", _Draft, self._check)],
            recognisers=[recognise_fine],
        )

    def ask_model(self) -> None:
        self._compiler.run()
        self.watcher.confirm_waiting()
        self._audit.run()

    def _switch_reply_hooks(self) -> None:
        self._reply_hooks.ensure(self.rules.get().enforces(tools=False))

    def _prune(self) -> None:
        if (today := self._context.local_now().date()) != self._pruned_on:
            with self._context.database.write() as db:
                Breaches(db).prune(today)
            self._pruned_on = today

    def _check(self, draft: _Draft) -> object:
        given = (draft.agent or "", draft.text or "", draft.tool or "", draft.arguments)
        return check_draft(self._context, self.rules.get(), *given).as_json(self._context.options.language)

    def _finding(self, db: Connection) -> Finding:
        """It asks the gateway nothing, as it runs inside a transaction. The doctor does."""
        rules = self.rules.seen_from(db)
        problem = plugin_problem(self._context) if rules.with_checks else None
        enforced, lines = [one.rule.id for one in rules.enforced], []
        if problem:
            where = only_openclaw(self._context)
            unchecked = Text(
                f"No output is checked{where.en}: {problem.en}.", f"{where.zh}没有检查 Agent 的输出：{problem.zh}。"
            )
            lines.append(marked(unchecked, well=False) if enforced else unchecked)
        elif enforced:
            lines.append(Text(f"Enforced: {listed(enforced).en}.", f"强制执行：{listed(enforced).zh}。"))
        data = {
            "rules_with_checks": len(rules.with_checks),
            "enforced": enforced,
            "problem": problem and problem[self._context.options.language],
        }
        return Finding("checks", data, lines, well=not (problem and enforced), private=True)

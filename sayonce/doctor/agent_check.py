"""Follows the rules from the database, through one agent's files as they are now, into each kind of run."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from relay.agents.exposure import format_withheld
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, Trust
from relay.agents.openclaw.runtime import LOADED_FILES
from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, SOUL_FILE
from relay.agents.team import Agent
from relay.base import Text, UserError, listed
from relay.files.block import RULE_LINE
from relay.files.document import Document
from relay.files.errors import MAX_FILE_BYTES, FileChanged
from relay.rules.rule import Rule
from relay.sync.deliveries import Delivery, Place
from relay.sync.plan import belongs_in, readers_of
from sayonce.doctor import file_causes
from sayonce.doctor.causes import Cause
from sayonce.doctor.gateway import PluginState
from sayonce.doctor.prompt import Excerpt, Limits, PromptKind, excerpts, utf16_units
from sayonce.doctor.workspace import Workspace

Numbers = frozenset[int]


@dataclass(frozen=True)
class StoredState:
    """What the database says."""

    rules: Sequence[Rule]
    by_line: Mapping[str, Rule]
    """Each active rule by its line in a block, converted with `utf16_units`."""
    changed_at: Mapping[int, int]
    deliveries: Mapping[Place, Delivery]


@dataclass(frozen=True)
class Cell:
    """The rules for one kind of run of one agent."""

    due: Numbers
    missing: Numbers
    doubtful: Numbers
    """Whether they arrive depends on something that could not be checked."""


@dataclass(frozen=True)
class AgentRow:
    agent: Agent
    cells: Mapping[PromptKind, Cell]
    unwritten: Numbers
    """The rules that some file of this agent should hold and does not."""
    causes: Sequence[Cause]


class AgentCheck:
    """Works out which rules reach each kind of run of one agent, and why the others do not."""

    def __init__(
        self, openclaw: OpenClaw, stored: StoredState, plugin: PluginState, agent: Agent, folder: Path
    ) -> None:
        """`folder` is the one that OpenClaw reads."""
        self._openclaw = openclaw
        self._stored = stored
        self._plugin = plugin
        self._agent = agent
        self._folder = folder
        self._causes: list[Cause] = []
        self._workspace = Workspace(folder)
        self._texts = {
            file: utf16_units(raw.decode(errors="replace")) for file, raw in self._workspace.contents.items()
        }
        self._present = {file: self._rules_in(self._texts.get(file, "")) for file in LOADED_FILES}
        self._due = {
            file: frozenset(rule.number for rule in stored.rules if belongs_in(rule, agent, file))
            for file in (AGENTS_FILE, MEMORY_FILE)
        }

    def row(self) -> AgentRow:
        for file, (code, text) in self._workspace.refused.items():
            self._add_cause(code, text, self._due.get(file, ()), broken=file in self._due)
        if self._folder != self._agent.workspace:
            self._add_cause("wrong_folder", file_causes.WRONG_FOLDER, self._due[MEMORY_FILE], str(self._folder))
        else:
            for file in LOADED_FILES:
                self._check_block(file)
        private_rules = [rule.number for rule in self._stored.rules if rule.private and rule.applies_to(self._agent.id)]
        if private_rules and self._agent.open_to_others:
            self._add_cause("open_to_others", format_withheld(self._agent.open_to_others), private_rules, broken=False)
        cells = self._check_runs() if self._agent.in_openclaw else self._check_runs_outside_openclaw()
        unwritten = frozenset[int]().union(*(due - self._present[file] for file, due in self._due.items()))
        return AgentRow(self._agent, cells, unwritten, self._causes)

    def _check_block(self, file: str) -> None:
        if file in self._workspace.refused:
            return
        delivery = self._stored.deliveries.get((self._agent.host, self._agent.id, file), Delivery())
        absent = self._due.get(file, frozenset()) - self._present[file]
        planned = {number for number in absent if self._stored.changed_at[number] <= delivery.revision}
        if left_out := planned - set(delivery.numbers):
            # What has no room in MEMORY.md may still come through AGENTS.md.
            lost = left_out - self._present[AGENTS_FILE]
            ids = listed((f"R{number}" for number in sorted(left_out)), most=3).en
            self._add_cause("budget", file_causes.no_room(file), left_out, ids, broken=bool(lost))
        if absent - left_out or self._holds_withdrawn_rule(file):
            affected = (absent - left_out) | {one.number for one in self._forbidden_in(file)}
            self._add_cause("not_written", delivery.remark or file_causes.behind(file), affected)

    def _holds_withdrawn_rule(self, file: str) -> bool:
        lines = filter(RULE_LINE.fullmatch, Document.parse(self._workspace.contents.get(file, b"")).lines)
        rules = (self._stored.by_line.get(utf16_units(line)) for line in lines)
        return not all(rule and readers_of(file, self._agent).may_see(rule) for rule in rules)

    def _forbidden_in(self, file: str) -> list[Rule]:
        held = (rule for rule in self._stored.rules if rule.number in self._present[file])
        return [rule for rule in held if not readers_of(file, self._agent).may_see(rule)]

    def _check_runs(self) -> dict[PromptKind, Cell]:
        trust, texts = self._trust(), dict(self._texts)
        if trust is Trust.UNTRUSTED:
            del texts[MEMORY_FILE]
        self._check_sandbox()
        is_injected = self._injection_mode() != "never"
        limits = Limits(self._limit("bootstrapMaxChars", 20_000), self._limit("bootstrapTotalMaxChars", 60_000))
        cells = {}
        for run in PromptKind:
            loaded = excerpts(run, self._folder, texts, limits) if is_injected else {}
            arrived = {file: self._rules_in(excerpt.text) for file, excerpt in loaded.items()}
            if run is PromptKind.PRIVATE:  # It loads every file, and each with as little room as any run leaves it.
                for file, excerpt in loaded.items():
                    self._check_length(file, excerpt, limits, arrived[file])
            unsure = arrived.pop(MEMORY_FILE, frozenset()) if trust is None else frozenset()
            sure = frozenset[int]().union(*arrived.values())
            if run is PromptKind.LIGHT and is_injected and self._plugin.adds_rules:
                sure = self._read_by_plugin()
            elif run is PromptKind.LIGHT and is_injected and self._plugin.adds_rules is None:
                unsure = self._read_by_plugin()
            due = self._due_in(run)
            cells[run] = Cell(due, due - sure - unsure, due & unsure - sure)
        return cells

    def _read_by_plugin(self) -> Numbers:
        """The plugin takes the block from AGENTS.md and, unlike OpenClaw, follows a link."""
        path = self._folder / AGENTS_FILE
        with suppress(OSError):
            if AGENTS_FILE in self._workspace.refused and path.is_file():
                with path.open(encoding="utf-8", errors="replace") as file:
                    return self._rules_in(utf16_units(file.read(MAX_FILE_BYTES)))
        return self._present[AGENTS_FILE]

    def _check_runs_outside_openclaw(self) -> dict[PromptKind, Cell]:
        self._add_cause("not_in_openclaw", file_causes.NOT_IN_OPENCLAW, self._due[MEMORY_FILE], broken=False)
        cells = {}
        for run in PromptKind:
            due, held = self._due_in(run), self._present[AGENTS_FILE] | self._present[SOUL_FILE]
            held |= self._present[MEMORY_FILE] if run is PromptKind.PRIVATE else frozenset()
            cells[run] = Cell(due, due - held, due & held)
        return cells

    def _check_length(self, file: str, excerpt: Excerpt, limits: Limits, arrived: Numbers) -> None:
        if excerpt.length <= excerpt.room:
            return
        lost = (self._present[file] & self._due[file]) - arrived if file in self._due else frozenset()
        sizes = f"{excerpt.length:,} > {excerpt.room:,}"
        if excerpt.room < limits.of(file):
            is_gone = file in self._due and not excerpt.room
            self._add_cause("starved", file_causes.starved(file), lost, sizes, broken=bool(lost) or is_gone)
        elif lost:
            self._add_cause("block_cut", file_causes.block_cut(file), lost, sizes)
        else:
            self._add_cause("truncated", file_causes.truncated(file), (), sizes, broken=False)

    def _trust(self) -> Trust | None:
        """OpenClaw's trust in MEMORY.md, or None if it cannot be found out."""
        content = self._workspace.contents.get(MEMORY_FILE)
        if content is None or not self._openclaw.tracks_provenance():
            return Trust.TRUSTED
        if not self._plugin.answers:
            return None
        only_there = self._due[MEMORY_FILE] - self._present[AGENTS_FILE]
        try:
            trust = Plugin(self._openclaw).replace(self._agent.id, self._folder, content, content)  # Writes nothing.
        except (FileChanged, UserError) as refusal:
            why = refusal.text if isinstance(refusal, UserError) else Text("it is being written", "它正在被写入")
            text = Text(f"MEMORY.md could not be checked: {why.en}", f"无法检查 MEMORY.md：{why.zh}")
            self._add_cause("trust_unknown", text, only_there, broken=isinstance(refusal, UserError))
            return None
        if trust is Trust.UNTRUSTED:
            why = file_causes.UNTRUSTED_OR_CHANGED if self._openclaw.is_before_2026_8() else file_causes.UNTRUSTED
            self._add_cause("untrusted", why, only_there)
        elif trust is Trust.AT_RISK:
            self._add_cause("at_risk", file_causes.AT_RISK, only_there, broken=False)
        return trust

    def _injection_mode(self) -> object:
        mode = self._openclaw.agent_setting(self._agent.id, "contextInjection")
        if mode == "never":
            self._add_cause("injection_off", file_causes.NEVER_INJECTED, self._due[MEMORY_FILE])
        elif mode == "continuation-skip":
            self._add_cause("injection_skips", file_causes.SOMETIMES_SKIPPED, self._due[MEMORY_FILE], broken=False)
        return mode

    def _check_sandbox(self) -> None:
        setting = partial(self._openclaw.agent_setting, self._agent.id, "sandbox")
        if setting("mode") in ("all", "non-main") and setting("workspaceAccess") != "rw":
            self._add_cause("sandboxed", file_causes.SANDBOXED, (), broken=False)

    def _limit(self, key: str, default: int) -> int:
        written = self._openclaw.agent_setting(self._agent.id, key)
        return int(written) if isinstance(written, int | float) and 1 <= written < 1e9 else default

    def _due_in(self, run: PromptKind) -> Numbers:
        return self._due[MEMORY_FILE if run is PromptKind.PRIVATE else AGENTS_FILE]

    def _rules_in(self, text: str) -> Numbers:
        rules = (self._stored.by_line.get(line.strip()) for line in text.splitlines())
        return frozenset(rule.number for rule in rules if rule)

    def _add_cause(self, code: str, text: Text, rules: Iterable[int], detail: str = "", *, broken: bool = True) -> None:
        self._causes.append(Cause(code, text, self._agent.id, detail, broken, frozenset(rules)))

"""Writes our block into one file, and reports what was read back."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, PluginUnreachable, Trust
from relay.agents.runtime import AGENTS_FILE, MEMORY_FILE, OVERFLOW_FILES, OVERRIDE_FILE, SOUL_FILE
from relay.agents.team import Agent
from relay.base import Text, UserError, utf16_length
from relay.base.redaction import holds_credential
from relay.files import safe_write
from relay.files.block import ENTRY_LINE, RULE_LINE
from relay.files.debounce import wait_until_stable
from relay.files.document import Document
from relay.files.errors import MAX_FILE_BYTES, FileBusy, FileChanged
from relay.files.git_activity import conflicts_in
from relay.files.signature import Signature, signature
from relay.rules.rule import MAX_RULE_CHARS
from relay.sync.deliveries import CROWDED, Delivery, DeliveryState, rejection
from relay.sync.distilled.block import as_plain_text, for_older_plugin
from relay.sync.identity import Identity
from relay.sync.plan import Block

_TRUST_WARNINGS = frozenset({Trust.AT_RISK.value, Trust.UNTRUSTED.value})
_MAX_KEPT_BYTES = 32_000  # A `ParsedFile` takes twice its size in memory.


class ParsedFile(NamedTuple):
    """What a file last held. It is kept so that the same bytes need not be parsed again."""

    content: bytes
    document: Document


@dataclass(frozen=True)
class WriteTask:
    agent: Agent
    file: str
    path: Path
    block: Block
    revision: int
    identity: Identity
    tracked: bool
    """Whether OpenClaw keeps provenance records for this workspace."""
    last: Delivery
    parsed: ParsedFile | None

    @property
    def name(self) -> str:
        return self.agent.runtime.files[self.file]

    @property
    def needs_plugin(self) -> bool:
        return self.tracked and self.file == MEMORY_FILE


@dataclass
class WriteResult:
    delivery: Delivery
    signature: Signature = ()
    found: Document | None = None
    """The file as it was before we wrote."""
    wrote: bool = False
    parsed: ParsedFile | None = None


class BlockWriter:
    """Writes a block safely: through the plugin for a MEMORY.md that OpenClaw tracks, and otherwise directly."""

    def __init__(self, openclaw: OpenClaw, was_ours: Callable[[str], bool]) -> None:
        self._was_ours = was_ours
        self._openclaw = openclaw

    def write(self, task: WriteTask) -> WriteResult:
        return self._finish(_Edit(task, self._openclaw, self._was_ours))

    def write_together(self, tasks: Sequence[WriteTask], threads: Executor) -> dict[Path, WriteResult]:
        """For existing files that we write directly. Every draft is on its way to the disk before any is waited for."""
        edits = [_Edit(task, self._openclaw, self._was_ours) for task in tasks]
        with ExitStack() as unfinished:
            attempts = [unfinished.enter_context(closing(edit.first_attempt(threads))) for edit in edits]
            for attempt in attempts * 3:  # Draft them all, start to sync them all, and swap them all in.
                next(attempt, None)
        return {edit.task.path: self._finish(edit) for edit in edits}

    def _finish(self, edit: "_Edit") -> WriteResult:
        task, outcome = edit.task, edit.outcome
        try:
            edit.write_until_read_back()
        except (PluginUnreachable, FileBusy, FileChanged) as delay:
            why = delay.text if isinstance(delay, UserError) else Text("it keeps changing", "它一直在变")
            remark = Text(f"{task.name} is pending: {why.en}", f"{task.name} 待写入：{why.zh}")
            outcome.delivery = replace(task.last, state=DeliveryState.PENDING, remark=remark)
            if not isinstance(delay, PluginUnreachable):  # What we read may be half of someone's write.
                outcome.found, outcome.signature = None, ()
        except (UserError, OSError) as error:
            # The rules go in the same write, and must not wait for the owner to update the plugin.
            if task.tracked and (older := for_older_plugin(task.block.distilled)) != task.block.distilled:
                return self.write(replace(task, block=replace(task.block, distilled=older)))
            outcome.delivery, outcome.signature = failed_delivery(task, error), signature(task.path)
            if not (task.block.all_lines or task.last.numbers or outcome.found):  # Nothing of ours belongs in it.
                outcome.delivery = Delivery(DeliveryState.DELIVERED, task.revision)
        return outcome


class _Edit:
    """The writing of one file, over however many attempts it takes."""

    def __init__(self, task: WriteTask, openclaw: OpenClaw, was_ours: Callable[[str], bool]) -> None:
        self.task, self.outcome = task, WriteResult(task.last, parsed=task.parsed)
        self._openclaw, self._was_ours = openclaw, was_ours
        self._block, self._created, self._warnings = task.block, task.last.created, set(task.last.warnings)
        self._written: bytes | None = None

    def first_attempt(self, threads: Executor) -> Generator[None, None, None]:
        """Pauses before and during its draft's sync. Whatever stops it is met again by `write_until_read_back`."""
        with suppress(FileChanged, UserError, OSError):
            if "/" in self.task.name:
                safe_write.refuse_linked_folder(self.task.path.parent)
            file = safe_write.read_file(self.task.path)
            after = file.content and self._with_block(file)
            if file.content and after and after != file.content and len(after) <= MAX_FILE_BYTES:
                with safe_write.drafting(self.task.path, file.content, after) as draft:
                    yield  # A thread woken now would take the interpreter at each system call for the other drafts.
                    synced = threads.submit(os.fsync, draft)
                    try:
                        yield
                    finally:
                        synced.result()
                self._record_write(file.content, after, Trust.TRUSTED)

    def write_until_read_back(self) -> None:
        task = self.task
        safe_write.edit_file(task.path, self._with_block, swap=self._swap, repeat=True)
        since = {warning: task.last.warnings.get(warning, task.revision) for warning in self._warnings}
        dropped = tuple(sorted({*task.last.numbers} - {*self._block.numbers}))
        dropped = task.last.dropped if task.last.revision == task.revision else dropped
        self.outcome.delivery = Delivery(
            DeliveryState.DELIVERED, task.revision, self._block.numbers, self._created, None, since, dropped
        )

    def _with_block(self, file: safe_write.FileSnapshot) -> bytes | None:
        task, outcome = self.task, self.outcome
        before, outcome.signature = file
        if before and before == self._written:
            if len(before) <= _MAX_KEPT_BYTES:
                self._parse(before)  # Now, so that the next rule does not wait for it.
            return None
        if before is not None or task.last.numbers:
            wait_until_stable(task.path, before)
        document = self._parse(before or b"")
        if not outcome.wrote:
            outcome.found = document
        _require_ours(document, task)
        block, rejected = _accepted_block(task, before, document)
        if foreign := self._foreign_rules(document, block, task.last) | self._foreign_entries(document, block):
            document = Document.parse(before or b"", foreign)
        is_current = document.holds(block.lines, block.distilled)
        lines = as_plain_text(document.distilled) if block.withdrawing else block.all_lines
        after = (before or b"") if is_current else document.with_block(lines)
        crowded = [CROWDED] * _exceeds_prompt_limit(after, document, task)
        self._block, self._warnings = block, {*(self._warnings & _TRUST_WARNINGS), *map(rejection, rejected), *crowded}
        if after != (before or b""):
            _require_resolved(before or b"", document)
            if task.agent.is_connected and _adds_lines(block, document):
                _require_accepted(after, document, task)
        elif not outcome.wrote and safe_write.is_in_use(task.path):
            outcome.found = None
        return after

    def _parse(self, content: bytes) -> Document:
        parsed = self.outcome.parsed
        if not parsed or parsed.content != content:
            parsed = ParsedFile(content, Document.parse(content))
        self.outcome.parsed = parsed if len(content) <= _MAX_KEPT_BYTES else None
        return parsed.document

    def _swap(self, _: Path, before: bytes | None, after: bytes) -> None:
        self._record_write(before, after, self._replace(self.task, before, after))

    def _record_write(self, before: bytes | None, after: bytes, trust: Trust) -> None:
        self._warnings = (self._warnings - _TRUST_WARNINGS) | ({trust.value} & _TRUST_WARNINGS)
        self._created = bool(after) and (self._created or before is None)
        self._written, self.outcome.wrote = after, True

    def _foreign_rules(self, document: Document, block: Block, last: Delivery) -> frozenset[str]:
        """Lines in a rule's shape that we never wrote: an agent's own, or from a later state of a restored database.

        They are someone's text and must stay. One that has taken a rule's place goes, if it can be proposed instead.
        """
        unexpected = filter(None, map(RULE_LINE.fullmatch, set(document.lines).difference(block.lines)))
        if not (unknown := [line for line in unexpected if not self._was_ours(line[0])]):
            return frozenset()
        missing = filter(None, map(RULE_LINE.fullmatch, set(block.lines).difference(document.lines)))
        reworded = {line["number"] for line in missing if int(line["number"]) in last.numbers}
        return frozenset(line[0] for line in unknown if not (line["number"] in reworded and _can_be_proposed(line[1])))

    def _foreign_entries(self, document: Document, block: Block) -> frozenset[str]:
        """Lines in an entry's shape that someone added or reworded. They stay, below the block."""
        unexpected = filter(ENTRY_LINE.fullmatch, set(document.distilled).difference(block.distilled))
        return frozenset(line for line in unexpected if not self._was_ours(line))

    def _replace(self, task: WriteTask, before: bytes | None, after: bytes) -> Trust:
        path = task.path
        if len(after) > MAX_FILE_BYTES:
            raise safe_write.too_large(task.name)
        if before is None and task.tracked and self._openclaw.sets_up_workspaces():
            _require_set_up(task)
        if before is None:
            safe_write.wait_for_git(path)
        if in_subfolder := "/" in task.name:
            safe_write.make_own_folder(path.parent)
        if task.needs_plugin:
            with nullcontext() if before is None else safe_write.replacing(path, before, after):
                return Plugin(self._openclaw).replace(task.agent.id, task.agent.workspace, before, after)
        safe_write.replace_file(path, before, after)
        # OpenClaw refuses to run an agent whose files have all vanished, so there an empty one stays.
        if not after and task.last.created and (task.file in OVERFLOW_FILES or not task.tracked):
            safe_write.remove_if_empty(path, with_folder=in_subfolder)
        return Trust.TRUSTED


def failed_delivery(task: WriteTask, error: UserError | OSError) -> Delivery:
    return replace(task.last, state=DeliveryState.FAILED, remark=safe_write.format_write_error(error, task.name))


def _accepted_block(task: WriteTask, before: bytes | None, document: Document) -> tuple[Block, list[int]]:
    """The part of the planned block that may go into the file as it is now, and the rules that its runtime rejects."""
    block, runtime = task.block, task.agent.runtime
    # With only our block in it, an override would hide the file that the user has gone back to.
    if (task.file == SOUL_FILE and before is None) or (task.file == OVERRIDE_FILE and not document.theirs.strip()):
        return Block(), []
    if not (block.numbers and task.agent.is_connected):
        return block, []
    if task.file == AGENTS_FILE and runtime.writes_own_template and before is None:
        raise FileBusy(Text("its first run makes that file; run it once", "这个文件由它首次运行时生成；请先运行它一次"))
    try:
        rejected = list(compress(block.numbers, runtime.rejects(tuple(filter(RULE_LINE.fullmatch, block.lines)))))
    except UserError:  # A rule can still be taken out.
        rejected = [number for number in block.numbers if number in task.last.rejected]
        if _adds_lines(block.without(rejected), document):
            raise
    return block.without(rejected), rejected


def _require_accepted(content: bytes, document: Document, task: WriteTask) -> None:
    """Lines that pass one by one may still be rejected together, or beside the agent's own."""
    texts = tuple(text.decode("utf-8-sig", errors="replace") for text in (content, document.theirs))
    with_ours, without = task.agent.runtime.rejects(texts)
    if with_ours and not without:
        raise UserError(
            Text(
                f"with the latest rules its scanner would drop all of {task.name}, so that is unchanged; "
                "/edit or /undo them",
                f"加上最新的规则后，它的扫描器会丢弃整个 {task.name}，所以未作改动；请「修改」或「撤销」",
            )
        )


def _adds_lines(block: Block, document: Document) -> bool:
    return not set(block.lines) <= set(document.lines)


def _can_be_proposed(words: str) -> bool:
    return len(words) <= MAX_RULE_CHARS and not holds_credential(words)


def _exceeds_prompt_limit(content: bytes, document: Document, task: WriteTask) -> bool:
    """Whether it is our block that takes the file past the length at which it is cut."""
    limit = task.agent.prompt_limit
    if not limit or len(content) <= limit or task.file in OVERFLOW_FILES:
        return False
    whole, theirs = (utf16_length(text.decode(errors="replace")) for text in (content, document.theirs))
    return theirs <= limit < whole


def _require_set_up(task: WriteTask) -> None:
    """A file of ours in a new workspace would cost the agent OpenClaw's template AGENTS.md or its first-run talk."""
    folder = task.agent.workspace
    # With an AGENTS.md there, OpenClaw skips its template and `git init`. With a MEMORY.md, it drops BOOTSTRAP.md.
    is_new = not (any(folder.glob("*.md")) or (folder / "memory").exists())
    if is_new or (task.file == MEMORY_FILE and (folder / "BOOTSTRAP.md").exists()):
        raise FileBusy(
            Text(
                "the agent has not finished its first run; talk to it once, and delete any BOOTSTRAP.md it leaves",
                "这个 Agent 还没完成首次运行；请先和它聊一次，如果留下了 BOOTSTRAP.md 就删掉",
            )
        )


def _require_resolved(content: bytes, document: Document) -> None:
    """Taking our lines out of a conflict would leave the rest of it impossible to read."""
    if conflicts_in(content) != conflicts_in(document.theirs):
        raise FileBusy(
            Text(
                "it has a git conflict in our block; keep either side, and the block will be put right",
                "我们的区块里有 git 冲突；保留任意一边即可，区块会自动修正",
            )
        )


def _require_ours(document: Document, task: WriteTask) -> None:
    if document.identities - task.identity.known:
        raise UserError(
            Text(
                f"{task.name} holds rules from another sayonce database and was left alone; restore that database, "
                "or import them with `sayonce sync --adopt`",
                f"{task.name} 里的规则来自另一个 sayonce 数据库，未作改动；请恢复那个数据库，"
                "或用 `sayonce sync --adopt` 导入",
            )
        )

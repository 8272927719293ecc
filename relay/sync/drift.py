"""Detects what others changed in the agents' files, and tells the owner."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sqlalchemy import Connection, select

from relay.agents.runtime import MEMORY_FILE
from relay.agents.team import Agent, all_agents
from relay.base import Clock, Text, UserError, format_cause, listed
from relay.base.options import Options
from relay.files.block import RULE_LINE, rule_line, rule_text_in, with_mentions_unescaped
from relay.files.document import Document
from relay.files.git_activity import CONFLICT_MARKERS
from relay.files.own_files import write_atomically
from relay.messaging.notifier import Notifier
from relay.messaging.offers import offer
from relay.rules.book import RuleBook
from relay.rules.proposals import Proposal, Proposals, ProposalSource
from relay.rules.rule import validate_rule_text
from relay.store.database import put
from relay.store.tables.workspaces import memory_copies
from relay.sync.deliveries import CROWDED, Delivery, rejection, warning_text
from relay.sync.plan import PRIVATE_FILES
from relay.sync.writer import WriteTask

_MIN_COPY_BYTES = 200
_MAX_ADDED_LINES = 10
_MARKUP = ("#", "```", "~~~", "<!--", "|", "---", *CONFLICT_MARKERS)
_BULLET = re.compile(r"^(?:[-*+]|[0-9]+[.)])\s+")

log = logging.getLogger(__name__)


class DriftMonitor:
    """Reports delivery warnings and a shrunken MEMORY.md, and proposes lines that were written into our block."""

    def __init__(self, options: Options, notifier: Notifier, clock: Clock) -> None:
        self._options = options
        self._notifier = notifier
        self._now = clock

    def warn(self, db: Connection, results: Iterable[tuple[WriteTask, Delivery]]) -> None:
        """Send each warning once, when we first learn of it. What a change of rules causes is in its receipt."""
        for task, delivery in results:
            in_receipt = {CROWDED, *map(rejection, delivery.rejected)} if task.revision != task.last.revision else set()
            for warning in delivery.warnings.keys() - task.last.warnings.keys() - in_receipt:
                key = f"{warning}:{task.agent.host}:{task.agent.id}:{task.file}:{task.revision}"
                alert = format_cause([f"⚠ {task.agent.id}"], warning_text(warning, task.file, task.agent.runtime))
                self._notifier.tell_owners(db, key, alert)

    def inspect(self, db: Connection, changed_by_others: Sequence[tuple[WriteTask, Document]]) -> None:
        for task, document in changed_by_others:
            if task.file == MEMORY_FILE:
                self._compare_with_copy(db, task.agent, document.theirs)
        self._propose(db, [one for one in changed_by_others if one[1].identities <= one[0].identity.known])

    def _compare_with_copy(self, db: Connection, agent: Agent, text: bytes) -> None:
        place = {"host": agent.host, "agent": agent.id}
        copy: bytes = db.execute(select(memory_copies.c.content).filter_by(**place)).scalar() or b""
        if len(copy) >= _MIN_COPY_BYTES and len(text) < len(copy) / 2:
            today = self._now().astimezone(self._options.timezone).date()
            kept = self._options.home / "copies" / f"{agent.id}-{today}-{hashlib.sha256(copy).hexdigest()[:6]}.md"
            write_atomically(kept, copy)
            alert = Text(
                f"⚠ {agent.id}'s MEMORY.md has shrunk from {len(copy):,} to {len(text):,} bytes. If that was not "
                f"meant, ask the agent to restore it from the last good copy: {kept}",
                f"⚠ {agent.id} 的 MEMORY.md 从 {len(copy):,} 字节缩到了 {len(text):,} 字节。如果不是有意的，"
                f"可以让它从这份完好的副本恢复：{kept}",
            )
            log.warning("%s", alert[self._options.language])
            self._notifier.tell_owners(db, f"shrunk:{agent.host}:{agent.id}:{today}", alert)
        if text != copy:
            put(db, memory_copies, [{**place, "content": text}])

    def _propose(self, db: Connection, documents: Sequence[tuple[WriteTask, Document]]) -> None:
        book, found_in = RuleBook(db), defaultdict[str, list[WriteTask]](list)
        for task, document in documents:
            for line in _lines_not_ours(book, task, document):
                with suppress(UserError):
                    found_in[validate_rule_text(line)].append(task)
        made: list[Proposal] = []
        for text, tasks in found_in.items():
            scope = {task.agent.id for task in tasks}
            everyone = len(scope) > 1 and scope == {agent.id for agent in all_agents(db)}
            where, private = f"{tasks[0].agent.id}/{tasks[0].name}", all(task.file in PRIVATE_FILES for task in tasks)
            found = Proposal(text, ProposalSource.BLOCK, where, () if everyone else tuple(sorted(scope)), private)
            made += filter(None, [Proposals(db, self._now()).add(found)])
        if made:
            places = listed(dict.fromkeys(proposal.where for proposal in made))
            opening = Text(
                f"Someone wrote inside the rules block of {places.en}. Make it a rule?",
                f"有人在 {places.zh} 的规则区块里加了内容。要记为规则吗？",
            )
            # One message an hour at most. Later ones wait in /proposals and the briefing.
            self._notifier.tell_owners(db, f"written-in:{self._now():%F %H}", offer(self._notifier, opening, made))


def _lines_not_ours(book: RuleBook, task: WriteTask, document: Document) -> Iterator[str]:
    """Added lines stay in the file, just below the block. A rule that was reworded in place survives only here."""
    added = (line for line in document.added_lines if not line.startswith(_MARKUP))
    yield from (_BULLET.sub("", line) for line in islice(added, _MAX_ADDED_LINES))
    expected = set(task.block.lines)
    for line in filter(None, (RULE_LINE.fullmatch(line) for line in document.lines if line not in expected)):
        if not was_ours(book, line[0]):
            yield rule_text_in(line)


def was_ours(book: RuleBook, line: str) -> bool:
    """Whether we may have written this rule line: for any version of its rule, or before the rule was renumbered."""
    found = RULE_LINE.fullmatch(line)
    assert found is not None
    versions = map(with_mentions_unescaped, map(rule_line, book.history.versions(int(found["number"]))))
    return with_mentions_unescaped(line) in versions or book.ever_had(rule_text_in(found))

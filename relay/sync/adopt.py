"""Imports the rules in blocks that another database wrote, after ours was lost or replaced."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from relay.agents.openclaw.runtime import LOADED_FILES
from relay.agents.runtime import MEMORY_FILE, OVERFLOW_FILES
from relay.agents.team import Agent
from relay.base import Text, UserError
from relay.files.block import RULE_LINE, rule_text_in
from relay.files.document import Document
from relay.files.safe_write import read_file
from relay.rules.rule import Rule
from relay.sync.identity import adopt_identities, load_identity
from relay.sync.plan import PRIVATE_FILES


def adopt_blocks(db: Connection, agents: Sequence[Agent]) -> list[Rule]:
    """A rule goes to the agents that hold it, and is private if no shared file does."""
    known = load_identity(db).known
    others, everyone = set[str](), set[str]()
    holders: dict[tuple[int, str], set[tuple[str, str]]] = defaultdict(set)
    for agent in agents:
        for file in (*LOADED_FILES, *OVERFLOW_FILES):
            with suppress(UserError, OSError):
                document = Document.parse(read_file(agent.workspace / file).content or b"")
                everyone |= {agent.id} if file == MEMORY_FILE or document.lines else set()
                if unknown := document.identities - known:
                    others |= unknown
                    for line in filter(None, map(RULE_LINE.fullmatch, document.lines)):
                        holders[int(line["number"]), rule_text_in(line)].add((agent.id, file))
    if not others:
        raise UserError(Text("No file holds rules from another database.", "没有文件含有来自其他数据库的规则。"))
    adopted: list[Rule] = []
    for (number, text), places in sorted(holders.items()):
        scope = {agent_id for agent_id, _ in places}
        private = all(file in PRIVATE_FILES for _, file in places)
        due = everyone - {agent.id for agent in agents if private and agent.open_to_others}
        adopted.append(Rule(number, text, () if due and scope >= due else tuple(sorted(scope)), private))
    adopt_identities(db, others)
    return adopted

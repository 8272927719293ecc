"""`sayonce export` and `sync --adopt`."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from relay.base import Text, UserError, counted
from relay.commands.acknowledgement import changed
from relay.commands.command import Answer, Request
from relay.commands.transfer import exported
from relay.files.own_files import write_atomically
from relay.rules.rule import Rule
from relay.sync.adopt import adopt_blocks
from relay.sync.identity import load_identity
from sayonce.terminal.importing import NOTHING_NEW
from sayonce.terminal.terminal import Terminal


def export_rules(terminal: Terminal, file: Path | None) -> None:
    data = terminal.run(lambda asked: exported(asked.book.active(), asked.book.history, load_identity(asked.db).own))
    if file is None:
        terminal.print_json(data)
        return
    if os.path.lexists(file):
        raise UserError(Text(f"{file} exists. Choose another name.", f"{file} 已存在，请换个文件名。"))
    file.parent.stat()  # A mistyped folder is reported, not made.
    write_atomically(file, f"{json.dumps(data, ensure_ascii=False, indent=2)}\n".encode())
    count = len(data["rules"])
    terminal.success(Text(f"Wrote {counted(count, 'rule')} to {file}.", f"已把 {count} 条规则写入 {file}。"))


def adopt(terminal: Terminal) -> None:
    try:
        terminal.answer(lambda request: _import_new(request, adopt_blocks(request.db, request.context.team.agents)))
    finally:  # With nothing left to adopt, the last run may have been killed before it wrote the files.
        terminal.context.sync.run()


def _import_new(request: Request, rules: Sequence[Rule]) -> Answer:
    new_rules = request.book.unknown(rules)
    return changed(request, "import", new_rules) if new_rules else request.reply(NOTHING_NEW)

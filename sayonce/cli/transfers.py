"""`sayonce import`, `export` and `sync --adopt`."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relay.agents.names import AgentNames
from relay.base import Text, UsageError, UserError, counted, listed
from relay.commands.acknowledgement import changed
from relay.commands.command import Answer, Request
from relay.commands.listing import rule_summary
from relay.commands.transfer import ImportedRules, exported, from_json, from_markdown
from relay.files.errors import MAX_FILE_BYTES
from relay.files.own_files import write_atomically
from relay.rules.rule import Rule
from relay.sync.adopt import adopt_blocks
from relay.sync.identity import adopt_identities, load_identity
from sayonce.terminal.prompts import confirm
from sayonce.terminal.terminal import Terminal

# Ten thousand rules of a thousand Chinese characters each.
_MAX_EXPORT_BYTES = 40 * 1024 * 1024
_NOTHING_NEW = Text("Every rule there is here already.", "那些规则这里都已经有了。")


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


def import_rules(
    terminal: Terminal, file: Path, section: str, agent_names: Sequence[str], private: bool | None, *, yes: bool
) -> None:
    imported = _read(file, section)
    from_memory = private is None and file.name.lower().startswith("memory")
    names = terminal.run(lambda request: request.names)
    scope = names.scope_of(agent_names)
    rules = [
        replace(
            rule,
            scope=scope or _resolve_scope(rule.scope, names),
            private=from_memory or (rule.private if private is None else private),
        )
        for rule in imported.rules
    ]
    new_rules = terminal.run(lambda request: request.book.unknown(rules))
    terminal.say(*imported.skipped, *(rule_summary(rule, terminal.context.options.timezone) for rule in new_rules))
    if not rules:
        raise UserError(
            Text(
                f"Found no rules in {file}. In Markdown, name their heading with --section.",
                f"在 {file} 里没找到规则。如果是 Markdown，可用 --section 指定所在的标题。",
            )
        )
    if absent := {one for rule in rules for one in rule.scope if not names.knows(one)}:
        missing = listed(sorted(absent))
        terminal.say(
            Text(
                f"Not in the team yet: {missing.en}. Their rules wait for them.",
                f"团队里还没有 {missing.zh}，这些规则会先留着。",
            )
        )
    if new_rules and from_memory:
        terminal.say(
            Text(
                "What comes from MEMORY.md stays private. With --shared, group and cron runs get these too.",
                "来自 MEMORY.md 的内容默认是私密的。加上 --shared，群聊和定时任务也能看到。",
            )
        )
    question = Text(f"Import {counted(len(new_rules), 'rule')}?", f"导入这 {len(new_rules)} 条规则？")
    if new_rules and not (yes or confirm(terminal, question)):
        terminal.say(Text("Nothing was imported. Add --yes to take them.", "没有导入。加上 --yes 即可导入。"))
        return

    def apply(request: Request) -> Answer:
        adopt_identities(request.db, {imported.database} - {""} - load_identity(request.db).known)
        return _import_new(request, rules)

    terminal.answer(apply)
    terminal.context.sync.run()  # With nothing new, the last import may have been killed before it wrote the files.


def _resolve_scope(written: Sequence[str], names: AgentNames) -> tuple[str, ...]:
    """Resolves names and aliases to agent ids. An unknown name is kept, for an agent that joins later."""
    return tuple(sorted({one for name in written for one in (names.scope_of([name]) if names.knows(name) else [name])}))


def _import_new(request: Request, rules: Sequence[Rule]) -> Answer:
    new_rules = request.book.unknown(rules)
    return changed(request, "import", new_rules) if new_rules else request.reply(_NOTHING_NEW)


def _read(file: Path, section: str) -> ImportedRules:
    with file.open("rb") as opened:
        content = opened.read(_MAX_EXPORT_BYTES + 1)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = ""
    is_json = file.suffix.lower() == ".json" or "".join(text[:40].split()).startswith(('{"', "[{", "[]"))
    if len(content) > (limit := _MAX_EXPORT_BYTES if is_json else MAX_FILE_BYTES):
        raise UsageError(Text(f"{file} is over the {limit >> 20} MB limit.", f"{file} 超过 {limit >> 20} MB 上限。"))
    if (len(content) > 3 and not text) or "\0" in text:
        raise UsageError(
            Text(f"{file} is not UTF-8 text. Save it as UTF-8.", f"{file} 不是 UTF-8 文本，请另存为 UTF-8。")
        )
    return from_json(text) if is_json else from_markdown(text, section)

"""`sayonce import`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from knowledge.importing.reading import Offer, read_markdown
from relay.agents.names import AgentNames
from relay.base import Text, UsageError, UserError, counted, listed, shortened
from relay.base.redaction import masked
from relay.commands.acknowledgement import changed
from relay.commands.command import Answer, Request
from relay.commands.listing import rule_summary
from relay.commands.transfer import ImportedRules, from_json
from relay.files.errors import MAX_FILE_BYTES
from relay.rules.book import RuleBook
from relay.rules.history import IMPORT_KINDS, Provenance
from relay.rules.private import PrivateTexts
from relay.rules.rule import Rule, format_id_ranges, identity_of
from relay.sync.identity import adopt_identities, load_identity
from sayonce.terminal.prompts import pick
from sayonce.terminal.terminal import Terminal

NOTHING_NEW = Text("Every rule there is here already.", "那些规则这里都已经有了。")
# Ten thousand rules of a thousand Chinese characters each.
_MAX_EXPORT_BYTES = 40 * 1024 * 1024
_MAX_SOURCE_CHARS = 200


def import_rules(
    terminal: Terminal, file: Path, section: str, agent_names: Sequence[str], private: bool | None, *, yes: bool
) -> None:
    text, is_json = _read(file)
    names = terminal.run(lambda request: request.names)
    scope = names.scope_of(agent_names)
    imported, offers = (from_json(text), {}) if is_json else _from_markdown(terminal, file, text, section, yes=yes)
    from_memory = private is None and file.name.lower().startswith("memory")
    rules = [
        replace(
            rule,
            scope=scope or _resolve_scope(rule.scope, names),
            private=from_memory or (rule.private if private is None else private),
        )
        for rule in imported.rules
    ]
    new_rules = terminal.run(lambda request: _new(request.book, rules, offers))
    terminal.say(*imported.skipped, *(_line(terminal, at, rule, offers) for at, rule in enumerate(new_rules, 1)))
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
    if new_rules and not yes:
        question = Text(f"Import {counted(len(new_rules), 'rule')}?", f"导入这 {len(new_rules)} 条规则？")
        new_rules = [new_rules[number - 1] for number in pick(terminal, question, len(new_rules))]
        if not new_rules:
            terminal.say(Text("Nothing was imported. Add --yes to take them.", "没有导入。加上 --yes 即可导入。"))
            return
    terminal.answer(lambda request: _save(request, new_rules, imported))
    terminal.context.sync.run()  # With nothing new, the last import may have been killed before it wrote the files.


def has_new_rules(terminal: Terminal, file: Path, agent_ids: Sequence[str]) -> bool:
    """Whether a Markdown file has any for these agents. It asks no model and prints nothing."""
    try:
        text, _ = _read(file)
    except (UserError, OSError):
        return False
    imported, offers = _as_rules(read_markdown(text, "", None, lambda *_: False).offers)
    rules = [replace(rule, scope=tuple(sorted(agent_ids))) for rule in imported.rules]
    return bool(terminal.run(lambda request: _new(request.book, rules, offers)))


def _from_markdown(
    terminal: Terminal, file: Path, text: str, section: str, *, yes: bool
) -> tuple[ImportedRules, dict[str, Offer]]:
    """The rules, and by its text what each was made from."""
    context, place = terminal.context, (file.resolve(), file.parent.resolve())
    holders = [
        agent.id for agent in context.team.agents if any(one.is_relative_to(agent.workspace.resolve()) for one in place)
    ]
    model = context.model.for_agents(holders) if holders else context.model
    with context.database.read() as db:
        private = PrivateTexts(db, context.now())
    if model and not section:
        terminal.say(Text(f"Reading {file.name} with the model…", f"正在用模型读 {file.name}……"))
    reading = read_markdown(text, section, model.ask if model else None, private.are_repeated_in)
    terminal.say(*reading.notes)
    if yes and (reworded := sum(offer.reworded for offer in reading.offers)):
        reading.offers = [one for offer in reading.offers for one in (offer.fallbacks if offer.reworded else [offer])]
        terminal.say(
            Text(
                f"The model reworded {counted(reworded, 'rule')}. With --yes, those are taken in the file's words or "
                "left out. Run without it to see them.",
                f"模型改写了 {reworded} 条规则。加了 --yes，这些只按文件原文导入，或者不导入。去掉 --yes 即可查看。",
            )
        )
    return _as_rules(reading.offers)


def _as_rules(found: Sequence[Offer]) -> tuple[ImportedRules, dict[str, Offer]]:
    imported, offers = ImportedRules(), dict[str, Offer]()
    for offer in found:
        if rule := imported.add(Rule(0, offer.text), from_markdown=True):
            offers[rule.text] = offer
    return imported, offers


def _new(book: RuleBook, rules: Sequence[Rule], offers: Mapping[str, Offer]) -> list[Rule]:
    """An item that is here without its heading, or in the file's words, is not new either."""

    def is_new(rule: Rule) -> bool:
        offer = offers.get(rule.text)
        wordings = {rule.text, offer.source, *(one.text for one in offer.fallbacks[:1])} if offer else {rule.text}
        return all(book.given(draft := replace(rule, text=one)) is draft for one in wordings)

    return list(filter(is_new, {identity_of(rule): rule for rule in rules}.values()))


def _line(terminal: Terminal, position: int, rule: Rule, offers: Mapping[str, Offer]) -> Text:
    summary = rule_summary(rule, terminal.context.options.timezone)
    en, zh = (f"{position}.{words.removeprefix(rule.id)}" for words in (summary.en, summary.zh))
    if (offer := offers.get(rule.text)) and offer.reworded:
        source = shortened("".join(filter(str.isprintable, masked(offer.source))), _MAX_SOURCE_CHARS)
        en += f"\n   the model's wording of line {offer.line}: {source}"
        zh += f"\n   由模型改写，第 {offer.line} 行原文：{source}"
    return Text(en, zh)


def _save(request: Request, rules: Sequence[Rule], imported: ImportedRules) -> Answer:
    """An export with rules of both kinds makes two changes, since the kind of a change decides its rules' rank."""
    adopt_identities(request.db, {imported.database} - {""} - load_identity(request.db).known)
    new_rules = request.book.unknown(rules)
    found = [rule for rule in new_rules if rule.text in imported.from_markdown]
    typed = [rule for rule in new_rules if rule.text not in imported.from_markdown]
    answer = changed(request, IMPORT_KINDS[Provenance.MARKDOWN], found) if found else request.reply(NOTHING_NEW)
    if not typed:
        return answer
    ids = format_id_ranges(rule.number for rule in found)
    note = Text(
        f"Also imported, as a step of its own to undo: {ids.en}, first found in Markdown.",
        f"另外导入了最初来自 Markdown 的 {ids.zh}，撤销时算单独一步。",
    )
    return changed(request, IMPORT_KINDS[Provenance.EXPORT], typed, notes=[note] if found else [])


def _resolve_scope(written: Sequence[str], names: AgentNames) -> tuple[str, ...]:
    """Resolves names and aliases to agent ids. An unknown name is kept, for an agent that joins later."""
    return tuple(sorted({one for name in written for one in (names.scope_of([name]) if names.knows(name) else [name])}))


def _read(file: Path) -> tuple[str, bool]:
    """The text, and whether it is JSON."""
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
    return text, is_json

"""/edit, /forget, /pin, /until and /scope: change an existing rule."""

import re
from dataclasses import replace

from sqlalchemy import select

from relay.base import Text, UsageError, half_width
from relay.commands.acknowledgement import changed, wording_warnings
from relay.commands.command import Answer, Command, Request
from relay.commands.facts import FACT_IDS, forget_facts
from relay.commands.receipts import quoted
from relay.nlp.dates import parse_deadline
from relay.rules.rule import RULE_ID, Rule, validate_rule_text
from relay.store.tables.compliance import rule_checks

OFF = r"(?:off|never|no|取消|关闭|關閉|永久)[.。]?"
_MAX_SCOPE_BUTTONS = 20


def _forget(request: Request) -> Answer:
    if reply := forget_facts(request):
        return reply
    return changed(request, "forget", [replace(rule, active=False) for rule in request.rules()])


def _save(request: Request, kind: str, rule: Rule, *notes: Text) -> Answer:
    if rule == request.book.get(rule.number):
        return request.reply(Text(f"{rule.id} is like that already.", f"{rule.id} 已经是这样了。"))
    return changed(request, kind, [rule], notes=notes)


def _edit(request: Request) -> Answer:
    rule, words = request.rule_and_rest()
    if not words:
        raise UsageError(Text(f"Give the new wording: /edit {rule.id} TEXT", f"请写上新内容：修改 {rule.id} 内容"))
    text = validate_rule_text(re.sub(r"^(?:改[为為成]|[为為成](?=[:：\s]))[:：\s]*", "", words))
    is_enforced = request.db.scalar(select(rule_checks.c.mode).filter_by(rule=rule.number)) == "enforce"
    still = Text(
        f"It stays enforced, as far as the new words can be checked: /why {rule.id}",
        f"新内容里能检查的部分仍会强制执行，详情请发「为什么 {rule.id}」。",
    )
    return _save(request, "edit", replace(rule, text=text), *wording_warnings(request), *[still] * is_enforced)


def _pin(request: Request) -> Answer:
    rule, words = request.rule_and_rest()
    if words and not re.fullmatch(OFF, half_width(words), re.IGNORECASE):
        raise UsageError(
            Text(f"Send /pin {rule.id}, or /pin {rule.id} off.", f"请发「置顶 {rule.id}」或「置顶 {rule.id} 取消」。")
        )
    return _save(request, "pin", replace(rule, pinned=not words))


def _until(request: Request) -> Answer:
    rule, words = request.rule_and_rest()
    if re.fullmatch(OFF, half_width(words), re.IGNORECASE):
        return _save(request, "until", replace(rule, expires_at=None), Text("It has no end date.", "它不再有期限。"))
    end = parse_deadline(words, request.context.local_now())
    note = Text(f"It ends on {end:%F at %R}.", f"它将在 {end:%F %R} 到期。")
    return _save(request, "until", replace(rule, expires_at=end), note)


def _scope(request: Request) -> Answer:
    rule, words = request.rule_and_rest()
    if words:
        return _save(request, "scope", replace(rule, scope=request.names.scope_in(words)))
    names = [*request.context.options.groups, *dict.fromkeys(agent.id for agent in request.agents)]
    choices = [(Text.verbatim(name), f"/scope {rule.id} {name}") for name in names if len(name.encode()) <= 44]
    name = quoted(rule, request.audience)
    question = Text(
        f"Who is {name.en} for? For several: /scope {rule.id} NAME, NAME",
        f"{name.zh} 给谁？要选多个：范围 {rule.id} 名字、名字",
    )
    return request.reply(question, *choices[:_MAX_SCOPE_BUTTONS])


# Without a slash, the R is what tells "修改 R3 …" from "修改 3 个地方".
_ID_AND_WORDS = r"r\s?[0-9]{1,9}(?![0-9])[\s\S]*"

COMMANDS = (
    Command(
        "edit",
        ("修改",),
        Text("R12 TEXT", "R12 内容"),
        Text("Reword a rule", "改写一条规则"),
        _edit,
        bare=_ID_AND_WORDS,
    ),
    Command(
        "forget",
        ("忘掉", "忘记", "忘記"),
        Text("R12 | F12", "R12｜F12"),
        Text("Remove a rule or a fact", "删除一条规则或事实"),
        _forget,
        bare=rf"(?:{RULE_ID}(?![0-9])[\s,、]*+(?:和|and )?)+|{FACT_IDS}",
    ),
    Command(
        "pin",
        ("置顶", "置頂"),
        Text("R12 [off]", "R12 [取消]"),
        Text("Put a rule first", "把规则排在最前"),
        _pin,
        bare=rf"{RULE_ID}\s*(?:{OFF})?",
    ),
    Command(
        "until",
        ("期限",),
        Text("R12 7d", "R12 7天"),
        Text("Let a rule end by itself", "让规则到期自动失效"),
        _until,
        bare=_ID_AND_WORDS,
    ),
    Command(
        "scope",
        ("范围", "範圍"),
        Text("R12 [names | all]", "R12 [名字｜全部]"),
        Text("Choose which agents have a rule", "选择规则给哪些 Agent"),
        _scope,
        bare=_ID_AND_WORDS,
    ),
)

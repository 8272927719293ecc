"""/replace, /same and /keep: resolve two rules that look alike."""

from dataclasses import replace

from relay.base import Text, UsageError
from relay.commands.acknowledgement import changed
from relay.commands.command import Answer, Command, Request
from relay.rules.marks import Mark, Marks, wording_key
from relay.rules.rule import Rule


def _old_and_new(request: Request) -> tuple[Rule, Rule]:
    rules = request.rules()
    if len(rules) != 2:
        raise UsageError(Text("Name two rules, the old one first: R5 R14", "请写两条规则的编号，旧的在前：R5 R14"))
    return rules[0], rules[1]


def _replace(request: Request) -> Answer:
    """Agents that the new rule is not for keep the old one."""
    old, new = _old_and_new(request)
    holders = old.scope or sorted({agent.id for agent in request.agents})
    others = tuple(agent_id for agent_id in holders if not new.applies_to(agent_id))
    notes = []
    if others and not old.scope:
        notes.append(Text(f"Agents added later will not get {old.id}.", f"以后新增的 Agent 不会得到 {old.id}。"))
    if new.private and not old.private:
        notes.append(
            Text(
                f"{new.id} is private, so group and cron runs have neither.",
                f"{new.id} 是私密的，群聊和定时任务里两条都没有了。",
            )
        )
    if new.expires_at and not (old.expires_at and old.expires_at <= new.expires_at):
        end = f"{new.expires_at.astimezone(request.context.options.timezone):%F %R}"
        notes.append(
            Text(
                f"{new.id} ends on {end}, and {old.id} will not come back then. To keep {old.id}: /undo",
                f"{new.id} 将在 {end} 到期，届时 {old.id} 不会恢复。要保留 {old.id}，请发「撤销」。",
            )
        )
    remaining = replace(old, scope=others) if others else replace(old, active=False)
    return changed(request, "replace", [remaining], notes=notes)


def _same(request: Request) -> Answer:
    """The old wording stays, unless that would carry private words into shared files."""
    old, new = _old_and_new(request)
    kept, merged = (new, old) if old.private and not new.private else (old, new)
    scope = tuple(sorted({*kept.scope, *merged.scope})) if kept.scope and merged.scope else ()
    end = max(kept.expires_at, merged.expires_at) if kept.expires_at and merged.expires_at else None
    kept = replace(kept, scope=scope, expires_at=end, pinned=kept.pinned or merged.pinned).repeated(merged.count)
    return changed(request, "same", [kept, replace(merged, active=False)])


def _keep(request: Request) -> Answer:
    """The pair is not raised again until one of them is reworded."""
    old, new = _old_and_new(request)
    Marks(request.db).add(Mark.KEPT, [wording_key(old, new)], request.context.now())
    return request.reply(Text(f"✓ {old.id} and {new.id} both stand.", f"✓ {old.id} 和 {new.id} 都保留。"))


_TWO_IDS = r"r[0-9]{1,9}[\s,、]*r[0-9]{1,9}"

COMMANDS = tuple(
    Command(name, other_names, Text("OLD NEW", "旧 新"), Text(en, zh), run, bare=_TWO_IDS, in_menu=False)
    for name, other_names, en, zh, run in (
        ("replace", ("替换", "替換"), "Drop the old rule for the new", "用新规则替换旧规则", _replace),
        ("same", ("合并", "合併"), "Count the new rule as a repeat of the old", "把新规则算作旧规则的重复", _same),
        ("keep", ("都保留",), "Keep both rules", "两条都保留", _keep),
    )
)

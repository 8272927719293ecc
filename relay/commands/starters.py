"""/starters: a few rules that most teams end up wanting. None applies until it is chosen."""

import re

from relay.base import Text, UsageError, half_width
from relay.commands.command import Answer, Command, Request
from relay.commands.remember import save_rules
from relay.rules.rule import Rule

_STARTERS = {
    "1": Text(
        "Sub-agents return at most ten lines, and put the details in a file.",
        "子 Agent 最多返回十行，细节写进文件。",
    ),
    "2": Text("Critical code gets two independent reviews.", "关键代码要经过两次独立审查。"),
    "3": Text("Run it before calling it done.", "实际运行验证过，才能说完成。"),
    "4": Text(
        "Write the daily note as each piece of work finishes, not at the end of the day.",
        "每做完一件事就写进当天的笔记，不要等到一天结束。",
    ),
}


def _starters(request: Request) -> Answer:
    chosen = dict.fromkeys(re.findall(r"[^\s,、.。]+", half_width(request.argument)))
    if not chosen:
        lines = [Text(f"{key}. {rule.en}", f"{key}. {rule.zh}") for key, rule in _STARTERS.items()]
        how = Text("Take any by number: /starters 1 3", "按编号选用：推荐规则 1 3")
        choices = [(Text(f"Take {key}", f"选用 {key}"), f"/starters {key}") for key in _STARTERS]
        return request.reply(Text.lines([*lines, how]), *choices)
    if not chosen.keys() <= _STARTERS.keys():
        raise UsageError(
            Text(f"The starter rules are 1 to {len(_STARTERS)}.", f"推荐规则的编号是 1 到 {len(_STARTERS)}。")
        )
    drafts = [Rule(0, _STARTERS[key][request.context.options.language]) for key in chosen]
    fresh = [draft for draft in drafts if not request.book.given(draft).number]
    if not fresh:
        return request.reply(Text("The agents have that already.", "这条已经有了。"))
    return save_rules(request, fresh)


STARTERS = Command(
    "starters",
    ("推荐规则", "推薦規則"),
    Text("[numbers]", "[编号]"),
    Text("Choose from a few proven rules", "从几条常用规则里挑选"),
    _starters,
    bare=r"[0-9][0-9\s,、]*",
)

"""/fine: the owner says that a breach was none, which corrects the count and narrows the check."""

import re

from knowledge.compliance.breaches import Breach, Breaches
from knowledge.compliance.checked_rules import AllowedCase, CheckStore
from relay.base import Text, UsageError, UserError, half_width
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.commands.edit import OFF
from relay.commands.intent import Intent
from relay.rules.rule import Rule

_ID = r"(?<![a-z0-9])b ?([0-9]{1,9})(?![0-9a-z])"
_IDS = rf"(?:{_ID}[\s,、]*+(?:和|and )?)+"
_IS_FINE = r"(?:(?:is|was|are|were) )?(?:fine|ok|okay)|(?:没|沒)(?:问题|問題|事|关系|關係)|不算(?:违规|違規)?"
_THAT = r"(?:that|this|it)(?:'s|’s)?|[这這那][个個条條次]?"
_WHICH = Text("Name the breach by its id, such as B7. /breaches lists them.", "请写编号，例如 B7。发「违规」可查看。")


def recognise_fine(message: Message) -> Intent | None:
    """For "B7 was fine", and for "that was fine" in reply to a message of ours with one breach in it."""
    words = half_width(message.text[:80]).lower().strip(" .。!")
    found = re.fullmatch(rf"(?:(?P<ids>{_IDS})|{_THAT})\s*(?:{_IS_FINE})", words)
    if not (found and message.addressed):
        return None
    ids = found["ids"] or " ".join(dict.fromkeys(re.findall(r"(?m)^(B[0-9]{1,9}) ", message.quoted)))
    if not found["ids"] and " " in ids:
        return Intent(_fine, is_explicit=True)  # Asks which.
    return Intent(_fine, ids, is_explicit=True) if ids else None


def _fine(request: Request) -> Reply:
    if not (found := re.fullmatch(rf"{_IDS}(?P<off>{OFF})?", half_width(request.argument).lower().strip(" .。"))):
        raise UsageError(_WHICH)
    numbers = list(dict.fromkeys(map(int, re.findall(_ID, found[0]))))
    lines = [_set_fine(request, number, fine=not found["off"]) for number in numbers]
    undo = [(Text("Undo", "撤销"), f"/fine B{numbers[0]} off")] * (len(numbers) == 1 and not found["off"])
    return request.reply(Text.lines(lines), *undo)


def _set_fine(request: Request, number: int, *, fine: bool) -> Text:
    breaches, checks = Breaches(request.db), CheckStore(request.db)
    if not ((breach := breaches.get(number)) and (rule := request.book.get(breach.rule))):
        raise UserError(Text(f"There is no B{number}. /breaches lists them.", f"没有 B{number}。发「违规」可查看。"))
    if breach.fine == fine:
        return Text(f"{breach.id} is like that already.", f"{breach.id} 已经是这样了。")
    breaches.set_fine(breach, request.context.local_now().date(), fine=fine)
    others = [one for one in checks.of(rule).exceptions if one.output != breach.output]
    example = "" if breach.key else breach.evidence
    case = AllowedCase(breach.output, breach.wording, breach.agent, breach.run, breach.key, example)
    checks.set_exceptions(rule, others + [case] * fine)
    if not fine:
        return Text(f"{breach.id} counts as a breach again.", f"{breach.id} 重新算作违规。")
    return Text(f"{breach.id} no longer counts. ", f"{breach.id} 不再算违规。").then(
        _format_effect(request, breach, rule)
    )


def _format_effect(request: Request, breach: Breach, rule: Rule) -> Text:
    agent = breach.agent
    if breach.key.startswith("+"):
        return Text(
            f"{agent} may use that length in the same chat or job.", f"今后 {agent} 在同一个聊天或任务里可以写这么长。"
        )
    if breach.key:
        return Text(
            f"{agent} may use that very emoji, phrase, command or path from now on.",
            f"今后 {agent} 用同一个表情、说法、命令或路径不算违规。",
        )
    if request.context.model and not rule.private:  # No model is shown a private rule.
        return Text(
            f"A like case from {agent} in the same chat or job counts only if the model, shown this one, confirms it.",
            f"今后 {agent} 在同一个聊天或任务里的类似情况，要由模型参照这一次确认后才算。",
        )
    return Text(
        f"With no model to tell like cases apart, R{breach.rule} no longer holds {agent} in that chat or job.",
        f"没有模型就分不清类似情况，所以在这个聊天或任务里，不再按 R{breach.rule} 判定或拦截 {agent}。",
    )


FINE = Command(
    "fine",
    ("不算违规", "不算違規"),
    Text("B7 [off]", "B7 [取消]"),
    Text("Say that it was no breach", "说明这一次不算违规"),
    _fine,
    bare=rf"{_IDS}(?:{OFF})?",
    after="enforce",
    in_menu=False,
    reverse=lambda _: "",  # Its own reply has an Undo button.
)

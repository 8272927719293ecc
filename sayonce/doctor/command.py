"""/doctor: the doctor's findings about the agents, in few enough lines for a phone."""

from functools import partial

from relay.base import Text, counted
from relay.bus.feature import Feature
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from sayonce.doctor.causes import diagnoses
from sayonce.doctor.compliance import compliance_causes
from sayonce.doctor.gateway import outdated_plugin
from sayonce.doctor.team_check import check_team

_MAX_NAMES = 4
_MAX_CAUSES = 6


def doctor_feature(context: Context) -> Feature:
    summary = Text("Check that the rules reach every agent", "检查规则是否送达每个 Agent")
    doctor = Command("doctor", ("体检", "體檢", "诊断", "診斷"), None, summary, _doctor)
    return Feature([doctor], {"doctor": partial(_compose, context)})


def _doctor(request: Request) -> DeferredReply:
    return DeferredReply("doctor", {"private": request.message.private})


def _compose(context: Context, private: bool) -> Reply:
    check = check_team(context)
    found = diagnoses([*check.causes, *outdated_plugin(context.openclaw), *compliance_causes(context)])
    faults, agents = sum(one.broken for one in found), len(check.rows)
    verdict = Text(f"✗ {counted(faults, 'fault')}.", f"✗ 发现 {faults} 个故障。")
    checked = Text(f" I checked {counted(agents, 'agent')}.", f"已检查 {agents} 个 Agent。")
    lines = [(verdict if faults else check.format_no_faults()).then(checked)]
    if private:
        lines += [
            Text.verbatim("✗" if one.broken else "⚠").then(one.format(_MAX_NAMES), " ") for one in found[:_MAX_CAUSES]
        ]
        lines.append(
            Text(
                "`sayonce doctor` lists everything, and tests the bots too.",
                "`sayonce doctor` 会列出全部，并检查各个机器人。",
            )
        )
    elif found:  # Causes name paths, rules and the state of MEMORY.md.
        lines.append(Text("Ask me in a private chat for the details.", "详情请私聊问我。"))
    return context.notifier.reply(Text.lines(lines))

"""/help, and the one-line replies to messages that we do not act on."""

import re
from collections.abc import Sequence

from relay.base import OPENCLAW, Text, half_width
from relay.chat.reply import Reply
from relay.commands.command import Command, Request

_MAIN_COMMANDS = ("remember", "rules", "forget", "brief", "doctor")
_ALL = "all|全部|所有"
_SEE_ALL = Text("/help all explains each.", "发「帮助 全部」查看每条命令的用法。")
_OPENING = Text(
    "Say it once, and every agent knows. Plain words work too: never use emoji in posts",
    "说一次，每个 Agent 都记住。直接说「以后别用表情」也行。私聊或 @我 时，中文命令不用斜杠。",
)
_OPENING_IN_OPENCLAW = Text(
    "Say it once, and every agent knows. Plain words work too: /sayonce never use emoji in posts",
    "说一次，每个 Agent 都记住。在这里，除了「记住：…」，中文命令前都要加 /sayonce，如「/sayonce 规则」。",
)
_CLOSING = Text(
    "For some agents only: /remember NAME, NAME: TEXT. As a reply, /remember alone takes that message.",
    "只给部分 Agent：记住：@名字 内容。回复某条消息并说「记住」，就记下那条消息。",
)
_NO_LONGER_A_RULE = Text(
    "That no longer reads as a rule, so I changed nothing. /edit rewords a rule, and /forget removes it.",
    "改过之后不像规则了，所以我没有改动。可以用「修改」改写，或用「忘掉」删除。",
)
_ONLY_TEXT = Text(
    "I take words, not pictures or files. To give a rule: /remember TEXT",
    "我看不了图片和文件。想记下规则，请发「记住：内容」。",
)
_FORWARDED = Text(
    "I never act on a forwarded message. To make it a rule, reply to it with /remember.",
    "转发的消息我不会照办。想把它记为规则，请回复那条消息并说「记住」。",
)
_NOT_A_RULE = Text(
    "I did not take that as a rule. To give one: /remember TEXT. /help lists the rest.",
    "这句我没有当成规则。想记下来，请发「记住：内容」。发「帮助」查看其他命令。",
)


def help_command(commands: Sequence[Command]) -> Command:
    offered = {command.name: command for command in commands if command.in_menu}
    main = [_usage(offered.pop(name)) for name in _MAIN_COMMANDS if name in offered]
    others = Text(", ", "、").join(Text(f"/{one.name}", one.other_names[0]) for one in offered.values())
    brief = [Text(f"More: {others.en}.", f"其他命令：{others.zh}。"), _SEE_ALL]
    full = [*map(_usage, offered.values()), _CLOSING]

    def show(request: Request) -> Reply:
        wants_all = re.fullmatch(_ALL, half_width(request.argument).strip(" .。!"), re.IGNORECASE)
        opening = _OPENING_IN_OPENCLAW if request.message.chat.platform == OPENCLAW else _OPENING
        return request.reply(Text.lines([opening, *main, Text("", ""), *(full if wants_all else brief)]))

    summary = Text("Show the main commands, or all", "查看常用命令或全部命令")
    # Telegram sends /start when someone first opens the bot.
    return Command("help", ("帮助", "幫助", "start"), Text("[all]", "[全部]"), summary, show, bare=_ALL)


def _usage(command: Command) -> Text:
    argument = command.argument or Text("", "")
    chinese = f"{command.other_names[0]}{'：' if command.takes_text else ' '}{argument.zh}".strip()
    return Text(
        f"{f'/{command.name} {argument.en}'.strip()} · {command.summary.en}",
        f"{chinese} · {command.summary.zh}（/{command.name}）",
    )


def hint(request: Request) -> Reply | None:
    message = request.message
    if request.edits_earlier_change:
        return request.reply(_NO_LONGER_A_RULE)
    if message.edited_at:
        return None
    if message.forwarded:
        return request.reply(_FORWARDED)
    if item := re.match(r"(?i)\s*n([0-9]{1,9})(?![0-9a-z])", half_width(message.text)):
        passed_over = Text(
            f"Nothing went to an agent either: N{item[1]} is not in a recent briefing.",
            f"也没有转告任何 Agent：最近的简报里没有 N{item[1]} 这一项。",
        )
        return request.reply(_NOT_A_RULE if message.spoken else Text.lines([_NOT_A_RULE, passed_over]))
    return request.reply(_ONLY_TEXT if message.private and not message.text else _NOT_A_RULE)


def reply_to_late_edit(request: Request) -> Reply | None:
    """For a command that was edited after it had changed the rules. A group gets no reply."""
    unchanged = Text(
        "I had acted on that message already, so the edit changed nothing. Send it as a new message.",
        "这条消息已经处理过，修改它不会有任何改动。请重新发一条。",
    )
    return request.reply(unchanged) if request.message.private else None


def reply_to_duplicate(request: Request) -> Reply | None:
    """For a command that came through two bots. Only OpenClaw's needs a reply, as it shows whatever is returned."""
    if request.message.same_as and request.message.addressed:
        return request.reply(Text("✓ Heard already, through another bot.", "✓ 已经通过另一个机器人收到了。"))
    return None

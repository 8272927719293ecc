"""The causes that lie in an agent's own files and settings, each with its fix."""

from relay.base import Text
from sayonce.doctor.prompt import MAX_USER_FILE_CHARS, USER_FILE

NOT_IN_OPENCLAW = Text(
    "not in OpenClaw's roster, so only its files were checked, and not what loads them",
    "不在 OpenClaw 的名单里，只检查了文件，无法判断哪些运行会加载",
)
WRONG_FOLDER = Text(
    "the rules are written to another folder than the one OpenClaw reads; remove this agent's `workspace` from "
    "config.toml",
    "规则写进的目录不是 OpenClaw 读取的那个；请删掉 config.toml 里这个 Agent 的 `workspace`",
)
NEVER_INJECTED = Text(
    '`contextInjection` is "never", so OpenClaw loads no workspace file; set it to "always" in openclaw.json',
    '`contextInjection` 为 "never"，OpenClaw 不加载任何工作区文件；请在 openclaw.json 中改为 "always"',
)
SOMETIMES_SKIPPED = Text(
    '`contextInjection` is "continuation-skip", so later turns of a conversation may load no workspace file; set it '
    'to "always" in openclaw.json',
    '`contextInjection` 为 "continuation-skip"，同一对话的后续轮次可能不加载工作区文件；'
    '请在 openclaw.json 中改为 "always"',
)
SANDBOXED = Text(
    "the prompt has the current rules, but tools in the sandbox see a copy of AGENTS.md that OpenClaw makes once, "
    'and no file with the rules that did not fit; `sandbox.workspaceAccess` set to "rw" shows them the real files',
    "提示词里是最新的规则，但沙箱里的工具只能看到 OpenClaw 最初复制的那份 AGENTS.md，也看不到存放其余规则的文件；"
    '把 `sandbox.workspaceAccess` 设为 "rw" 才能看到真实的文件',
)
UNTRUSTED = Text(
    "OpenClaw distrusts MEMORY.md and loads none of it, and has no way yet to trust it again; move what the agent "
    "needs to AGENTS.md, which groups see too",
    "OpenClaw 不信任 MEMORY.md，完全不加载它，目前也无法恢复信任；请把 Agent 需要的内容移到 AGENTS.md（群聊也会加载）",
)
UNTRUSTED_OR_CHANGED = Text(
    "OpenClaw loads none of MEMORY.md, which it distrusts or which differs from what the agent last wrote; put that "
    "version back exactly before the agent next edits it (see Upgrading in docs/deployment.md), or move what the "
    "agent needs to AGENTS.md, which groups see too",
    "OpenClaw 完全不加载 MEMORY.md：它不受信任，或与 Agent 上次写入的内容不同；请在 Agent 下次编辑前原样恢复那个版本"
    "（见 docs/deployment.md 的 Upgrading），或把 Agent 需要的内容移到 AGENTS.md（群聊也会加载）",
)
AT_RISK = Text(
    "MEMORY.md was changed outside OpenClaw, which will stop loading it once the agent next edits it; copy what the "
    "agent needs to AGENTS.md, which groups see too, and make later changes through the agent",
    "MEMORY.md 曾在 OpenClaw 之外被改动，Agent 下次编辑后就不会再被加载；"
    "请把 Agent 需要的内容复制到 AGENTS.md（群聊也会加载），以后让 Agent 自己修改",
)
RETIRED_TOOLS = Text(
    "OpenClaw no longer loads TOOLS.md; `sayonce init` offers to import its rules, and `openclaw doctor --fix` merges "
    "all of it into AGENTS.md",
    "OpenClaw 已不再加载 TOOLS.md；`sayonce init` 可导入其中的规则，`openclaw doctor --fix` 则把全文并入 AGENTS.md",
)
STRAY = Text(
    "OpenClaw does not load this file; move its text to the file of that name, in capitals, at the top of a workspace "
    "that `openclaw agents list` names",
    "OpenClaw 不会加载这个文件；请把内容移到工作区根目录下的同名文件（文件名大写），工作区见 `openclaw agents list`",
)


def linked(file: str, kind: Text) -> Text:
    return Text(
        f"{file} is a {kind.en}, which OpenClaw does not load wherever it points; replace it with a real file",
        f"{file} 是{kind.zh}，无论指向哪里 OpenClaw 都不会加载；请换成普通文件",
    )


def unreadable(file: str) -> Text:
    return Text(
        f"{file} cannot be read; make it a regular file that OpenClaw's user may read",
        f"{file} 无法读取；请确认它是普通文件，且运行 OpenClaw 的用户有权读取",
    )


def truncated(file: str) -> Text:
    if file == USER_FILE:
        fix = Text(
            f"shorten it to {MAX_USER_FILE_CHARS:,} characters at most", f"请精简到 {MAX_USER_FILE_CHARS:,} 个字符以内"
        )
    else:
        fix = Text("shorten it, or raise `bootstrapMaxChars`", "请精简，或调高 `bootstrapMaxChars`")
    return Text(
        f"{file} is over OpenClaw's limit, so its middle is cut from the prompt; {fix.en}",
        f"{file} 超过了 OpenClaw 的长度上限，中间部分不会进入提示词；{fix.zh}",
    )


def starved(file: str) -> Text:
    return Text(
        f"the files loaded before {file} leave it too little of OpenClaw's total limit; shorten them, or raise "
        "`bootstrapTotalMaxChars`",
        f"排在 {file} 前面的文件占去了 OpenClaw 的总长度上限，它放不下；请精简它们，或调高 `bootstrapTotalMaxChars`",
    )


def block_cut(file: str) -> Text:
    return Text(
        f"our block lies in the part of {file} that is cut; move it to the top, or shorten the file",
        f"规则区块落在 {file} 被截掉的部分；请把它移到文件开头，或精简文件",
    )


def no_room(file: str) -> Text:
    return Text(
        f"{file} has no room for every rule, and an agent may never open the file that holds the rest; /pin those "
        "that matter, /forget others, or raise the budget under [rules]",
        f"{file} 放不下全部规则，其余的 Agent 不一定会去看；请「置顶」重要的、「忘掉」别的，或调高 [rules] 下的额度",
    )


def dropped_by_scanner(file: str) -> Text:
    return Text(
        f"its scanner takes something in {file} for an attack, and loads none of the file; its log says what",
        f"它的扫描器把 {file} 里的某些内容当成了攻击，整个文件都不会加载；具体内容见它的日志",
    )


def behind(file: str) -> Text:
    return Text(f"{file} is not up to date; run `sayonce sync`", f"{file} 不是最新的；请运行 `sayonce sync`")

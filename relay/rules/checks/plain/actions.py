"""The forms that ban a command, a tool or a path, or have the agent ask first."""

from collections.abc import Callable

from relay.base import any_of, compiled
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.plain.form import Form, FormMatch
from relay.rules.checks.plain.vocabulary import ASK, LITERAL, NO, PROGRAM, several

# A slash is part of a path here, and divides nothing.
_AND = r"(?:,? (?:and|or|nor) |, ?|、|以及|或者|[和或与及])"
_SUBCOMMAND = any_of(r"""
    push pull commit reset rebase merge clean checkout stash add branch tag restore revert install uninstall update
    upgrade publish remove delete destroy apply deploy rm rmi prune system volume compose down up restart stop start
    gateway pr repo release create origin main master drop exec run [0-7]{3}
""")
_COMMAND = (
    rf"(?:{LITERAL}|(?:sudo )?{PROGRAM}(?: (?:{_SUBCOMMAND}(?![a-z])|--?[a-z0-9][a-z0-9=-]*+|[/~.][!-+\--~]*+))*)"
)
_RUN = r"(?P<run>(?:run(?:ning)?|execut(?:e|ing)) |执行|运行|跑)|(?:us(?:e|ing)|do(?:ing)?|call(?:ing)?) |使?用|调用"
_KNOWN_TOOL = r"(?:web_search|web_fetch|browser|exec|sessions_spawn|sessions_send|apply_patch|tts)"
_TOOL = (
    rf"(?:{LITERAL}|{_KNOWN_TOOL}|[a-z]++(?:_[a-z]++)++|message"
    r"|cron|write|edit|read|canvas|gateway|process|image|nodes)"
)
_EXTENSION = r"(?:md|json|ya?ml|toml|txt|env|pem|key|lock|py|sh|ini|conf|cfg|db|sqlite|csv|log)"
_PATH = rf"(?a:(?:~?/|\.\.?/|\.(?=[a-z]))[\w./-]++|\*\.\w++|[\w.-][\w./-]*(?:/|\.{_EXTENSION}))"
_PATHS = (
    rf"(?:(?:anything|(?:any |the )?files?) (?:in|under|inside) )?(?:the |my |我的)?(?:file |folder |directory )?"
    rf"(?P<values>{several(f'(?:{LITERAL}|{_PATH})', _AND)})"
    r"(?: files?| folder| directory|(?:这个)?(?:文件夹?|目录)?(?:[里下]面?的(?:任何)?(?:文件|东西|内容))?)"
)
_READ = r"(?:read|open|access)(?:ing)?|look(?:ing)? (?:at|in)|读取?|访问|查看|打开"
_CHANGE = (
    r"(?:edit|touch|alter|modify)(?:ing)?|(?:chang|overwrit)(?:e|ing)"
    r"|writ(?:e|ing)(?: to| in)?|修改|改动?|更改|编辑|写入|[动碰]"
)
_HANDLE = rf"(?P<verbs>{several(f'(?:{_READ}|{_CHANGE}|delet(?:e|ing)|删除)')}) ?"
_UNASKED = any_of(r"""
    _without_(?:first_)?(?:asking|checking|confirming)(?:_with)?(?:_me)?(?:_first)?
    _without_(?:my_)?(?:explicit_)?(?:permission|approval|confirmation|consent|ok|go-ahead)
    _(?:unless|until)_i_(?:approve|confirm|agree)(?:_it)?
""")
_UNASKED_ZH = r"(?:未经|没有?经?过?)我?的?(?:同意|允许|确认|许可|批准),?"


def _wordings(action: str) -> tuple[str, ...]:
    return (
        rf"{NO}(?P<alone>擅自|私自)?{action}(?P<ask>{_UNASKED}|, ?(?:please |always )?{ASK})?",
        rf"(?P<ask>{ASK}) (?:before|prior to) (?:you )?(?:any )?{action}",
        rf"(?:before (?:you )?|在)?{action}(?:,? |之?前,?|(?=[必需要先]))(?:always |please )?(?P<ask>{ASK})",
        rf"(?P<ask>{_UNASKED_ZH}){NO}{action}",
        rf"{action} (?:needs|requires) (?P<ask>my (?:approval|permission|ok))(?: first)?",
    )


def _form(cue: str, action: str, read: Callable[[FormMatch], tuple[Kind, tuple[str, ...]] | None]) -> Form:
    def checks(found: FormMatch) -> list[Check]:
        banned = read(found)
        return [Check(*banned, ask_first=bool(found["ask"] or found["alone"]))] if banned else []

    return Form(cue, _wordings(action), checks)


def _commands(found: FormMatch) -> tuple[Kind, tuple[str, ...]] | None:
    commands = []
    for item in found.items("values", _AND):
        command, is_code = found.rule.content(item), found.rule.written(item).startswith("`")
        program, space, rest = command.partition(" ")
        if compiled(PROGRAM).fullmatch(program.lower()):
            commands.append(command.lower() if command.isupper() else f"{program.lower()}{space}{rest}")
        elif (found["run"] and is_code and not program.isupper()) or found["noun"]:
            commands.append(command)
        else:
            return None
    return Kind.BANNED_COMMAND, tuple(commands)


def _tools(found: FormMatch) -> tuple[Kind, tuple[str, ...]] | None:
    tools = tuple(tool.lower() for tool in found.values("values"))
    return (Kind.BANNED_TOOL, tools) if found["noun"] or all(map(compiled(_KNOWN_TOOL).fullmatch, tools)) else None


def _paths(found: FormMatch) -> tuple[Kind, tuple[str, ...]] | None:
    """A ban on deleting alone is no ban on editing, and has no check."""
    paths = found.values("values", _AND)
    if not all(compiled(_PATH).fullmatch(path.lower()) for path in paths):
        return None
    if compiled(_READ).search(found["verbs"]):
        return Kind.BANNED_PATH, paths
    return (Kind.READ_ONLY_PATH, paths) if not found["verbs"] or compiled(_CHANGE).search(found["verbs"]) else None


FORMS = (
    _form(
        rf"{PROGRAM}(?![a-z])|{LITERAL}",
        rf"(?:{_RUN})?(?:the |an? )?(?:command )?(?P<values>{several(_COMMAND, _AND)})"
        r"(?P<noun> commands?|(?:这[个条])?命令)?",
        _commands,
    ),
    _form(
        "force|强",
        r"(?:(?:do |use |git )?force[ -]push(?:ing|es)?|(?:使?用)?(?:force push|强制推送|强推))",
        lambda _: (Kind.BANNED_COMMAND, ("git push --force",)),
    ),
    _form(
        rf"tool|工具|{_KNOWN_TOOL}|{LITERAL}",
        rf"(?:{_RUN})(?:the )?(?P<values>{several(_TOOL)})(?P<noun> tools?|(?:这个)?工具)?",
        _tools,
    ),
    _form(rf"/|\.[a-z]|{LITERAL}", f"{_HANDLE}{_PATHS}", _paths),
    Form(
        "read.only|只读",
        (rf"(?:treat |keep )?{_PATHS}(?: is| are| as|是)? ?(?:read[ -]only|只读的?)",),
        lambda found: [Check(*banned)] if (banned := _paths(found)) else [],
    ),
)

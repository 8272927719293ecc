"""/wiki NAME shows a page, to those who may recall agents' notes."""

import re
from functools import partial
from pathlib import Path

from briefing.discretion import PrivateMatters
from relay.bus import Feature
from relay.chat.message import Chat
from relay.chat.reply import Reply
from relay.commands.command import Answer, Command, Request
from relay.outbox.letters import Later
from relay.parts import Relay
from relay.recall.access import RecallAudience, audience_for
from relay.secrets import masked
from relay.text import Text, listed
from upkeep.wiki.lines import Cited
from upkeep.wiki.names import key_of, unlinked
from upkeep.wiki.vault import Directory, keys_of, page_paths, read_page, title_of

_LONGEST_OWN_TEXT, _LONGEST_BLOCK = 1_200, 2_000
_MOST_TITLES = 40
_HEADING, _BULLET = re.compile(r"^#+ "), re.compile(r"^(\s*)[-*+] ")

_CLOSED = Text(
    "The wiki is made of agents' notes, which are closed to this chat. /share here opens them.",
    "百科来自 Agent 的笔记，尚未向这个聊天开放。发「共享 这里」可开放。",
)
_EMPTY = Text(
    "The wiki has no pages yet. `sayonce run wiki` makes one for each [[link]] in agents' notes.",
    "百科还没有页面。运行 `sayonce run wiki`，会为 Agent 笔记里的每个 [[链接]] 建一页。",
)
_NO_PAGE = Text("No page has that name. /wiki lists them.", "没有这个页面。发「百科」可查看全部。")


def wiki_feature(relay: Relay, folder: Path) -> Feature:
    command = Command(
        "wiki",
        ("百科",),
        Text("[NAME]", "[名称]"),
        Text("Show a page of the wiki, or list them", "查看百科页面，或列出全部"),
        _wiki,
    )
    # With a pause after it, 百科 takes any name. Without one it only begins a sentence.
    spoken = Command("百科 ", ("百科:", "wiki:"), command.argument, command.summary, _wiki, bare=".+", in_menu=False)
    return Feature([command, spoken], {"wiki": partial(_compose, relay, folder)})


def _wiki(request: Request) -> Answer:
    message = request.message
    return Later("wiki", {"name": masked(request.argument.strip()), "chat": str(message.chat), "own": message.private})


def _compose(relay: Relay, folder: Path, name: str, chat: str, own: bool) -> Reply:
    with relay.database.read() as db:
        audience = audience_for(db, relay.options, Chat.parse(chat), owners_own=own)
        secrets = None if own else PrivateMatters(db, relay.now())
    if audience is RecallAudience.CLOSED:
        return relay.voice.reply(_CLOSED)
    paths = page_paths(folder)
    if not (paths and name):
        return relay.voice.reply(_titles(paths, audience, secrets) if paths else _EMPTY)
    directory = Directory({path: keys_of(path) for path in paths})
    if not directory.resolve(name):
        directory = Directory({path: keys_of(path, read_page(folder, path).aliases) for path in paths})
    wanted = key_of(name)
    near = sorted({path for key, its in directory.by_key.items() if wanted and wanted in key for path in its})
    found = directory.resolve(name) or near
    if len(found) != 1:
        return relay.voice.reply(_titles(found, audience, secrets) if found else _NO_PAGE)
    # An agent may have stopped sharing since the page was written.
    hidden = {agent_id for agent_id, its in relay.options.agents.items() if not (own or its.shares)}
    page = read_page(folder, found[0])
    theirs = [line for line in masked(page.own_text).split("\n") if line.strip() != f"# {title_of(found[0])}"]
    ours = [line for line in page.block if not ((cited := Cited.parse(line)) and cited.agent in hidden)]
    parts = [([title_of(found[0]), *theirs], _LONGEST_OWN_TEXT), (ours, _LONGEST_BLOCK)]
    shown = [_for_chat(lines, limit, audience, secrets) for lines, limit in parts]
    return relay.voice.reply(Text.verbatim("\n\n".join(filter(None, shown))) if any(shown) else _NO_PAGE)


def _titles(paths: list[str], audience: RecallAudience, secrets: PrivateMatters | None) -> Text:
    names = (path.removesuffix(".md") for path in paths)
    titles = listed(
        (audience.redacted(name) for name in names if not (secrets and secrets.told_in(name))), _MOST_TITLES
    )
    return Text(f"Pages: {titles.en}\n/wiki NAME shows one.", f"页面：{titles.zh}\n发「百科 名称」可查看。")


def _for_chat(lines: list[str], limit: int, audience: RecallAudience, secrets: PrivateMatters | None) -> str:
    fit = (line for line in map(unlinked, lines) if line.strip() and not (secrets and secrets.told_in(line)))
    text = audience.redacted("\n".join(_BULLET.sub(r"\1• ", _HEADING.sub("\n", line)) for line in fit)).strip()
    return text if len(text) <= limit else text[: max(text.rfind("\n", 0, limit), limit // 2)].rstrip() + "\n…"

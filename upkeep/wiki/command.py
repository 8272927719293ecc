"""/wiki NAME shows a page, to those who may recall agents' notes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from knowledge.notes.citations import citations_in
from knowledge.recall.access import RecallAudience, audience_for, withheld_agents
from relay.base import Chat, Text, listed
from relay.base.redaction import masked
from relay.bus.feature import Feature
from relay.chat.reply import Reply
from relay.commands.command import Answer, Command, Request
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.rules.private import PrivateTexts
from upkeep.options import UpkeepOptions
from upkeep.wiki.lines import STATE, Cited, aliases_in, related_line
from upkeep.wiki.names import key_of, links_in, unlinked
from upkeep.wiki.vault import Directory, keys_of, page_paths, read_page, title_of

_MAX_OWN_TEXT_CHARS = 1_200
_MAX_BLOCK_CHARS = 2_000
_MAX_TITLES = 40
_HEADING = re.compile(r"^#+ ")
_BULLET = re.compile(r"^(\s*)[-*+] ")

_CLOSED = Text(
    "The wiki is made of agents' notes, which are closed to this chat. /share here opens them.",
    "百科来自 Agent 的笔记，尚未向这个聊天开放。发「共享 这里」可开放。",
)
_EMPTY = Text(
    "The wiki has no pages yet. `sayonce run wiki` makes one for each [[link]] in agents' notes.",
    "百科还没有页面。运行 `sayonce run wiki`，会为 Agent 笔记里的每个 [[链接]] 建一页。",
)
_NO_PAGE = Text("No page has that name. /wiki lists them.", "没有这个页面。发「百科」可查看全部。")


def wiki_feature(context: Context, options: UpkeepOptions) -> Feature:
    argument = Text("[NAME]", "[名称]")
    summary = Text("Show a page of the wiki, or list them", "查看百科页面，或列出全部")
    command = Command("wiki", ("百科",), argument, summary, _wiki)
    # With a pause after it, 百科 takes any name. Without one it only begins a sentence.
    spoken = Command("百科 ", ("百科:", "wiki:"), argument, summary, _wiki, bare=".+", in_menu=False)
    return Feature([command, spoken], {"wiki": partial(_compose, context, options.wiki_folder)})


def _wiki(request: Request) -> Answer:
    name = masked(request.argument.strip())
    return DeferredReply("wiki", {"name": name, "chat": str(request.message.chat), "own": request.message.private})


def _compose(context: Context, folder: Path, name: str, chat: str, own: bool) -> Reply:
    with context.database.read() as db:
        audience = audience_for(db, context.options, Chat.parse(chat), owners_own=own)
        # An agent may have stopped sharing since a page was written.
        withheld = () if own else withheld_agents(context, db, Chat.parse(chat))
        wiki = _VisibleWiki(folder, audience, None if own else PrivateTexts(db, context.now()), withheld)
    if audience is RecallAudience.CLOSED:
        return context.notifier.reply(_CLOSED)
    paths = page_paths(folder)
    if not (paths and name):
        return context.notifier.reply(wiki.titles(paths) or _EMPTY)
    directory = Directory({path: keys_of(path) for path in paths})
    if not directory.resolve(name):
        directory = Directory({path: keys_of(path, read_page(folder, path).aliases) for path in paths})
    wanted = key_of(name)
    near = sorted({path for key, pages in directory.by_key.items() if wanted and wanted in key for path in pages})
    found = list(filter(wiki.is_visible, directory.resolve(name) or near))
    answer = wiki.page(found[0], directory) if len(found) == 1 else wiki.titles(found)
    return context.notifier.reply(answer or _NO_PAGE)


@dataclass(frozen=True)
class _VisibleWiki:
    """The wiki as one chat may see it."""

    folder: Path
    audience: RecallAudience
    private: PrivateTexts | None
    withheld: Collection[str]

    def is_visible(self, path: str) -> bool:
        """A page that was made only of hidden notes gives them away by its name."""
        if self.private is None:
            return True
        page, title = read_page(self.folder, path), title_of(path)
        facts = filter(Cited.parse, self._visible_block(page.block))
        lines = [*facts, *(line for line in page.own_prose if line != f"# {title}")]
        return self._may_see(title) and any(map(self._may_see, lines))

    def titles(self, paths: list[str]) -> Text | None:
        names = [self.audience.redacted(path.removesuffix(".md")) for path in paths if self.is_visible(path)]
        titles = listed(names, _MAX_TITLES)
        listing = Text(f"Pages: {titles.en}\n/wiki NAME shows one.", f"页面：{titles.zh}\n发「百科 名称」可查看。")
        return listing if names else None

    def page(self, path: str, directory: Directory) -> Text:
        page, title = read_page(self.folder, path), title_of(path)
        theirs = [line for line in masked(page.own_text).split("\n") if line.strip() != f"# {title}"]
        block = self._visible_block(page.block)
        ours = [self._visible_links(line, directory) if line.startswith("↔") else line for line in block]
        headings = [at for at, line in enumerate(ours) if line.startswith("#")]
        end = [*headings[1:], len(ours)][0] if ours and ours[0] in (STATE.en, STATE.zh) else 0
        state, rest = [title, *ours[:end]], ours[end:]
        parts = [(state, _MAX_BLOCK_CHARS), (theirs, _MAX_OWN_TEXT_CHARS), (rest, _MAX_BLOCK_CHARS)]
        return Text.verbatim("\n\n".join(filter(None, (self._for_chat(*part) for part in parts))))

    def _visible_block(self, block: Sequence[str]) -> list[str]:
        """A sentence is hidden with any line that it cites, whose words it may have changed or translated."""
        if self.private is None:
            return list(block)
        places = {line: citations_in(line) for line in block}
        hidden = {its[0] for line, its in places.items() if len(its) == 1 and not self._may_see(line)}
        return [line for line in block if hidden.isdisjoint(places[line]) and not aliases_in(line)]

    def _visible_links(self, line: str, directory: Directory) -> str:
        links = [link for link in links_in(line) if all(map(self.is_visible, directory.resolve(link)))]
        return related_line(links) if links else ""

    def _may_see(self, line: str) -> bool:
        cited = Cited.parse(line)
        is_private = self.private and self.private.are_repeated_in(cited.text if cited else line)
        return not (is_private or any(agent in self.withheld for agent, _ in citations_in(line)))

    def _for_chat(self, lines: list[str], limit: int) -> str:
        visible = (line for line in map(unlinked, lines) if line.strip() and self._may_see(line))
        plain = (_BULLET.sub(r"\1• ", _HEADING.sub("\n", line)) for line in visible)
        text = self.audience.redacted("\n".join(plain)).strip()
        return text if len(text) <= limit else text[: max(text.rfind("\n", 0, limit), limit // 2)].rstrip() + "\n…"

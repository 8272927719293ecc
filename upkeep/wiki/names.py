"""Names of things: how they are compared, found in text, linked, and made fit for a file."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from relay.base.redaction import MASK
from relay.files.markdown import without_code
from relay.nlp.script import HAN

_MAX_NAME_CHARS = 60  # At four bytes each, that still fits a file name.
_UNSPACED = f"\u3040-\u30ff{HAN}"
# Not the shared tokeniser: keys are stored and decide which page a name has, and C, C++ and C# are three names.
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:\+\+|#(?!\w))?")
_LINK = re.compile(r"\[\[(?! )([^\[\]|#\n]{0,200}?)(?:#([^\[\]|\n]{0,200}?))?(?:\\?\|([^\[\]\n]{0,200}))?\]\]")
_ATTACHMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|svg|pdf|mp[34]|m4a|wav|mov|canvas|base|docx?|xlsx?|pptx?|csv)$")
# A daily note, a number or an array, and the tags with which agents steer OpenClaw's replies.
_NO_TOPIC = re.compile(r"(?i)[\W\d_]*$|(?:.*/)?\d{4}-\d\d-\d\d|reply_to|audio_as_voice|/?tts(?::|$)|.*://")
_FILE = re.compile(r"(?i).\.(?:md|txt|log|jsonl?|ya?ml|toml|py|sh|html)$")
_CODE = re.compile(r"``.{1,400}?``|`[^`\n]*`")
# A line that explains how to link, and a link that is given as an example.
_ABOUT_LINKS = re.compile(r"(?i)wiki.?link|backlink|link (?:syntax|format)|双链|[双反]向链接|链接(?:语法|格式)")
_EXAMPLE = re.compile(r"(?i)(?:\be\.g\.|\bexample|例如|比如|形如|示例)\W{0,3}\[\[.{0,200}?\]\]|\]\] ?(?:syntax|语法)")
_FOLDERS = re.compile(r"^(?![A-Z]+/).*/")  # TCP/IP is in no folder.
_UNSAFE_CHARACTERS = re.compile(r'[\\/:*?"<>|#^\[\]]+')


def key_of(name: str) -> str:
    """A name's key, which ignores case, width and punctuation. A one-letter name matches only as a link."""
    key = _tokens(name)
    return f"[{key}]" if len(key) == 1 else key


def words_of(text: str, links: Iterable[str] = ()) -> str:
    """Text in the form that keys are looked for in: a key with a space on each side is whole words."""
    linked = (key_of(name) for link in links for name in dict.fromkeys((link, last_part(link))))
    return f" {' | '.join([_tokens(text), *linked])} "


def with_keys(words: str, keys: Iterable[str]) -> str:
    """The result of `words_of`, in which these keys are now found too."""
    return words + "".join(f"| {key} " for key in keys if f" {key} " not in words)


def added_keys(words: str, text: str, links: Iterable[str]) -> list[str]:
    """Those that `with_keys` added to this text's words."""
    return [key.strip() for key in words.removeprefix(words_of(text, links)).split("|")[1:]]


def _tokens(text: str) -> str:
    return " ".join(_TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()))


class Finder:
    """Finds which of many keys occur in the result of `words_of`."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._by_first_word = defaultdict[str, list[str]](list)
        for key in keys:
            self._by_first_word[key.partition(" ")[0]].append(key)

    def keys_in(self, words: str) -> set[str]:
        first_words = self._by_first_word.keys() & words.split()
        return {key for first in first_words for key in self._by_first_word[first] if f" {key} " in words}


def links_in(text: str) -> list[str]:
    """The pages that `[[links]]` lead to, without heading, label or `.md`."""
    targets = (link[1].strip().removesuffix(".md") for link in _LINK.finditer(text))
    return list(dict.fromkeys(target for target in targets if target and not _ATTACHMENT.search(target)))


def meant_links(note: str) -> set[str]:
    """A note's links, without those in code and those that only show how to write one."""
    lines = without_code(note.split("\n"), lenient=True) if "[[" in note else []
    prose = (without_inline_code(line) for line in lines if "[[" in line and not _ABOUT_LINKS.search(line))
    return {link for line in prose for link in links_in(_EXAMPLE.sub(" ", line))}


def without_inline_code(line: str) -> str:
    return _CODE.sub("", line)


def unlinked(text: str) -> str:
    return _LINK.sub(lambda link: link[3] or without_folders(link[1]) or link[2] or "", text)


def without_folders(link: str) -> str:
    return _FOLDERS.sub("", link)


def last_part(link: str) -> str:
    return link.rpartition("/")[2]


def file_name(name: str) -> str | None:
    """One visible path component that Obsidian can link to. None for what names no topic."""
    if _NO_TOPIC.match(name) or _FILE.search(name) or MASK in name or not name.isprintable():
        return None
    safe = " ".join(_UNSAFE_CHARACTERS.sub("-", name).split()).strip(".- ")
    return safe if len(safe) <= _MAX_NAME_CHARS and key_of(safe) else None

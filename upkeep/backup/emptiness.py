"""Tells a file that has been emptied from one that has only changed."""

import re
from typing import Any

from knowledge.notes.journal import is_untouched
from relay.base.nested import dig
from relay.files.document import Document
from upkeep.backup.manifest import is_config
from upkeep.backup.sources import parse_json5

_OUR_BLOCK = re.compile(r"<!-- sayonce:([\w:-]*?)start\b[^\n]*?-->.*?<!-- sayonce:\1end -->", re.DOTALL)
_HEADING_OR_SPACE = re.compile(r"^ {0,3}(?:#+(?: [^\n]*)?|<!-- sayonce:[^\n]*-->)\r?$|[\s\0\ufeff]", re.MULTILINE)
_WRITTEN_BY_OPENCLAW = frozenset(("meta", "wizard", "$schema"))


def is_emptied(name: str, saved: bytes, live: bytes) -> bool:
    if is_config(name):
        return _has_lost_its_settings(parse_json5(saved), parse_json5(live))
    if name.endswith(".md"):
        is_displaced = is_our_journal(live) and not is_our_journal(saved)
        return (is_displaced or _is_blank(live)) and not _is_blank(saved)
    return bool(saved.strip()) and not live.strip()


def may_be_emptied(name: str, live: bytes) -> bool:
    """A quick test that avoids reading the saved version of every note that has changed."""
    return not name.endswith(".md") or is_our_journal(live) or _is_blank(live)


def is_our_journal(content: bytes) -> bool:
    """Whether it is a journal that only we wrote in. Ours takes the name of a note that is gone."""
    return is_untouched(content.decode(errors="replace"))


def _is_blank(content: bytes) -> bool:
    """Nothing but headings outside our blocks, which come back by themselves after a wipe."""
    theirs = Document.parse(content).theirs.decode("utf-8-sig", errors="replace")
    return not _HEADING_OR_SPACE.sub("", _OUR_BLOCK.sub("", theirs))


def _has_lost_its_settings(saved: Any, live: Any) -> bool:
    """OpenClaw fills an emptied config with a few defaults, so losing the list of agents counts too."""
    return _has_settings(saved) and (not _has_settings(live) or (_lists_agents(saved) and not _lists_agents(live)))


def _has_settings(config: Any) -> bool:
    return bool(config.keys() - _WRITTEN_BY_OPENCLAW if isinstance(config, dict) else config)


def _lists_agents(config: Any) -> bool:
    return bool(dig(config, "$include") or any(dig(config, "agents", key) for key in ("entries", "list", "$include")))

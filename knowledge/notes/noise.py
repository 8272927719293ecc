"""Removes what a machine put into a note, keeping every other line where it was."""

import re

from relay.files.markdown import blank_lines

_SESSION = re.compile(
    r"^(?:# Session: *\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d|[-*] \*\*Session Key\b.*\n[-*] \*\*Session ID\b)", re.MULTILINE
)
_TURN = re.compile(r"\n(?:\*\*)?(?:user|human|用[户戶]|(assistant|助手))(?:\*\*)?[:：]", re.IGNORECASE)
# A pasted or exported chat. Two such bullets may only name the parties, so it takes three.
_FORMATTED_TURN = re.compile(
    r"\n(?:[-*>] |#{2,4} |\[[\d :/-]{4,20}\] ?){1,2}"
    r"(?:\*\*)?(?:user|human|用[户戶]|(assistant|助手))(?:\*\*)?(?:[:：]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_SUMMARY = re.compile(r"^## Conversation Summary\s+(?:user|assistant):", re.MULTILINE)
_HIDDEN = re.compile(
    r"""(?:^\#\#\ (?:Light|REM|Deep)\ Sleep\s*)?
        <!--\ *openclaw:dreaming:[\w-]+:start\ *-->.*?(?:<!--\ *openclaw:dreaming:[\w-]+:end\ *-->|\Z)
      | ^<!--.*?(?:-->|\Z)
      | <!--[^\n<]{0,300}?-->
      | -----BEGIN[A-Z\ ]{1,40}-----.*?(?:-----END[A-Z\ ]{1,40}-----|\Z)
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n(?:[ -] .*\n)*)+---[ \t]*\n")


def split_off_chat(note: str) -> tuple[str, int]:
    """The text before any transcript, and how many there are. A chat can hold any heading, so nothing ends one."""
    sessions = list(_SESSION.finditer(note)) if "Session" in note else []
    turns = list(_TURN.finditer(f"\n{note}"))  # shifted by one, so a match starts where its line does
    starts = sessions[:1]
    if _is_dialogue(turns):
        starts.append(turns[0])
    if len(formatted := list(_FORMATTED_TURN.finditer(f"\n{note}"))) > 2 and _is_dialogue(formatted):
        starts.append(formatted[0])
    if turns and (summary := _SUMMARY.search(note)):
        starts.append(summary)
    if not starts:
        return note, 0
    titles = sum(session[0].startswith("#") for session in sessions)
    return note[: min(start.start() for start in starts)], max(titles, 1)


def _is_dialogue(turns: list[re.Match[str]]) -> bool:
    return len({bool(turn[1]) for turn in turns}) == 2


def without_hidden_text(note: str) -> str:
    """Front matter, comments, key blocks, and dreaming blocks, which repeat earlier days."""
    note = _FRONT_MATTER.sub(blank_lines, note)
    return _HIDDEN.sub(blank_lines, note) if "<!--" in note or "-----BEGIN" in note else note

"""Turns a rule's text into checks."""

from relay.base import compiled
from relay.rules.checks.check import Check, Compiled, Kind


def compile_plainly(text: str) -> Compiled:
    text = text.strip().rstrip(".!")
    if text.lower() in ("no emoji", "no emojis", "never use emoji", "don't use emoji"):
        return Compiled((Check(Kind.BANNED_CHARACTERS, ("emoji",)),), complete=True)
    if found := compiled(r"(?i)(?:never run|(ask before running)) (rm -rf|git push)").fullmatch(text):
        return Compiled((Check(Kind.BANNED_COMMAND, (found[2],), ask_first=bool(found[1])),), complete=True)
    return Compiled()

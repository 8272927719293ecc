"""Runs a check on an output. Each check takes time in proportion to the text."""

import json
from collections.abc import Callable, Iterator
from datetime import time
from functools import cache

from relay.base import Text, compiled, listed
from relay.rules.checks import patterns
from relay.rules.checks.check import Check, Kind
from relay.rules.checks.measures import full_length_of, is_in_language, length_of, letters_of
from relay.rules.checks.names import format_amount, name_of
from relay.rules.checks.output import Output, Violation
from relay.rules.checks.prose import HIDDEN, SPEAKS_OF_WORDS, Prose, fold, is_spelt_with_spaces
from relay.rules.checks.tool_call import ShellCommand, commands_in, is_within, normal_path, usual_name

# A sub-agent's report is held to the bans alone.
_BANS = frozenset(
    (Kind.BANNED_WORDS, Kind.BANNED_ADDRESS, Kind.BANNED_OPENING, Kind.BANNED_ENDING, Kind.BANNED_CHARACTERS)
)
_BEFORE_AN_ADDRESS = (
    r"(?:^|[\n,.!?:;—，。！？：；～~]|\b(?:hi|hey|hello|yes|no|ok|okay|sure|thanks|sorry|morning|dear|it)|好的|收到|是的|报告|好嘞)"
    r"[\W_]*\Z"
)
_AFTER_AN_ADDRESS = r"[ *]*(?:$|[^\w\s'\"/(（:：*-]|[您你]|(?:好|早|[早晚]安|[早晚]上好)(?!\w)|请(?![假客了]))"
_DECORATION = rf"(?:[^\w{HIDDEN}]|_)*+"
_BEFORE_AN_EXAMPLE = r"(?:\b(?:like|as|e\.g\.,?|using|use|the)|[(（用像如])[^\w.。!！]*\Z"
_AROUND_CHARS = 12
_MAX_EDGE_CHARS = 400


def applies(check: Check, output: Output) -> bool:
    """Whether this is the sort of output that the check is about, in a place where it may hold."""
    if check.places and (output.places | output.possible_places).isdisjoint(check.places):
        return False
    if check.kind is Kind.QUIET_HOURS:
        return output.unprompted_at is not None
    if check.kind is Kind.BANNED_COMMAND:
        return bool(output.call.command_line)
    if check.is_for_tools:
        return bool(output.tool if check.kind is Kind.BANNED_TOOL else output.call.paths)
    return bool(output.text) and (check.kind in _BANS or not output.is_for_an_agent)


def is_certain(check: Check, output: Output) -> bool:
    """Whether the check's place and condition are known to hold."""
    return not check.condition and (not check.places or not output.places.isdisjoint(check.places))


def violations(check: Check, output: Output) -> Iterator[Violation]:
    return _FINDERS[check.kind](check, output)


def _occurrences(folded: str, value: str) -> Iterator[tuple[int, int]]:
    """Where a value stands as a word of its own."""
    wanted = _folded(value)
    start = folded.find(wanted)
    while start >= 0:
        end = start + len(wanted)
        edges = (folded[start - 1 : start], wanted[0]), (folded[end : end + 1], wanted[-1])
        if not any(all(map(is_spelt_with_spaces, edge)) for edge in edges):
            yield start, end
        start = folded.find(wanted, end)


_folded = cache(fold)


def _in_context(prose: Prose, start: int, end: int) -> Violation:
    """Calling it fine allows it between the same neighbours."""
    before = compiled(r"(?:[a-z']+|\S)?\s*\Z").search(prose.folded[max(0, start - _AROUND_CHARS) : start])
    after = compiled(r"\s*(?:[a-z']+|\S)?").match(prose.folded[end : end + _AROUND_CHARS])
    assert before and after
    return Violation(prose.text, start, end, f"{before[0]}{prose.folded[start:end]}{after[0]}")


def _banned_words(check: Check, output: Output) -> Iterator[Violation]:
    prose = output.prose
    for value in check.values:
        for start, end in _occurrences(prose.own_folded, value):
            is_meant = check.kind is Kind.BANNED_WORDS or _is_an_address(prose.own_folded, start, end)
            if is_meant and not prose.is_talk_about(start, end, SPEAKS_OF_WORDS):
                yield _in_context(prose, start, end)


def _is_an_address(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - _AROUND_CHARS) : start]
    opens = compiled(_BEFORE_AN_ADDRESS).search(before if start <= _AROUND_CHARS else f"x{before}")
    return bool(opens and compiled(f"(?m){_AFTER_AN_ADDRESS}").match(text, end))


def _spans(text: str, name: str) -> list[tuple[int, int]]:
    """Where a class of character or a format is found."""
    if (name == "emoji" and text.isascii()) or not compiled(patterns.HINTS.get(name, "")).search(text):
        return []
    return [found.span() for found in compiled(patterns.CHARACTERS.get(name) or patterns.FORMATS[name]).finditer(text)]


def _banned_characters(check: Check, output: Output) -> Iterator[Violation]:
    prose = output.prose
    for name in check.values:
        for start, end in prose.once(_spans, prose.own, name):
            # "No more emoji 👍" uses one, where "no more emoji like 👍" shows one.
            before = prose.folded[max(0, start - _AROUND_CHARS) : start]
            if compiled(_BEFORE_AN_EXAMPLE).search(before) and prose.is_talk_about(
                start, end, patterns.CHARACTER_NAMES[name]
            ):
                continue
            if name in ("emoji", "hashtag"):
                yield Violation(prose.text, start, end, prose.text[start:end].replace("\ufe0f", "").lower())
            else:
                yield _in_context(prose, start, end)


def _banned_format(check: Check, output: Output) -> Iterator[Violation]:
    prose = output.prose
    for name in check.values:
        text = prose.text if name == "code_block" else prose.without_code
        yield from (Violation(prose.text, *span) for span in prose.once(_spans, text, name))


def _edge(text: str, value: str, *, at_end: bool) -> tuple[int, int] | None:
    """Where a value opens or ends the text, apart from punctuation and markup."""
    offset = max(0, len(text) - _MAX_EDGE_CHARS) if at_end else 0
    part = text[offset : offset + _MAX_EDGE_CHARS]
    value = value.replace("？", "?").rstrip(".。!！") or value
    for start, end in _occurrences(part.replace("？", "?"), value):
        if compiled(_DECORATION).fullmatch(part[end:] if at_end else part[:start]):
            return offset + start, offset + end
    return None


def _banned_edge(check: Check, output: Output) -> Iterator[Violation]:
    prose = output.prose
    for value in check.values:
        if span := _edge(prose.own_folded.rstrip(), value, at_end=check.kind is Kind.BANNED_ENDING):
            yield Violation(prose.text, *span)


def _required_edge(check: Check, output: Output) -> Iterator[Violation]:
    prose, at_end = output.prose, check.kind is Kind.REQUIRED_ENDING
    text = prose.folded.rstrip()
    if not any(_edge(text, value, at_end=at_end) for value in check.values):
        measure = Text("it ends", "结尾是") if at_end else Text("it opens", "开头是")
        yield Violation(prose.text, *((len(text) - 1, len(text)) if at_end else (0, 0)), measure=measure)


def _lacking(output: Output, what: Text) -> Violation:
    return Violation(output.prose.text, measure=Text(f"lacks {what.en}", f"缺少{what.zh}"))


def _required_words(check: Check, output: Output) -> Iterator[Violation]:
    if missing := [value for value in check.values if _folded(value) not in output.prose.folded]:
        yield _lacking(output, listed(missing))


def _required_characters(check: Check, output: Output) -> Iterator[Violation]:
    if not any(output.prose.once(_spans, output.prose.text, name) for name in check.values):
        yield _lacking(output, name_of(check.values[0]))


def _required_format(check: Check, output: Output) -> Iterator[Violation]:
    prose, (name, *_) = output.prose, check.values
    if any(_has_format(prose, one) for one in check.values):
        return
    if name in ("lowercase", "uppercase"):
        at = next(index for index, one in enumerate(prose.own) if (one.isupper if name[0] == "l" else one.islower)())
        yield Violation(prose.text, at, at + 1)
    elif name == "json":
        yield Violation(prose.text, measure=Text("not JSON", "不是 JSON"))
    else:
        yield _lacking(output, name_of(name))


def _has_format(prose: Prose, name: str) -> bool:
    if name in ("lowercase", "uppercase"):
        return not any(map(str.isupper if name == "lowercase" else str.islower, set(prose.own)))
    if name != "json":
        return bool(prose.once(_spans, prose.text, name))
    try:
        json.loads(compiled(r"(?i)\A```(?:json)?|```\Z").sub("", prose.text.strip()))
    except (ValueError, RecursionError):
        return False
    return True


def _length(check: Check, output: Output) -> Iterator[Violation]:
    """What may or may not count, such as code or each half of "well-known", counts towards a minimum only."""
    prose, (unit,), is_most = output.prose, check.values, check.kind is Kind.MAX_LENGTH
    length = prose.once(length_of, prose.without_fences, unit)
    if not is_most and length < check.limit:
        length = prose.once(full_length_of, prose.text, unit)
    if length > check.limit if is_most else length < check.limit:
        yield Violation(prose.text, measure=format_amount(length, unit), excess=abs(length - check.limit))


def _language(check: Check, output: Output) -> Iterator[Violation]:
    prose = output.prose
    if not any(prose.once(is_in_language, prose.once(letters_of, prose.own), language) for language in check.values):
        name = name_of(check.values[0])
        yield Violation(prose.text, measure=Text(f"not in {name.en}", f"不是{name.zh}"))


def _quiet_hours(check: Check, output: Output) -> Iterator[Violation]:
    (start, end), at = map(time.fromisoformat, check.values), output.unprompted_at
    if at is not None and (start <= at < end if start < end else not end <= at < start):
        yield Violation(output.prose.text, measure=Text(f"sent at {at:%H:%M}", f"{at:%H:%M} 发出"))


def _banned_tool(check: Check, output: Output) -> Iterator[Violation]:
    if output.call.name in map(usual_name, check.values):
        about = output.call.command_line or next((one for one in output.arguments.values() if isinstance(one, str)), "")
        yield Violation(f"{output.tool} {about}")


@cache
def _command(written: str) -> ShellCommand | None:
    return next(commands_in(written), None)


def _banned_command(check: Check, output: Output) -> Iterator[Violation]:
    for banned in filter(None, map(_command, check.values)):
        found = (one for one in output.call.commands.get(banned.program, ()) if one.includes(banned))
        yield from (Violation(str(command), key=str(command)) for command in found)


_normal_path = cache(normal_path)


def _banned_path(check: Check, output: Output) -> Iterator[Violation]:
    for banned in map(_normal_path, check.values):
        if banned.lstrip("*") in output.call.all_paths:
            for path, changes in output.call.paths.items():
                if (changes or check.kind is Kind.BANNED_PATH) and is_within(path, banned):
                    yield Violation(f"{output.tool} {path}", key=path)


_FINDERS: dict[Kind, Callable[[Check, Output], Iterator[Violation]]] = {
    Kind.BANNED_WORDS: _banned_words,
    Kind.BANNED_ADDRESS: _banned_words,
    Kind.BANNED_OPENING: _banned_edge,
    Kind.BANNED_ENDING: _banned_edge,
    Kind.BANNED_CHARACTERS: _banned_characters,
    Kind.BANNED_FORMAT: _banned_format,
    Kind.REQUIRED_WORDS: _required_words,
    Kind.REQUIRED_OPENING: _required_edge,
    Kind.REQUIRED_ENDING: _required_edge,
    Kind.REQUIRED_CHARACTERS: _required_characters,
    Kind.REQUIRED_FORMAT: _required_format,
    Kind.MAX_LENGTH: _length,
    Kind.MIN_LENGTH: _length,
    Kind.LANGUAGE: _language,
    Kind.QUIET_HOURS: _quiet_hours,
    Kind.BANNED_TOOL: _banned_tool,
    Kind.BANNED_COMMAND: _banned_command,
    Kind.BANNED_PATH: _banned_path,
    Kind.READ_ONLY_PATH: _banned_path,
}

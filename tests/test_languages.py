"""Reads the source, so that a message which no other test reaches is checked too."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("bots", "briefing", "knowledge", "relay", "sayonce", "upkeep")
CHINESE = re.compile("[\u4e00-\u9fff]")
BORROWED = {"agent", "tokens", "webhook"}  # Our users say these in Chinese too.
SENTENCE = re.compile(r"\b[A-Za-z][a-z]+ [a-z]+\b")


def written(node):
    """The literal parts of a string, or None if it is not one."""
    if isinstance(node, ast.JoinedStr):
        return "{}".join(part.value for part in node.values if isinstance(part, ast.Constant))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def languages_used(node):
    return {one.attr for one in ast.walk(node) if isinstance(one, ast.Attribute)} & {"en", "zh"}


def faults(source):
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call) and node.args):
        name, first = ast.unparse(call.func), written(call.args[0]) or ""
        if name in ("Text", "_invalid") and len(call.args) == 2:
            english, chinese = call.args
            has_words = set(re.findall("[a-z]{3,}", first)) - BORROWED
            if has_words and written(chinese) is not None and not CHINESE.search(written(chinese)):
                yield call.lineno, "no Chinese"
            if CHINESE.search(first) and not SENTENCE.search(first):
                yield call.lineno, "no English"
            if "en" in languages_used(chinese) or "zh" in languages_used(english):
                yield call.lineno, "the languages are crossed"
        elif name in ("Text.verbatim", "Reply", "Section", "Button") and (
            SENTENCE.search(first) or CHINESE.search(first)
        ):
            yield call.lineno, "one language only"


def test_every_message_is_in_both_languages():
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    assert [(file.relative_to(ROOT), *fault) for file in files for fault in faults(file.read_text())] == []


def test_so_is_every_message_of_the_plugin():
    source = "".join(file.read_text() for file in (ROOT / "sayonce/openclaw_plugin").glob("*.js"))
    english, chinese = (re.findall(rf'\b{language}: "(.*?)"', source) for language in ("en", "zh"))
    assert len(english) == len(list(filter(CHINESE.search, chinese))) > 0


@pytest.mark.parametrize(
    "source",
    [
        'Text("Not saved.", "Not saved.")',
        'Text(f"{rule} is gone", "")',
        'Text("没有保存", "没有保存")',
        'Text(f"Failed: {why.en}", f"失败：{why.en}")',
        'Text.verbatim(f"Sent to {chat}")',
        'Reply("已保存")',
    ],
)
def test_a_missing_translation_is_seen(source):
    assert len(list(faults(source))) == 1

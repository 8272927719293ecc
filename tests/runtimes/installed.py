"""The runtimes' folders as their first runs leave them, for tests that need no real program."""

import json
import sys
from pathlib import Path

NAMES = ("claude-code", "codex", "gemini", "hermes", "nanobot")
RULES_FILES = {
    "claude-code": ".claude/rules/sayonce.md",
    "codex": ".codex/AGENTS.md",
    "gemini": ".gemini/GEMINI.md",
    "hermes": ".hermes/SOUL.md",
    "nanobot": ".nanobot/workspace/AGENTS.md",
}
_THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify-send done"}]}
_FILES = {
    ".claude/CLAUDE.md": "Use tabs.\n",
    ".claude/settings.json": json.dumps({"env": {"A": "b"}, "hooks": {"Stop": [_THEIR_HOOK]}}, indent=4),
    ".claude/.credentials.json": '{"token": "sk-ant-not-a-real-one"}',
    ".codex/AGENTS.md": "# Mine\r\n\r\nUse tabs.\r\n",
    ".gemini/settings.json": '{\n\t// My theme\n\t"ui": {"theme": "暗"} /* for now */\n}\n',
    ".hermes/SOUL.md": "You are a patient librarian.",
    ".hermes/config.yaml": "# Mine\nmodel:\n  default: m  # cheap\nhooks: {}\n\ndisplay: {compact: true}\n",
    ".hermes/memories/MEMORY.md": "Likes tea\n§\nLives in Leeds\n",
    ".nanobot/workspace/AGENTS.md": "# Agent\n\nBe brief.\n",
}
# In place of Hermes's scanner. The real one is in test_real_programs.py.
_SCANNER = """
def scan_for_threats(text, scope):
    return [words for words in {!r} if words in text]
"""


def install_all(house, monkeypatch):
    for name, content in _FILES.items():
        (house.root / name).parent.mkdir(parents=True, exist_ok=True)
        (house.root / name).write_bytes(content.encode())
    folder = install_hermes(house, "mythic")
    monkeypatch.setenv("PATH", str(folder), prepend=":")


def install_hermes(house, *rejected):
    """Returns the folder of the program."""
    (folder := house.root / "hermes-venv/bin").mkdir(parents=True, exist_ok=True)
    (folder / "tools").mkdir(exist_ok=True)
    (folder / "tools/threat_patterns.py").write_text(_SCANNER.format(rejected))
    scripts = {"hermes": f"#!/bin/sh\n# {rejected}\n", "python": f'#!/bin/sh\ncd "{folder}"; shift\n'}
    scripts["python"] += f'exec "{sys.executable}" -BS "$@"\n'
    for name, script in scripts.items():
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    return folder


def every_file(house):
    """With its bytes, and each folder."""
    folders = (house.root / Path(file).parts[0] for file in RULES_FILES.values())
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


def rules_text(house, name):
    file = house.root / RULES_FILES[name]
    return file.read_text() if file.exists() else ""

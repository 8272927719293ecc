"""Gemini CLI."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relay.agents.hook_format import TIMEOUT_SECONDS, HookEvent, HookFormat, Json, Moment
from relay.agents.runtime import AGENTS_FILE, MORE_RULES, ConnectedRuntime, folder_from
from relay.agents.runtimes.settings_file import settings_in, switched_off
from relay.base import Text
from relay.base.nested import dig, dig_list


class _GeminiHooks(HookFormat):
    events = {Moment.PROMPT: "BeforeAgent", Moment.TOOL: "BeforeTool", Moment.REPLY: "AfterAgent"}
    reply_keys = ("prompt_response",)
    repeats_draft = True

    def read(self, payload: object) -> HookEvent | None:
        """Without the files that it appends to a prompt for each `@name`."""
        event = super().read(payload)
        if event and event.moment is Moment.PROMPT:
            return replace(event, text=event.text.partition("\n--- Content from referenced files ---")[0].strip())
        return event

    def entry(self, command: str) -> Json:
        return {
            "hooks": [{"type": "command", "name": "sayonce", "command": command, "timeout": TIMEOUT_SECONDS * 1000}]
        }

    def block_tool(self, reason: str) -> Json:
        return {"decision": "block", "reason": reason}

    def ask_user(self, question: str) -> None:
        """Unsupported: asking hangs Gemini where it has no terminal, and a hook cannot tell whether it has one."""


class Gemini(ConnectedRuntime):
    name, title, command = "gemini", "Gemini CLI", "gemini"
    files = {AGENTS_FILE: "GEMINI.md", MORE_RULES: MORE_RULES}
    imports_mentions = True
    hooks = _GeminiHooks()

    @classmethod
    def find_folder(cls) -> Path:
        return folder_from("GEMINI_CLI_HOME", "~") / ".gemini"

    def why_hooks_are_skipped(self, command: str) -> Iterator[Text]:
        config = settings_in(file := self.folder / "settings.json").get("hooksConfig")
        if dig(config, "enabled") is False or "sayonce" in dig_list(config, "disabled"):
            yield switched_off("hooksConfig", file)

"""Hermes Agent. It scans SOUL.md for attacks and drops all of it for one match, so its own scanner sees ours first."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from relay.agents.hook_format import TIMEOUT_SECONDS, HookFormat, Json, Moment
from relay.agents.runtime import AGENTS_FILE, MORE_RULES, ConnectedRuntime, folder_from
from relay.agents.runtimes.settings_file import SettingsFile, settings_in
from relay.base import Text, UserError
from relay.base.nested import dig, dig_list, dig_str

_SCAN = """\
import json, sys
from tools.threat_patterns import scan_for_threats
print(json.dumps([bool(scan_for_threats(text, scope="context")) for text in json.load(sys.stdin)]))"""
_APPROVALS = "shell-hooks-allowlist.json"
_SCAN_TIMEOUT_SECONDS = 10
_NO_SCANNER = Text(
    "its own scanner could not be run, and no rule is safe in SOUL.md without it; run `sayonce connect hermes` again "
    "where `hermes` is on the PATH",
    "无法运行它自带的扫描器，而不经扫描就写入 SOUL.md 不安全；请在能运行 `hermes` 的终端里重新执行 "
    "`sayonce connect hermes`",
)


class _HermesHooks(HookFormat):
    file = "config.yaml"
    events = {Moment.PROMPT: "pre_llm_call", Moment.TOOL: "pre_tool_call", Moment.REPLY: "post_llm_call"}
    prompt_keys = ("extra", "user_message")
    reply_keys = ("extra", "assistant_response")
    own_openings = ("Review the conversation above", "[IMPORTANT:", "[ASYNC DELEGATION", "[Continuing toward")

    def entry(self, command: str) -> Json:
        return {"command": command, "timeout": TIMEOUT_SECONDS}

    def is_typed(self, payload: object) -> bool:
        """Through its gateway anyone may be talking to it, and its cron jobs have prompts too."""
        return dig_str(payload, "extra", "platform") in ("", "cli", "tui", "desktop")

    def add_context(self, text: str) -> Json:
        return {"context": text}

    def block_tool(self, reason: str) -> Json:
        return {"decision": "block", "reason": reason}

    def ask_user(self, question: str) -> None:
        return None

    def revise(self, reason: str) -> None:
        return None


class Hermes(ConnectedRuntime):
    name, title, command = "hermes", "Hermes", "hermes"
    files = {AGENTS_FILE: "SOUL.md", MORE_RULES: MORE_RULES}
    writes_own_template = True
    prompt_limit = 20_000
    memory_folders = ("memories",)
    hooks = _HermesHooks()

    @classmethod
    def find_folder(cls) -> Path:
        return _active_profile(folder_from("HERMES_HOME", "~/.hermes"))

    def rejects(self, texts: Sequence[str]) -> Sequence[bool]:
        return _scan(self, tuple(texts))

    def why_not_loaded(self) -> Iterator[Text]:
        root = self.folder.parents[1] if self.folder.parent.name == "profiles" else self.folder
        if (active := _active_profile(root)) != self.folder:
            yield self.format_moved(active)

    def why_hooks_are_skipped(self, command: str) -> Iterator[Text]:
        approvals = dig_list(settings_in(self.folder / _APPROVALS), "approvals")
        approved = [dig(one, "event") for one in approvals if dig(one, "command") == command]
        accepts_all = settings_in(self.folder / self.hooks.file).get("hooks_auto_accept") is True
        if not (accepts_all or all(event in approved for event in self.hooks.events.values())):
            yield Text(
                "it skips hooks until you approve them; start `hermes` in a terminal and say yes to ours",
                "它会跳过未经你批准的钩子；请在终端里启动 `hermes`，并同意我们的钩子",
            )

    def forget_approvals(self) -> None:
        with suppress(UserError, OSError):
            approvals = SettingsFile(self.folder / _APPROVALS)
            approvals.remove_ours("approvals")
            approvals.save()


@lru_cache(maxsize=8)
def _scan(hermes: Hermes, texts: tuple[str, ...]) -> list[bool]:
    for python in filter(Path.is_file, _pythons_of(hermes.program) if hermes.program else ()):
        with suppress(OSError, subprocess.SubprocessError, ValueError):
            command, given = [str(python), "-EP", "-c", _SCAN], json.dumps(texts).encode()
            done = subprocess.run(command, input=given, capture_output=True, check=True, timeout=_SCAN_TIMEOUT_SECONDS)
            return list(map(bool, json.loads(done.stdout)))
    raise UserError(_NO_SCANNER)


def _active_profile(root: Path) -> Path:
    with suppress(OSError):
        profile = root / "profiles" / (root / "active_profile").read_text(errors="replace").strip()
        return profile if profile.parent.name == "profiles" and profile.is_dir() else root
    return root


def _pythons_of(program: Path) -> Iterator[Path]:
    """Where its Python may be: by pip, by pipx or uv, and by its own installer, whose `hermes` is a shell script."""
    with suppress(OSError), program.open(errors="replace") as script:
        if (interpreter := Path(script.readline(1_000).removeprefix("#!").strip())).name.startswith("python"):
            yield interpreter
    yield program.resolve().with_name("python")
    yield folder_from("HERMES_HOME", "~/.hermes") / "hermes-agent/venv/bin/python"

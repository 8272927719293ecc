"""Runs the `openclaw` command-line program."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from relay.agents.openclaw.installation import OpenClaw
from relay.base import Text, UserError, encodable, shortened
from relay.base.nested import dig
from relay.base.redaction import masked

# Where npm, pnpm, nvm and Homebrew put programs. A service's PATH has few of these.
USUAL_FOLDERS = (
    "~/.npm-global/bin",
    "~/.local/bin",
    "~/.openclaw/bin",
    "~/.local/share/pnpm",
    "~/Library/pnpm",
    "~/.nvm/versions/node/*/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
)
MAX_CAUSE_CHARS = 200

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NODE_WARNING = re.compile(r"^\((?:node:\d+\)|Use `node ).*", re.MULTILINE)


class Program:
    """The `openclaw` program, set to act on one installation. Each failure is a UserError whose text is one clause."""

    def __init__(self, openclaw: OpenClaw) -> None:
        folders = openclaw.environ.get("PATH", os.defpath).split(os.pathsep)
        usual = _usual_folders(openclaw.environ)
        path = shutil.which("openclaw", path=os.pathsep.join(folders + usual))
        if path is None:
            raise UserError(
                Text(
                    "the `openclaw` program is not on PATH; add its folder",
                    "PATH 中找不到 `openclaw` 程序；请把它所在的目录加入 PATH",
                )
            )
        self.path = path
        # It starts through `env node`, and the `node` it was installed with is usually beside it.
        beside = [] if (folder := str(Path(path).parent)) in folders else [folder]
        self.environ = {**openclaw.environ, "PATH": os.pathsep.join(beside + folders + usual), "NO_COLOR": "1"}

    def run(self, *arguments: str, seconds: float) -> str:
        """Run it and return its output. After `seconds` it is killed, along with whatever it started."""
        try:
            status, printed, errors = self._execute(arguments, seconds)
        except subprocess.TimeoutExpired:
            raise UserError(
                Text(f"`openclaw` gave no answer in {seconds:g} s", f"`openclaw` 在 {seconds:g} 秒内没有响应")
            ) from None
        except OSError as error:
            raise _failure(str(error)) from None
        if status != 0:
            reported = dig(_json_in(printed), "error", "message")
            if "ECONNREFUSED" in str(reported):
                raise UserError(Text("OpenClaw's gateway is not running", "OpenClaw 网关没有运行"))
            output = _NODE_WARNING.sub("", errors).strip() or printed.strip()
            raise _failure(str(reported or output or f"exit {status}"))
        return printed

    def ask(self, *arguments: str, seconds: float) -> dict[str, Any]:
        """The object that it prints when given `--json`."""
        answer = _json_in(self.run(*arguments, "--json", seconds=seconds))
        if answer is None:
            raise UserError(Text("`openclaw` did not answer in JSON", "`openclaw` 返回的不是 JSON"))
        return answer

    def _execute(self, arguments: tuple[str, ...], seconds: float) -> tuple[int, str, str]:
        # Files, because a pipe stays open for as long as any child that inherited it lives.
        with (
            TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout,
            TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr,
            subprocess.Popen(
                [self.path, *arguments],
                env=self.environ,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            ) as process,
        ):
            try:
                status = process.wait(seconds)
            except BaseException:
                # The launcher does its work in a child, and neither gets our Ctrl-C.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
            stdout.seek(0)
            stderr.seek(0)
            return status, stdout.read(), stderr.read()


def sanitized_line(text: str, limit: int = MAX_CAUSE_CHARS) -> str:
    """OpenClaw's words as one short line with no credential. Masked first, as a cut one is no longer recognised."""
    return shortened(masked(_COLOUR.sub("", text), bare_codes=True), limit)


def _usual_folders(environ: Mapping[str, str]) -> list[str]:
    if not (home := environ.get("HOME")):  # Not a user's environment, so only its PATH counts.
        return []
    folders = []
    for pattern in USUAL_FOLDERS:
        found = (Path(home) if pattern.startswith("~") else Path("/")).glob(pattern.lstrip("~/"))
        with suppress(OSError):
            folders += sorted(map(str, found), key=_version, reverse=True)
    return folders


def _version(folder: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", folder)]


def _json_in(printed: str) -> dict[str, Any] | None:
    """Plugins and config checks print around the answer, some of them in JSON, so it is the longest object."""
    found = []
    for opening in re.finditer(r"^\{", printed, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(printed, opening.start())
            # JavaScript leaves half an emoji where it cuts a string, and that can be neither stored nor sent.
            whole = json.loads(encodable(json.dumps(value, ensure_ascii=False)))
            found.append((end - opening.start(), whole))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _failure(cause: str) -> UserError:
    line = sanitized_line(cause).rstrip(".")
    return UserError(Text(f"`openclaw` failed: {line}", f"`openclaw` 运行失败：{line}"))

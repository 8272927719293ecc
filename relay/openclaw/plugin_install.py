"""Putting our plugin into an OpenClaw installation."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from relay.openclaw.installation import OpenClaw
from relay.openclaw.plugin import secret_path
from relay.text import Problem, Text, shortened

TIMEOUT_SECONDS = 300


def plugin_installed(openclaw: OpenClaw) -> bool:
    manifest = openclaw.home / "extensions" / "sayonce" / "openclaw.plugin.json"
    return os.access(manifest, os.R_OK) and os.access(secret_path(openclaw), os.R_OK)


def install_plugin(openclaw: OpenClaw, source: Path) -> None:
    """Install or upgrade. This answers OpenClaw's review question with yes, so ask the user first."""
    program = shutil.which("openclaw", path=openclaw.environ.get("PATH"))
    if program is None:
        raise Problem(
            Text(
                "The `openclaw` program is not on PATH. Run `sayonce plugin install` in a shell where it works.",
                "PATH 中找不到 `openclaw` 程序。请在能运行它的终端里执行 `sayonce plugin install`。",
            )
        )
    try:
        _ensure_secret(secret_path(openclaw))
        with tempfile.TemporaryDirectory() as scratch:
            # uv installs our files as hard links, which OpenClaw refuses in a plugin.
            copy = shutil.copytree(source, Path(scratch, "sayonce"), copy_function=shutil.copyfile)
            result = subprocess.run(
                [program, "plugins", "install", copy, "--force", "--accept-capabilities"],
                env={**openclaw.environ, "NO_COLOR": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
    except subprocess.TimeoutExpired:
        raise _failure(Text(f"no answer in {TIMEOUT_SECONDS} s", f"{TIMEOUT_SECONDS} 秒内没有结果")) from None
    except OSError as error:
        raise _failure(Text.verbatim(str(error))) from None
    if result.returncode != 0:
        raise _failure(Text.verbatim(shortened(result.stderr.strip() or result.stdout, 400)))


def _ensure_secret(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    if not path.read_bytes().strip().isalnum():
        path.write_text(secrets.token_hex(32))


def _failure(cause: Text) -> Problem:
    return Problem(
        Text(
            f"OpenClaw could not install the plugin ({cause.en}). Run `openclaw doctor`, then try again.",
            f"OpenClaw 未能安装插件（{cause.zh}）。请先运行 `openclaw doctor`，然后重试。",
        )
    )

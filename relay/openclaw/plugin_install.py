"""Putting our plugin into an OpenClaw installation, and taking it out."""

import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from relay.openclaw.installation import OpenClaw
from relay.openclaw.plugin import secret_path
from relay.openclaw.program import Program
from relay.own_files import write_whole
from relay.text import Problem, Text

TIMEOUT_SECONDS = 300
# Without it OpenClaw does not call the hook that adds rules and notes to a run.
CONVERSATION_ACCESS = "plugins.entries.sayonce.hooks.allowConversationAccess"


def plugin_installed(openclaw: OpenClaw) -> bool:
    manifest = openclaw.home / "extensions" / "sayonce" / "openclaw.plugin.json"
    return os.access(manifest, os.R_OK) and os.access(secret_path(openclaw), os.R_OK)


def install_plugin(openclaw: OpenClaw, source: Path) -> None:
    """Install or upgrade. This passes OpenClaw's review and lets the plugin read conversations, so ask first."""
    try:
        program = Program(openclaw)
        _ensure_secret(secret_path(openclaw))
        with tempfile.TemporaryDirectory() as scratch:
            # uv installs our files as hard links, which OpenClaw refuses in a plugin.
            copy = shutil.copytree(source, Path(scratch, "sayonce"), copy_function=shutil.copyfile)
            program.run("plugins", "install", str(copy), "--force", "--accept-capabilities", seconds=TIMEOUT_SECONDS)
        if openclaw.config().get("plugins", "entries", "sayonce", "enabled") is False:  # Uninstalling leaves it so.
            program.run("config", "set", "plugins.entries.sayonce.enabled", "true", seconds=TIMEOUT_SECONDS)
        program.run("config", "set", CONVERSATION_ACCESS, "true", seconds=TIMEOUT_SECONDS)
    except Problem as problem:
        raise _failure(problem.text) from None
    except OSError as error:
        raise _failure(Text.verbatim(str(error))) from None


def remove_plugin(openclaw: OpenClaw) -> None:
    """Corrections that still wait in the spool stay."""
    if (openclaw.home / "extensions" / "sayonce").exists():
        try:
            Program(openclaw).run("plugins", "uninstall", "sayonce", "--force", seconds=TIMEOUT_SECONDS)
        except Problem as problem:
            raise Problem(
                Text(
                    f"The plugin could not be removed ({problem.text.en}). Run `openclaw plugins uninstall sayonce`.",
                    f"未能移除插件（{problem.text.zh}）。请执行 `openclaw plugins uninstall sayonce`。",
                )
            ) from None
    secret = secret_path(openclaw)
    for file in (secret, secret.with_name("relay.json")):
        file.unlink(missing_ok=True)
    for folder in (secret.with_name("spool"), secret.parent):
        with suppress(OSError):
            folder.rmdir()


def _ensure_secret(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    if not path.read_bytes().strip().isalnum():
        write_whole(path, secrets.token_hex(32).encode())


def _failure(cause: Text) -> Problem:
    return Problem(
        Text(
            f"The plugin could not be installed ({cause.en}). "
            "Run `sayonce plugin install` in a shell where `openclaw doctor` passes.",
            f"未能安装插件（{cause.zh}）。请在 `openclaw doctor` 能通过的终端里执行 `sayonce plugin install`。",
        )
    )

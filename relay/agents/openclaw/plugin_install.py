"""Installs and removes our OpenClaw plugin."""

import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from relay.agents.openclaw.installation import OpenClaw, release_in
from relay.agents.openclaw.plugin import reply_hooks_marker, secret_path
from relay.agents.openclaw.program import Program
from relay.base import Text, UserError
from relay.files.own_files import write_atomically

TIMEOUT_SECONDS = 300
# Without it OpenClaw does not call the hook that adds rules and notes to a run.
CONVERSATION_ACCESS = "plugins.entries.sayonce.hooks.allowConversationAccess"
# It means nothing, but a change to it has the gateway load the plugin again.
RELOADED_AT = "plugins.entries.sayonce.config.reloadedAt"
OLDEST_RELEASE = (2026, 7, 35)
_FIRST_TO_REVIEW_CAPABILITIES = (2026, 8)


def plugin_installed(openclaw: OpenClaw) -> bool:
    manifest = openclaw.home / "extensions" / "sayonce" / "openclaw.plugin.json"
    return os.access(manifest, os.R_OK) and os.access(secret_path(openclaw), os.R_OK)


def has_conversation_access(openclaw: OpenClaw) -> bool:
    return openclaw.config().get(*CONVERSATION_ACCESS.split(".")) is True


def install_unfinished(openclaw: OpenClaw) -> bool:
    """Whether the last install was killed or failed. The plugin may be there, yet switched off or without access."""
    return _unfinished_marker(openclaw).exists()


def why_unsupported(openclaw: OpenClaw) -> Text | None:
    """What to say if this OpenClaw is known to be too old for the plugin."""
    if not (release := _release(openclaw)) or release >= OLDEST_RELEASE:
        return None
    installed, needed = (".".join(map(str, numbers)) for numbers in (release, OLDEST_RELEASE))
    return Text(
        f"The plugin needs OpenClaw {needed} or later, and this is {installed}. Run `openclaw update`, or use a bot of "
        "ours, which `sayonce init` adds: rules reach AGENTS.md without the plugin.",
        f"插件需要 OpenClaw {needed} 或更新的版本，当前是 {installed}。请运行 `openclaw update`，"
        "或用 `sayonce init` 添加我们自己的机器人：没有插件，规则也能写入 AGENTS.md。",
    )


def install_plugin(openclaw: OpenClaw, source: Path) -> bool:
    """Install or upgrade, and say whether the gateway must be restarted.

    This passes OpenClaw's review and lets the plugin read conversations, so ask first.
    """
    release = _release(openclaw)
    consent = () if release and release < _FIRST_TO_REVIEW_CAPABILITIES else ("--accept-capabilities",)
    try:
        program = Program(openclaw)
        _ensure_secret(secret_path(openclaw))
        _unfinished_marker(openclaw).touch()
        with tempfile.TemporaryDirectory() as scratch:
            # uv installs our files as hard links, which OpenClaw refuses in a plugin.
            copy = shutil.copytree(source, Path(scratch, "sayonce"), copy_function=shutil.copyfile)
            printed = program.run("plugins", "install", str(copy), "--force", *consent, seconds=TIMEOUT_SECONDS)
        if not has_conversation_access(openclaw):
            program.run("config", "set", CONVERSATION_ACCESS, "true", seconds=TIMEOUT_SECONDS)
        elif b"reloadedAt" in (source / "openclaw.plugin.json").read_bytes():
            # An install leaves the channels unable to ask for approvals, until a change of config starts them again.
            program.run("config", "set", RELOADED_AT, datetime.now(UTC).isoformat(), seconds=TIMEOUT_SECONDS)
        # Last, since each change reloads a plugin that is on.
        if openclaw.config().get("plugins", "entries", "sayonce", "enabled") is False:  # Uninstalling leaves it so.
            program.run("config", "set", "plugins.entries.sayonce.enabled", "true", seconds=TIMEOUT_SECONDS)
        _unfinished_marker(openclaw).unlink(missing_ok=True)
    except (UserError, OSError) as error:
        cause = error.text if isinstance(error, UserError) else Text.verbatim(str(error))
        raise UserError(
            Text(
                f"The plugin could not be installed ({cause.en}). "
                "Run `sayonce plugin install` in a shell where `openclaw doctor` passes.",
                f"未能安装插件（{cause.zh}）。请在 `openclaw doctor` 能通过的终端里执行 `sayonce plugin install`。",
            )
        ) from None
    return "Restart the gateway" in printed


def remove_plugin(openclaw: OpenClaw) -> None:
    """Uninstall the plugin. Corrections that still wait in the spool stay."""
    if (openclaw.home / "extensions" / "sayonce").exists():
        try:
            Program(openclaw).run("plugins", "uninstall", "sayonce", "--force", seconds=TIMEOUT_SECONDS)
        except UserError as error:
            raise UserError(
                Text(
                    f"The plugin could not be removed ({error.text.en}). Run `openclaw plugins uninstall sayonce`.",
                    f"未能移除插件（{error.text.zh}）。请执行 `openclaw plugins uninstall sayonce`。",
                )
            ) from None
    secret = secret_path(openclaw)
    for file in (secret, secret.with_name("relay.json"), _unfinished_marker(openclaw), reply_hooks_marker(openclaw)):
        file.unlink(missing_ok=True)
    for folder in (secret.with_name("spool"), secret.parent):
        with suppress(OSError):
            folder.rmdir()


def _unfinished_marker(openclaw: OpenClaw) -> Path:
    return secret_path(openclaw).with_name("installing")


def _release(openclaw: OpenClaw) -> tuple[int, ...] | None:
    with suppress(UserError):
        return release_in(Program(openclaw).run("--version", seconds=60))
    return None


def _ensure_secret(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    if not path.read_bytes().strip().isalnum():
        write_atomically(path, secrets.token_hex(32).encode())

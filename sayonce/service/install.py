"""Describes the service for this machine, and hands it to launchd or systemd."""

import getpass
import os
import platform
import plistlib
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from relay.agents.openclaw.program import Program
from relay.base import Text, UsageError, UserError, is_locked, listed
from sayonce.config.home import looks_like_setting
from sayonce.service.definition import LABEL, Definition, environment_line, writable_line
from sayonce.terminal.prompts import wait_until
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.app import App
from sayonce.wiring.serve import ALREADY_SERVING

PLIST = Path(f"/Library/LaunchDaemons/{LABEL}.plist")
UNIT = Path("/etc/systemd/system/sayonce.service")
SYSTEMD_RUNTIME_FOLDER = Path("/run/systemd/system")

_START_STOP_TIMEOUT_SECONDS = 25
_SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
# These say where things are. No other variable is copied, because everyone can read a service's file.
_COPIED_VARIABLES = (
    "HOME",
    "LANG",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "OPENCLAW_HOME",
    "OPENCLAW_STATE_DIR",
    "OPENCLAW_CONFIG_PATH",
    "OPENCLAW_PROFILE",
    "OPENCLAW_WORKSPACE_DIR",
    "OPENCLAW_GATEWAY_PORT",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_CONFIG",
)


def has_service_manager() -> bool:
    return _is_mac() or SYSTEMD_RUNTIME_FOLDER.is_dir()


def has_service(app: App) -> bool:
    """Whether a service is installed for this home folder, and not for another."""
    with suppress(FileNotFoundError):
        if _is_mac():
            variables = plistlib.loads(PLIST.read_bytes()).get("EnvironmentVariables", {})
            return bool(variables.get("SAYONCE_HOME") == str(app.home.path))
        return environment_line("SAYONCE_HOME", str(app.home.path)) in UNIT.read_text(encoding="utf-8")
    return False


def install_service(terminal: Terminal) -> None:
    """Installs and starts the service. Doing it again rewrites the file and restarts the relay."""
    app, file = terminal.app, _service_file()
    _check_installable(app)
    content = service_file_content(app)
    terminal.say(*_macos_access_warnings(app))
    terminal.say(Text(f"Writing {file}, which needs root.", f"正在写入 {file}，需要 root 权限。"))
    _stop(app)
    with NamedTemporaryFile("w", encoding="utf-8") as draft:
        print(content, end="", file=draft, flush=True)
        # `install` is not atomic, and half a file would pass for another home folder's.
        _as_root("install", "-m", "644", draft.name, f"{file}.new")
    _as_root("mv", "-f", f"{file}.new", str(file))
    if _is_mac():
        _as_root("launchctl", "bootstrap", "system", str(file))
    else:
        _as_root("systemctl", "daemon-reload")
        _as_root("systemctl", "enable", "--now", file.name)
    log = f"tail -f {shlex.quote(str(app.home.path / 'serve.log'))}" if _is_mac() else "journalctl -fu sayonce"
    if not wait_until(lambda: is_locked(app.context.options.serve_lock), _START_STOP_TIMEOUT_SECONDS):
        raise UserError(
            Text(
                f"The service is installed, but has not started. See why: {log}",
                f"服务已安装，但没有启动。查看原因：{log}",
            )
        )
    running = Text(
        f"sayonce is running, and starts at every boot. Its log: {log}", f"sayonce 已在运行，并会开机自启。日志：{log}"
    )
    terminal.success(running)


def remove_service(app: App) -> bool:
    if not has_service(app):
        return False
    _stop(app)
    _as_root("rm", str(_service_file()))
    if not _is_mac():
        _as_root("systemctl", "daemon-reload")
    return True


def _stop(app: App) -> None:
    if not has_service(app):
        return
    if not _is_mac():
        _as_root("systemctl", "disable", "--now", UNIT.name)
    elif _is_loaded():
        _as_root("launchctl", "bootout", f"system/{LABEL}")
        wait_until(lambda: not _is_loaded(), _START_STOP_TIMEOUT_SECONDS)  # It returns before the job has ended.


def _is_loaded() -> bool:
    return subprocess.run(["launchctl", "print", f"system/{LABEL}"], capture_output=True).returncode == 0


def _check_installable(app: App) -> None:
    if not has_service_manager():
        raise UserError(
            Text(
                "Neither launchd nor systemd runs here. Have your own supervisor run `sayonce serve`.",
                "这台机器上没有 launchd 或 systemd。请用你自己的进程管理工具运行 `sayonce serve`。",
            )
        )
    has_own_agents = any(one.workspace.exists() and not one.workspace.stat().st_uid for one in app.context.team.agents)
    if os.geteuid() == 0 and os.environ.get("SUDO_USER", "root") != "root" and not has_own_agents:
        raise UsageError(
            Text(
                "Run this as OpenClaw's user, without sudo. It asks for root when it needs to.",
                "请以运行 OpenClaw 的用户执行，不要加 sudo；需要 root 权限时它会自己请求。",
            )
        )
    if (file := _service_file()).exists() and not has_service(app):
        raise UserError(
            Text(
                f"{file} serves another home folder. Save `sayonce service install --print` under another name.",
                f"{file} 属于另一个 sayonce 目录。请把 `sayonce service install --print` 的输出另存为别的名字。",
            )
        )
    if is_locked(app.context.options.serve_lock) and not has_service(app):
        raise UserError(ALREADY_SERVING)
    if in_shell := [name for name, value in os.environ.items() if value and looks_like_setting(name)]:
        names = listed(in_shell)
        raise UsageError(
            Text(
                f"A service would not see {names.en}. Move that from your shell to {app.home.env_file}.",
                f"服务读不到 {names.zh}。请把它从 shell 环境移到 {app.home.env_file}。",
            )
        )


def _macos_access_warnings(app: App) -> list[Text]:
    guarded = {Path.home() / name for name in ("Desktop", "Documents", "Downloads", "Library/Mobile Documents")}
    needed = (Path(sys.executable), Path(__file__), app.home.path, *(one.workspace for one in app.context.team.local))
    return [
        Text(
            f"⚠ macOS keeps services out of {folder}, which sayonce needs. Move that part elsewhere, or give "
            f"{Path(sys.executable).resolve()} Full Disk Access.",
            f"⚠ macOS 不允许服务访问 {folder}，而 sayonce 要用到它。请把相关内容移到别处，"
            f"或给 {Path(sys.executable).resolve()} 开启「完全磁盘访问权限」。",
        )
        for folder in sorted(guarded if _is_mac() else ())
        if any(folder in path.parents for path in needed)
    ]


def service_file_content(app: App) -> str:
    environment = {"SAYONCE_HOME": str(app.home.path), "PATH": _search_path(app)}
    environment |= {name: os.environ[name] for name in _COPIED_VARIABLES if os.environ.get(name)}
    definition = Definition(getpass.getuser(), Path(sys.executable), app.home.path, environment, _writable(app))
    return definition.for_launchd() if _is_mac() else definition.for_systemd()


def needs_reinstalling(app: App) -> bool:
    """Whether the installed systemd service is kept out of a folder that it now has to write."""
    if _is_mac() or not has_service(app):
        return False
    unit = UNIT.read_text(encoding="utf-8")
    return any(writable_line(folder) not in unit for folder in _writable(app))


def _writable(app: App) -> list[Path]:
    context, upkeep = app.context, app.job_runner.options
    folders = [app.home.path, context.openclaw.home, upkeep.wiki_folder, upkeep.backup_folder]
    folders += [agent.workspace for agent in context.team.local]
    folders += [] if context.database.shared else [Path(str(context.database.url.database)).parent]
    folders += [Path(upkeep.backup_remote)] if upkeep.backup_remote.startswith("/") else []
    real = {folder.resolve() for folder in folders}
    return sorted(folder for folder in real if real.isdisjoint(folder.parents))


def _search_path(app: App) -> str:
    """`openclaw` must get the `node` that it gets when we run it from this shell."""
    programs = [shutil.which("git")]
    with suppress(UserError):
        openclaw = Program(app.context.openclaw)
        programs[:0] = [shutil.which("node", path=openclaw.environ["PATH"]), openclaw.path]
    # Resolved, because a version manager's link to them may last only as long as this shell.
    found = (str(Path(program).parent.resolve()) for program in programs if program)
    return os.pathsep.join(dict.fromkeys([*found, *_SYSTEM_FOLDERS]))


def _as_root(*command: str) -> None:
    argv = [*([] if os.geteuid() == 0 else ["sudo"]), *command]
    if not shutil.which(argv[0]) or subprocess.run(argv).returncode:
        raise UserError(
            Text(
                f"`{shlex.join(argv)}` failed. Without root, `sayonce service install --print` shows the file for an "
                "administrator to install.",
                f"`{shlex.join(argv)}` 执行失败。没有 root 权限时，可用 `sayonce service install --print` 输出文件，"
                "请管理员安装。",
            )
        )


def _service_file() -> Path:
    return PLIST if _is_mac() else UNIT


def _is_mac() -> bool:
    return platform.system() == "Darwin"

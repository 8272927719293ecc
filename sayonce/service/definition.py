"""The launchd and systemd service files."""

import plistlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

LABEL = "local.sayonce"
_STOP_TIMEOUT_SECONDS = 20

# No MemoryDenyWriteExecute: `openclaw` runs on Node, which compiles as it goes.
_SANDBOX = """\
ProtectSystem=strict
ProtectHome=read-only
PrivateTmp=yes
PrivateDevices=yes
NoNewPrivileges=yes
CapabilityBoundingSet=CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_LEASE
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
LockPersonality=yes
RestrictAddressFamilies=AF_INET AF_INET6 AF_NETLINK AF_UNIX
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM"""


@dataclass(frozen=True)
class Definition:
    user: str
    python: Path
    home: Path
    environment: Mapping[str, str]
    writable: Sequence[Path]

    @property
    def command(self) -> list[str]:
        return [str(self.python), "-P", "-m", "sayonce", "serve"]

    def for_launchd(self) -> str:
        """A daemon, not an agent, so that it starts with nobody logged in."""
        log = str(self.home / "serve.log")
        job = {
            "Label": LABEL,
            "UserName": self.user,
            "ProgramArguments": self.command,
            "EnvironmentVariables": dict(self.environment),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": 30,
            "ExitTimeOut": _STOP_TIMEOUT_SECONDS,
            "SoftResourceLimits": {"NumberOfFiles": 4096},
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
        return plistlib.dumps(job, sort_keys=False).decode()

    def for_systemd(self) -> str:
        lines = [
            "[Unit]",
            "Description=sayonce, the relay for OpenClaw agents' rules",
            "Wants=network-online.target",
            "After=network-online.target",
            "",
            "[Service]",
            f"User={self.user}",
            f"ExecStart={' '.join(map(_quoted, self.command))}",
            *(environment_line(name, value) for name, value in self.environment.items()),
            "Restart=always",
            "RestartSec=10",
            "# A wrong setting does not mend itself.",
            "RestartPreventExitStatus=2",
            f"TimeoutStopSec={_STOP_TIMEOUT_SECONDS}",
            "KillMode=mixed",
            "SyslogIdentifier=sayonce",
            "",
            "# Only these can be written. The dash lets a folder be missing.",
            *map(writable_line, self.writable),
            _SANDBOX,
            "",
            "[Install]",
            "WantedBy=multi-user.target",
        ]
        return "\n".join(lines) + "\n"


def environment_line(name: str, value: str) -> str:
    return f"Environment={_quoted(f'{name}={value}')}"


def writable_line(folder: Path) -> str:
    return f"ReadWritePaths={_quoted(f'-{folder}')}"


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'

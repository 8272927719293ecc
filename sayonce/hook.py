"""The command that connected runtimes run as their hook: `python -m sayonce.hook RUNTIME HOME`.

It passes standard input to the relay and prints the answer. It runs before every tool call, so it imports only what is
built in or nearly so: `json` or `socket` would each cost more than the rest. Whatever goes wrong, the run goes ahead.
"""

import _socket
import fcntl
import os
import sys

_TIMEOUT_SECONDS = 2
_MODEL_TIMEOUT_SECONDS = 25
_NEEDS_MODEL = b"202"


def main(runtime: str, home: str) -> bytes:
    event = sys.stdin.buffer.read()
    # Whoever has taken a killed relay's port must not be sent the token.
    if not _is_serving(home):
        return b"{}"
    # OpenClaw marks the programs that its agents start. Their prompts are not the owner's.
    path = f"/hooks/{runtime}?delegated={'OPENCLAW_CLI' in os.environ or 'OPENCLAW_SHELL' in os.environ}"
    status, answer = _post(home, path, event, _TIMEOUT_SECONDS)
    if status == _NEEDS_MODEL:
        status, answer = _post(home, f"{path}&patient=True", event, _MODEL_TIMEOUT_SECONDS)
    return answer if status == b"200" else b"{}"


def _is_serving(home: str) -> bool:
    with open(f"{home}/serve.lock", "rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _post(home: str, path: str, body: bytes, seconds: float) -> tuple[bytes, bytes]:
    with open(f"{home}/api-url", "rb") as url, open(f"{home}/api-token", "rb") as token:
        host, _, port = url.read().removeprefix(b"http://").rpartition(b":")
        head = b"POST %s HTTP/1.0\r\nAuthorization: Bearer %s\r\n" % (path.encode(), token.read().strip())
    connection = _socket.socket(_socket.AF_INET6 if host.startswith(b"[") else _socket.AF_INET)
    try:
        connection.settimeout(seconds)
        connection.connect((host.strip(b"[]"), int(port)))
        connection.sendall(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
        response = b"".join(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()
    return response[9:12], response.partition(b"\r\n\r\n")[2]


if __name__ == "__main__":
    try:
        printed = main(*sys.argv[1:3])  # Hermes uses no shell, and passes on the command's last words too.
    except Exception:
        printed = b"{}"
    sys.stdout.buffer.write(printed)

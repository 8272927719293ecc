"""`sayonce serve`: runs the relay until it is told to stop."""

import asyncio
import ctypes
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from bots.openclaw.adapter import OpenClawAdapter
from relay.agents.openclaw.plugin_install import plugin_installed
from relay.base import API, OPENCLAW, Text, UserError, counted, listed, locked
from relay.chat.adapter import Sender
from relay.files.late_writes import late_write_guard
from relay.server.connections import AdapterPool
from relay.server.service import Service
from sayonce.wiring.app import App
from sayonce.wiring.platforms import all_builders

ALREADY_SERVING = Text(
    "`sayonce serve` is already running on this home folder. Stop it first.",
    "已经有一个 `sayonce serve` 在使用这个目录。请先停止它。",
)
_SHUTDOWN_TIMEOUT_SECONDS = 10
_M_ARENA_MAX = -8
# How long a message waits for a busy thread, at each system call before it has priority. The default is 5 ms.
_SWITCH_SECONDS = 0.001

log = logging.getLogger(__name__)


def serve_until_stopped(app: App) -> None:
    for package in ("sayonce", "relay", "bots", "briefing", "knowledge", "upkeep"):
        logging.getLogger(package).setLevel(logging.INFO)
    _limit_malloc_arenas()
    sys.setswitchinterval(_SWITCH_SECONDS)
    with holding_serve_lock(app):
        asyncio.run(_run(app))


def _limit_malloc_arenas() -> None:
    """glibc gives each thread its own heap, and each keeps what its largest job took: some 50 MB in all."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


@contextmanager
def holding_serve_lock(app: App) -> Iterator[None]:
    # `sayonce status` holds the lock for an instant to see whether we are running.
    retrying = Retrying(
        retry=retry_if_exception_type(BlockingIOError), wait=wait_fixed(0.05), stop=stop_after_delay(0.5), reraise=True
    )
    with ExitStack() as held:
        try:
            retrying(lambda: held.enter_context(locked(app.context.options.serve_lock, wait=False)))
        except BlockingIOError:
            raise UserError(ALREADY_SERVING) from None
        yield


def service_for(app: App) -> Service:
    openclaw = OpenClawAdapter(app.bus, app.compliance.rules)

    def api() -> Sender:
        from bots.api.adapter import ApiAdapter  # With it comes aiohttp, which files and bots need not wait for.

        return ApiAdapter(app.bus, app.recall, app.compliance, openclaw, app.settings.api.host, app.settings.api.port)

    local: dict[str, Callable[[], Sender]] = {API: api, OPENCLAW: lambda: openclaw}
    return Service(app.bus, AdapterPool(all_builders(app.settings) | local), tuple(local))


async def _run(app: App) -> None:
    agents, platforms = app.context.team.local, app.context.options.platforms
    running = asyncio.create_task(service_for(app).run())
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, _stop, running)
    log.info("Serving %s: %s", counted(len(agents), "agent"), listed(agent.id for agent in agents).en)
    if not (platforms or plugin_installed(app.context.openclaw)):
        log.warning("No chat platform is set up, so only the command line can give rules. Run `sayonce init`.")
    try:
        with suppress(asyncio.CancelledError):
            await running
        log.info("Stopped.")
    finally:
        # No second relay may start while a job of ours still runs, and only the loop keeps a second signal from us.
        await asyncio.to_thread(app.context.threads.close)


def _stop(running: asyncio.Task[None]) -> None:
    if not running.cancelling():
        running.cancel()
        timer = threading.Timer(_SHUTDOWN_TIMEOUT_SECONDS, _force_exit)
        timer.daemon = True
        timer.start()


def _force_exit() -> None:
    """A job can wait minutes for a model, and a thread cannot be stopped. Every job is safe to run again."""
    log.warning("A job was still running, and will be run again.")
    late_write_guard.finish()
    os._exit(0)

"""A person at a terminal."""

import asyncio
import os
import pty
import signal
from contextlib import asynccontextmanager, suppress

from tests.household import eventually
from tests.platforms.base import PATIENCE
from tests.processes import SAYONCE


class Person:
    def __init__(self, keyboard, process, patience):
        self._patience = patience
        self._keyboard = keyboard
        self._process = process
        self._shown = bytearray()
        self._read_to = 0

    @property
    def screen(self):
        return self._shown.decode(errors="replace").replace("\r", "")

    def look(self):
        self._shown.extend(os.read(self._keyboard, 4096))

    async def sees(self, words):
        """Returns the rest of that line."""
        try:
            await eventually(lambda: words in self.screen[self._read_to :], self._patience)
        except TimeoutError:
            raise AssertionError(f"{words!r} never came:\n{self.screen}") from None
        await asyncio.sleep(0.2)  # Hiding the input throws away whatever was typed before it.
        self._read_to = self.screen.index(words, self._read_to) + len(words)
        return self.screen[self._read_to :].partition("\n")[0]

    async def answers(self, question, answer=""):
        await self.sees(question)
        os.write(self._keyboard, f"{answer}\n".encode())

    async def exit_code(self):
        """Where a service could be installed, that last offer is declined."""
        await eventually(lambda: "at every boot?" in self.screen or self._process.returncode is not None)
        os.write(self._keyboard, b"n\n")
        await eventually(lambda: self._process.returncode is not None)
        return self._process.returncode


@asynccontextmanager
async def at_the_terminal(*arguments, patience=PATIENCE):
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = await asyncio.create_subprocess_exec(*SAYONCE, *arguments, start_new_session=True, **streams)
    person = Person(keyboard, process, patience)
    asyncio.get_running_loop().add_reader(keyboard, person.look)
    try:
        yield person
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        asyncio.get_running_loop().remove_reader(keyboard)
        os.close(keyboard)
        os.close(terminal)

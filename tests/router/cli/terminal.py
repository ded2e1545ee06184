"""A command at a real pseudo-terminal."""

import asyncio
import os
import pty
import termios
from contextlib import asynccontextmanager, suppress

from tests.site import until
from tests.standins.base import WAIT_SECONDS


class Terminal:
    def __init__(self, descriptor):
        self.shown = ""
        self._seen = 0
        self._descriptor = descriptor
        self._changed = asyncio.Event()

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    async def type_unseen(self, keys):
        """What is typed before the echo goes off is thrown away, and the prompt comes before that."""

        async def echo_is_off():
            return not termios.tcgetattr(self._descriptor)[3] & termios.ECHO

        await until(echo_is_off)
        self.type(keys)

    async def sees(self, text):
        """Wait for it after the text that was last waited for."""
        async with asyncio.timeout(WAIT_SECONDS):
            while (place := self.shown.find(text, self._seen)) < 0:
                await self._changed.wait()
                self._changed.clear()
        self._seen = place + len(text)

    def read(self):
        self.shown += os.read(self._descriptor, 65536).decode(errors="replace")
        self._changed.set()


@asynccontextmanager
async def at_a_terminal(cli, *arguments):
    """The command must have ended well when the block does."""
    ours, theirs = pty.openpty()
    terminal, loop = Terminal(ours), asyncio.get_running_loop()
    env = {**cli.env, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    process = await cli.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=env, start_new_session=True)
    loop.add_reader(ours, terminal.read)
    try:
        yield terminal
        assert await asyncio.wait_for(process.wait(), WAIT_SECONDS) == 0, terminal.shown
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)

"""The real `stellwerk` command, run against a `Site`."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE
from dataclasses import dataclass

from tests.site import ADMIN_TOKEN, ROOT
from tests.standins.base import WAIT_SECONDS


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class CommandLine:
    """Runs in `folder`. A test may add to `env`."""

    def __init__(self, folder, site=None):
        self.folder = folder
        self.program = [sys.executable, "-m", "router"]
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("STELLWERK_")}
        self.env["PYTHONPATH"] = str(ROOT)
        if site:
            self.env |= {"STELLWERK_URL": site.url, "STELLWERK_ADMIN_TOKEN": ADMIN_TOKEN}

    async def start(self, *arguments, **options):
        options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "cwd": self.folder, "env": self.env, **options}
        return await asyncio.create_subprocess_exec(*self.program, *map(str, arguments), **options)

    async def run(self, *arguments, typed=""):
        return await finish(await self.start(*arguments), typed)

    async def ok(self, *arguments, typed=""):
        """The output of a command that must succeed."""
        outcome = await self.run(*arguments, typed=typed)
        assert outcome.status == 0, outcome
        return outcome.out

    async def refused(self, *arguments):
        """The one line of a command that must fail."""
        outcome = await self.run(*arguments)
        assert outcome.status and outcome.err.startswith("stellwerk: ") and outcome.err.count("\n") == 1, outcome
        return outcome.err


async def finish(process, typed=""):
    try:
        out, err = await asyncio.wait_for(process.communicate(typed.encode()), WAIT_SECONDS)
    except TimeoutError:
        process.kill()
        raise
    finally:
        process.stdin.close()
    return Outcome(process.returncode, out.decode(), err.decode())


async def read_until(stream, text):
    return (await asyncio.wait_for(stream.readuntil(text.encode()), WAIT_SECONDS)).decode()

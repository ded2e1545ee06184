"""Someone who follows a page from top to bottom, and does exactly what each block says."""

import asyncio
import functools
import json
import os
import pty
import re
import shlex
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from contextlib import asynccontextmanager, suppress
from unittest import mock

from tests.command_line import CommandLine, read_until
from tests.manual.pages import PAGES, assert_json_is_as_shown, assert_text_is_as_shown, blocks_to_run
from tests.programs import need
from tests.standins.base import WAIT_SECONDS

OF_THE_OUTER_MAKE = ("ARGS", "MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS")


def follows(page):
    """Opens the page for the test's `reader`. The test fails unless it gets through all of the page's blocks."""

    def decorate(test):
        @functools.wraps(test)
        async def following(**fixtures):
            reader = fixtures["reader"]
            reader.page, reader.blocks = PAGES[page].read_text(), blocks_to_run(page)
            await test(**fixtures)
            assert reader.blocks == [], f"The test did not run these blocks of {page}."

        return following

    return decorate


class Reader:
    """Works in `folder`, with one terminal whose variables last from block to block."""

    def __init__(self, folder, port, model):
        self.folder = folder
        self.url = f"http://127.0.0.1:{port}"
        self.instead = {
            "http://127.0.0.1:8000": self.url,
            "https://agent.example.com": self.url,
            "https://api.openai.com": model.url,
        }
        """The test's own addresses and secrets, for those on the page. Nothing else is replaced."""
        cli = CommandLine(folder)
        outside = {name: value for name, value in cli.env.items() if name not in OF_THE_OUTER_MAKE}
        self.env = outside | {
            "HOME": str(folder),
            "CURL_HOME": str(folder),
            "no_proxy": "*",
            "OPENAI_API_KEY": "sk-of-the-reader",
            "STELLWERK_PORT": str(port),
            "STELLWERK_PRIVATE_HOSTS": "127.0.0.1",
        }
        self.writes(".curlrc", "silent\nshow-error\nfail-with-body\n")
        self.writes(".venv/bin/activate", f"PATH={shlex.quote(str(folder))}/.venv/bin:$PATH\n")
        self.writes(".venv/bin/stellwerk", f'#!/bin/sh\nexec {shlex.join(cli.program)} "$@"\n').chmod(0o755)

    def writes(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def reads(self, language):
        """The next block."""
        block = self.blocks.pop(0)
        assert block.language == language, block
        return self.adapted(block.text)

    def adapted(self, text):
        """An address that the test has not replaced fails it, so that nothing outside is ever called."""
        known = re.compile("|".join(map(re.escape, sorted(self.instead, key=len, reverse=True))))
        assert "://" not in known.sub("", text), text
        return known.sub(lambda found: self.instead[found[0]], text)

    def saves(self, name):
        """Save the next block under a name that the page gives."""
        assert f"`{name}`" in self.page
        return self.writes(name, self.reads(self.blocks[0].language))

    async def runs(self, typed=""):
        """Run the next block, and compare its output if the page shows it."""
        output = await self._run(self.reads("sh"), typed)
        if self.blocks and self.blocks[0].is_output:
            self.compares(output)
        return output

    async def runs_and_enters(self, **secrets):
        """Run the next block at a real terminal, and enter each secret when it is asked for."""
        keyboard, terminal = pty.openpty()
        try:
            async with self._shell(self.reads("sh"), terminal, terminal) as shell:
                os.close(terminal)
                output = await asyncio.wait_for(asyncio.to_thread(_answer, keyboard, secrets), WAIT_SECONDS * 3)
        finally:
            os.close(keyboard)
        assert shell.returncode == 0, output
        return output

    def compares(self, real):
        shown = self.blocks.pop(0)
        text = shown.text.replace("https://agent.example.com", self.url)
        if shown.language == "json":
            assert_json_is_as_shown(json.loads(real), json.loads(text))
        else:
            assert_text_is_as_shown(real, text)

    async def types(self, command):
        """Run a command that stands in the page's text."""
        assert f"`{command}`" in self.page
        return await self._run(command)

    async def executes(self):
        """Run the next block of Python, with the terminal's variables. Gives the names that it has defined."""
        names = {}
        with mock.patch.dict(os.environ, self.env):
            await asyncio.to_thread(exec, self.reads("python"), names)
        return names

    @asynccontextmanager
    async def leaves_running(self, command, until):
        """Run a server in a terminal of its own. Gives what it has printed up to the line that holds `until`."""
        async with self._shell(f"export PYTHONUNBUFFERED=1\n{command}") as shell:
            yield await read_until(shell.stdout, until) + await read_until(shell.stdout, "\n")
            os.killpg(shell.pid, signal.SIGTERM)
            rest = await asyncio.wait_for(shell.stdout.read(), WAIT_SECONDS)
        assert b"Traceback" not in rest, rest

    async def _run(self, commands, typed=""):
        variables = self.folder / ".variables"
        script = f"set -a\n{commands}\nenv -0 > {shlex.quote(str(variables))}"
        async with self._shell(script, PIPE if typed else DEVNULL) as shell:  # A quick one ends before a write.
            output, _ = await asyncio.wait_for(shell.communicate(typed.encode() or None), WAIT_SECONDS * 3)
        assert shell.returncode == 0, output.decode()
        self.env = dict(entry.split("=", 1) for entry in variables.read_text().split("\0") if entry)
        return output.decode()

    @asynccontextmanager
    async def _shell(self, script, stdin=PIPE, stdout=PIPE):
        """Any command that fails ends it, and so does an HTTP error in curl."""
        for program in {"bash", *re.findall(r"\b(?:curl|jq|make|openssl|python3|zstd)\b", script)}:
            need(program, "the manual's examples use it")
        options = {"cwd": self.folder, "env": self.env, "stdin": stdin, "stdout": stdout, "stderr": STDOUT}
        shell = await asyncio.create_subprocess_exec(
            "bash", "-eo", "pipefail", "-c", script, start_new_session=True, **options
        )
        try:
            yield shell
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            raise
        finally:
            await shell.communicate()


def _answer(keyboard, secrets):
    """Gives all that the terminal has shown. A prompt without an answer in `secrets` is skipped."""
    shown = b""
    with suppress(OSError):  # This is how Linux ends a terminal's output.
        while piece := os.read(keyboard, 4096):
            shown += piece
            if prompt := re.search(rb"(\w+) \(not shown; Enter skips it\): \Z", shown):
                os.write(keyboard, f"{secrets.pop(prompt[1].decode(), '')}\n".encode())
    assert not secrets, f"It did not ask for {list(secrets)}: {shown.decode()}"
    return shown.decode()

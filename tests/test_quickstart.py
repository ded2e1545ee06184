"""The commands of the README and the quickstart, run as they are written.

Only addresses are replaced, and `make run` by the command that it ends in.
"""

import asyncio
import re
import shlex
import sys
from asyncio.subprocess import PIPE

import pytest
from playwright.async_api import expect

from tests.cli.test_sample import serving_the_sample
from tests.command_line import CommandLine
from tests.programs import free_port, need
from tests.references import blocks
from tests.site import ROOT
from tests.standins.base import WAIT_SECONDS
from tests.standins.model import echo
from tests.web.visitors import bubbles, say

README, QUICKSTART = ROOT / "README.md", ROOT / "docs/quickstart.md"


class Reader:
    """Someone in a checkout's folder."""

    def __init__(self, folder, model):
        self.cli = CommandLine(folder)
        port, self.page_port = free_port(), free_port()
        self.cli.env |= {"STELLWERK_PORT": str(port), "STELLWERK_PRIVATE_HOSTS": "127.0.0.1", "OPENAI_API_KEY": "sk-1"}
        self.addresses = {"https://api.openai.com": model.url, ":8000": f":{port}", ":3000": f":{self.page_port}"}
        programs = folder / ".venv/bin"
        programs.mkdir(parents=True)
        (programs / "activate").write_text(f"PATH={shlex.quote(str(programs))}:$PATH\n")
        (programs / "stellwerk").write_text(f'#!/bin/sh\nexec {shlex.join(self.cli.program)} "$@"\n')
        (programs / "stellwerk").chmod(0o755)

    def here(self, text):
        return re.sub("|".join(map(re.escape, self.addresses)), lambda found: self.addresses[found[0]], text)

    async def types(self, *scripts, typed=""):
        """The output of commands that must all succeed."""
        bash = [need("bash", "install bash"), "-eo", "pipefail", "-c", self.here("".join(scripts))]
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        shell = await asyncio.create_subprocess_exec(*bash, cwd=self.cli.folder, env=self.cli.env, **pipes)
        out, err = await asyncio.wait_for(shell.communicate(typed.encode()), WAIT_SECONDS * 3)
        assert shell.returncode == 0, (out, err)
        return out.decode()


async def searching(exchange):
    if exchange.new_input:
        await exchange.reply_with_call("search_knowledge", {"query": exchange.new_input[-1]})
    else:
        await echo(exchange)


@pytest.fixture
def reader(tmp_path, model):
    return Reader(tmp_path, model)


@pytest.fixture
async def website(reader):
    """The quickstart's third terminal."""
    command = re.search(r"`python3 (-m http.server .*?)`", QUICKSTART.read_text())[1]
    arguments = command.replace("3000", str(reader.page_port)).split()
    pipes = {"stdout": PIPE, "stderr": PIPE}
    server = await asyncio.create_subprocess_exec(sys.executable, "-u", *arguments, cwd=reader.cli.folder, **pipes)
    try:
        await asyncio.wait_for(server.stdout.readline(), WAIT_SECONDS)
        yield f"http://localhost:{reader.page_port}"
    finally:
        server.terminate()
        await server.communicate()


async def test_the_readme_leads_from_the_sample_to_a_published_model(reader):
    run, talk, connect = blocks(README, "sh")
    assert run.startswith("make run ")
    assert "stellwerk serve --sample" in (ROOT / "Makefile").read_text()
    async with serving_the_sample(reader.cli):
        assert "warranty of ten years" in await reader.types(talk, typed="Warranty?")

        file = reader.cli.folder / "data/sample.yaml"
        edited = re.sub(r"(?m)^# (?=profiles:|  )", "", file.read_text())
        file.write_text(reader.here(edited.replace("profile: rehearsal", "profile: main")))
        assert "You said: " in await reader.types(connect, typed="Hello")
        assert "You said: " in await reader.types(talk, typed="Hello")


async def test_the_quickstart_leads_from_a_document_to_a_rollback(reader, model, browser, website):
    need("curl", "install curl 7.82 or later")
    activate, connect, publish, take_over, roll_back = blocks(QUICKSTART, "sh")
    [shop] = blocks(QUICKSTART, "yaml")
    (reader.cli.folder / "shop.yaml").write_text(reader.here(shop))
    async with serving_the_sample(reader.cli):
        model.script = searching
        assert "within 30 days" in await reader.types(activate, connect)
        model.script = echo

        await reader.types(activate, publish)
        page = await browser.page(website)
        await page.locator("button.launcher").click()
        chat = page.frame_locator("iframe")
        await say(chat, "Good morning")
        await expect(bubbles(chat).last).to_contain_text("You said: Good morning")

        await reader.types(activate, take_over)
        await expect(bubbles(chat).filter(has_text="Hello, this is the workshop.")).to_be_visible()

        changes = await reader.types(activate, roll_back)
        assert "Answer in rhymes" in changes
        assert "Version 3" in changes
        await say(chat, "Thank you")
        await expect(bubbles(chat).last).to_contain_text("You said: Thank you")
        assert "Answer briefly" in model.exchanges[-1].system
        await page.close()

"""The README and the quickstart."""

import re
import shutil

import pytest
from playwright.async_api import expect

from tests.accounts import PASSWORD
from tests.manual.reader import Reader, follows
from tests.manual.scripts import citing_the_return_period
from tests.programs import free_port
from tests.router.web.console import pages as console
from tests.site import ROOT
from tests.standins.model import echo
from tests.visitors import bubbles, say

STARTED = "Create the owner's account"


@pytest.fixture
def reader(tmp_path, model):
    """Is in a checkout in which `make` finds everything installed."""
    reader = Reader(tmp_path, free_port(), model)
    shutil.copy(ROOT / "Makefile", tmp_path)
    for name in ("pyproject.toml", ".venv/bin/python", ".venv/.installed"):
        reader.writes(name, "")
    return reader


async def create_the_account(page):
    for label, value in {"Your name": "Ada", "Email address": "ada@example.com", "Password": PASSWORD}.items():
        await console.field(page, label).fill(value)
    await console.field(page, "Password").press("Enter")
    await page.wait_for_url("**/#/start")


@follows("README.md")
async def test_the_readme_leads_from_the_sample_to_a_published_model(reader):
    async with reader.leaves_running(reader.reads("sh"), until=STARTED) as printed:
        assert f"{reader.url}/s/" in printed
        assert "warranty of ten years" in await reader.runs(typed="Warranty?")

        sample = reader.folder / "data/sample.yaml"
        edited = re.sub(r"(?m)^# (?=profiles:|  )", "", sample.read_text())
        edited = re.sub(r"(?m)^ *#.*\n", "", edited).replace("profile: rehearsal", "profile: main")
        sample.write_text(reader.adapted(edited))
        output = await reader.runs(typed="Hello")
        assert "You said: Hello" in output and "Version 2 of sample is live." in output


@follows("docs/quickstart.md")
async def test_the_quickstart_leads_from_a_document_to_a_rollback(reader, model, browser):
    port = free_port()
    reader.instead |= {"http://localhost:3000": f"http://localhost:{port}", "3000": str(port)}
    async with reader.leaves_running("make run", until=STARTED) as printed:
        await reader.runs()
        reader.saves("shop.yaml")
        model.script = citing_the_return_period
        await reader.runs()
        model.script = echo

        await reader.runs()
        async with reader.leaves_running(reader.reads("sh"), until="Serving HTTP"):
            page = await browser.page(f"http://localhost:{port}")
        await page.locator("button.launcher").click()
        chat = page.frame_locator("iframe")
        await say(chat, "Good morning")
        await expect(bubbles(chat).last).to_contain_text("You said: Good morning")

        staff = await browser.page(printed.split()[-1])
        await create_the_account(staff)
        await console.link(staff, "Sessions").click()
        await staff.get_by_role("link", name="Good morning").click()
        await console.say(staff, "This is the workshop.")
        await expect(bubbles(chat).filter(has_text="This is the workshop.")).to_be_visible()
        await console.button(staff, "Hand back").click()
        await expect(staff.get_by_text("The agent is answering.")).to_be_visible()
        await staff.close()

        await reader.runs()
        await say(chat, "Thank you")
        await expect(bubbles(chat).last).to_contain_text("You said: Thank you")
        assert "Answer briefly" in model.exchanges[-1].system
        await page.close()

import re
from contextlib import asynccontextmanager

import pytest

from tests.command_line import CommandLine, finish, read_until
from tests.programs import free_port
from tests.standins.embeddings import Embeds
from tests.standins.responses import ResponsesModel


class OpenAI(Embeds, ResponsesModel):
    key = "sk-1"


@pytest.fixture
async def model():
    async with OpenAI() as server:
        yield server


@asynccontextmanager
async def serving_the_sample(cli):
    """Gives what it prints."""
    server = await cli.start("serve", "--sample")
    try:
        yield await read_until(server.stdout, "Create the owner's account")
    finally:
        server.terminate()
        outcome = await finish(server)
    assert outcome.status == 0 and "Traceback" not in outcome.err, outcome


async def test_following_its_advice_connects_a_model_and_a_second_run_keeps_that(tmp_path, model):
    cli = CommandLine(tmp_path)
    cli.env |= {"STELLWERK_PORT": str(free_port()), "STELLWERK_PRIVATE_HOSTS": "127.0.0.1", "OPENAI_API_KEY": "sk-1"}
    file = tmp_path / "data/sample.yaml"
    async with serving_the_sample(cli) as advice:
        assert "chat sample --live" in advice and "apply data/sample.yaml" in advice
        quoting = await cli.ok("chat", "sample", "--live", typed="Warranty?")
        assert "Frames have a warranty of ten years" in quoting and "Sources:" in quoting
        edited = re.sub(r"(?m)^# (?=profiles:|  )", "", file.read_text())
        edited = edited.replace("profile: rehearsal", "profile: main").replace("https://api.openai.com", model.url)
        assert "base_url: " + model.base_url in edited
        file.write_text(edited)
        await cli.ok("apply", file, "--publish")

    async with serving_the_sample(cli):
        assert await cli.ok("chat", "sample", "--live", typed="Hello") == "You said: Hello\n"
        await cli.ok("chat", "sample", "--live", typed="Any guarantee?")
        assert "Frames have a warranty" in str(model.exchanges[-1].body), "It is found by meaning."
    assert file.read_text() == edited

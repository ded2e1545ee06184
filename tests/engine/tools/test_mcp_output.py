"""What an MCP server that runs as a command writes to its standard error."""

import pytest

from tests.site import refused
from tests.standins.model import calling
from tests.standins.tools import COMMAND

TALK = 'yes "connecting to $DATABASE for Ada Lovelace" | head -n 5000 >&2'


@pytest.fixture
def settings(settings):
    def shell(script):
        return {"command": "sh", "args": ["-c", script, *COMMAND], "env": {"DATABASE": "postgres://me:hunter22@db"}}

    servers = {"talks": shell(f'{TALK}; exec "$0" "$@"'), "dies": shell(f"{TALK}; echo no such table >&2")}
    return {**settings, "mcp_servers": servers, "log_level": "debug"}


async def test_none_of_it_is_logged_and_its_end_tells_an_editor_why_a_start_failed(process, model):
    model.script = calling
    agent = await process.agent(tools={"talks": ["export"], "dies": ["look"]})
    assert await agent.ask('export {"lines": 1}') == "line 0"
    message = refused(await process.admin.get("/api/mcp-servers/dies/tools"), 502, "mcp_unreachable")
    assert message.endswith("connecting to [secret] for Ada Lovelace no such table")
    await process.stop()
    assert "'dies' cannot be reached" in process.log
    assert "hunter22" not in process.log and "Lovelace" not in process.log

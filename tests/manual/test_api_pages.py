"""The pages for programs and scripts."""

import json
import re

import pytest
from standardwebhooks import WebhookVerificationError

from tests.accounts import member
from tests.manual.reader import follows
from tests.mcp_clients import connected, use
from tests.site import ok
from tests.standins.model import echo
from tests.standins.receiver import Receiver


async def personal_token(site, *scopes):
    editor = await member(site, "editor")
    return ok(await editor.post("/api/me/tokens", json={"label": "script", "scopes": scopes}))["token"]


@follows("docs/how-to/talk-from-your-program.md")
async def test_a_program_gets_replies_in_each_way(reader, model):
    async def script(exchange):
        await exchange.say("It left today." if "parcel" in exchange.new_input[-1] else "Tomorrow.")
        await exchange.end(usage={"prompt_tokens": 412, "completion_tokens": 6, "total_tokens": 418})

    model.script = script
    await reader.runs()
    await reader.runs()
    await reader.runs()
    assert model.exchanges[-1].texts() == ["Where is my parcel?", "And when will it arrive?"]

    model.script = echo
    async with Receiver() as receiver:
        reader.instead["https://shop.example.com"] = receiver.url
        reader.instead["whsec_..."] = re.search(r"whsec_\S+", await reader.runs())[0]
        [post] = await receiver.received(1)
    reply_text = (await reader.executes())["reply_text"]
    assert reply_text(post.body, dict(post.headers)) == "You said: Thank you"
    with pytest.raises(WebhookVerificationError):
        reply_text(post.body + b" ", dict(post.headers))

    assert (await reader.executes())["completion"].choices[0].message.content == "You said: Hello"


@follows("docs/how-to/work-from-a-chat.md")
async def test_a_personal_token_opens_hosted_chat_and_the_mcp_server(reader, site):
    reader.instead["swp_..."] = await personal_token(site, "chat", "read")
    assert await reader.runs() == "You said: Hello\n"

    server = json.loads(reader.reads("json"))["mcpServers"]["stellwerk"]
    assert server["url"] == f"{site.url}/mcp"
    async with connected(site, token=server["headers"]["Authorization"].removeprefix("Bearer ")) as client:
        assert [agent["name"] for agent in (await use(client, "list_agents"))["agents"]] == ["shop"]


@follows("docs/reference/admin-api.md")
async def test_a_script_saves_tries_and_publishes_a_draft(reader, site, model):
    assert "You said: Do you repair e-bikes?" in await reader.runs()
    assert model.exchanges[-1].headers["Authorization"] == "Bearer sk-..."
    assert ok(await site.admin.get("/api/agents/shop"))["live_version"] == 2


@follows("docs/reference/cli.md")
async def test_two_variables_are_enough_on_another_machine(reader, site):
    reader.instead["swp_..."] = await personal_token(site, "read")
    del reader.env["STELLWERK_PORT"], reader.env["STELLWERK_ADMIN_TOKEN"]
    assert re.search(r"1 +live", await reader.runs())

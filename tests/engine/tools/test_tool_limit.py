"""Providers take 128 tools, and none may be left out silently."""

from engine.tools.toolbox import MOST_CHOSEN_TOOLS
from tests.knowledge import upload
from tests.site import ok, refused
from tests.standins.shop_api import TOOLS

NAMES = [f"tool_{number}" for number in range(MOST_CHOSEN_TOOLS)]
SKILL = "---\nname: returns\ndescription: How returns work.\n---\nAsk for the order's number."


async def register(site, shop):
    tools = dict.fromkeys(NAMES, TOOLS["cancel"])
    ok(await site.admin.put("/api/http-apis/many", json={"url": shop.url, "tools": tools}))


async def test_the_built_in_tools_fit_beside_the_most_that_a_draft_may_name(site, model, shop):
    await register(site, shop)
    ok(await site.admin.put("/api/skills/returns", content=SKILL))
    await upload(site, "faq.txt", b"We open at nine.")
    everything = {"skills": ["returns"], "knowledge": ["help"], "handoff": {}, "key_events": {}}
    agent = await site.agent(http_tools={"many": NAMES}, attributes={"plan": {"access": "write"}}, **everything)
    assert await agent.ask("hello", user="ada") == "You said: hello"
    assert {*NAMES, "load_skill", "hand_off", "open_key_event"} < model.exchanges[0].tools.keys()


async def test_publishing_names_one_tool_too_many(site, shop, till, tool_server):
    await register(site, shop)
    await tool_server.register(site, till)
    await site.save(http_tools={"many": NAMES}, tools={"till": ["look"]})
    message = refused(await site.admin.post("/api/agents/shop/publish", json={}), 422, "invalid_draft")
    assert "at most 120 MCP and HTTP tools together, not 121" in message

"""Our MCP server, through the official client with a token."""

import base64
import json

import pytest

from tests.accounts import member
from tests.mcp_clients import connected, refusal, use
from tests.site import ADMIN_TOKEN, ok, refused


async def token(person, *scopes):
    return ok(await person.post("/api/me/tokens", json={"label": "laptop", "scopes": scopes}))["token"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_edits_publishes_and_asks_an_agent_and_the_audit_log_names_its_token(site, model, mode):
    await site.save(message_mode="APPEND")
    mine = await token(await member(site, "editor"), "read", "edit", "publish", "desk")
    async with connected(site, token=mine, mode=mode) as client:
        assert "agent_not_published" in await refusal(client, "ask_agent", agent="shop", text="Hello")
        revision = (await use(client, "read_draft", agent="shop"))["revision"]
        await use(client, "edit_draft", agent="shop", changes={"persona": "Be brief."}, revision=revision)
        assert "draft_changed" in await refusal(client, "publish", agent="shop", revision=revision)
        assert "unknown field" in await refusal(client, "edit_draft", agent="shop", changes={"person": "x"})
        assert (await use(client, "publish", agent="shop"))["version"] == 1
        await use(client, "edit_draft", agent="shop", changes={"persona": "Not published."})
        assert (await use(client, "list_agents"))["agents"] == [
            {"name": "shop", "live_version": 1, "draft_differs": True}
        ]

        first = await use(client, "ask_agent", agent="shop", text="Hello")
        second = await use(client, "ask_agent", agent="shop", text="Again", conversation=first["conversation"])
    assert second["reply"]["text"] == "You said: Again"
    assert model.exchanges[-1].texts() == ["Hello", "Again"] and model.exchanges[-1].system == "Be brief."
    assert ok(await site.admin.get("/api/agents/shop"))["draft"]["message_mode"] == "APPEND"
    records = ok(await site.admin.get("/api/audit"))["records"]
    assert [r["action"] for r in records if r["token"] == "laptop"] == ["save_draft", "publish", "save_draft"]


async def test_a_client_can_publish_only_once_required_checks_have_passed(site):
    await site.save(require_checks=True)
    ok(await site.admin.put("/api/agents/shop/cases/hello", json={"message": "hi", "expect": {"contains": "hi"}}))
    async with connected(site, token=ADMIN_TOKEN) as client:
        assert "checks_not_run" in await refusal(client, "publish", agent="shop")
        assert (await use(client, "run_checks", agent="shop"))["passed"]
        assert (await use(client, "publish", agent="shop"))["version"] == 1


async def test_a_client_reads_a_session_with_its_receipts_and_answers_as_staff(site):
    agent = await site.agent()
    await agent.ask("Where is my order?")
    async with connected(site, token=await token(await member(site, "staff"), "desk")) as client:
        [session] = (await use(client, "list_sessions", agent="shop"))["sessions"]
        read = await use(client, "read_session", session_id=session["id"])
        assert read["messages"][0]["receipt"]["status"] == "answered"
        await use(client, "answer_as_staff", session_id=session["id"], text="On its way.")
        assert (await agent.history())[-1]["text"] == "On its way."
        assert not (await use(client, "hand_back", session_id=session["id"]))["with_staff"]
        for wrong in ("none", f"{session['id']}/turns", f"{session['id']}?x", "%2e%2e"):
            assert "not_found" in await refusal(client, "read_session", session_id=wrong)


async def test_a_client_searches_knowledge(site):
    ok(await site.admin.put("/api/knowledge/help/documents/returns.md", content=b"Returns are free for 30 days."))
    async with connected(site, token=ADMIN_TOKEN) as client:
        assert "help" in json.dumps(await use(client, "list_knowledge"))
        found = await use(client, "search_knowledge", base="help", query="returns & refunds")
    assert "30 days" in found["results"][0]["text"]


async def test_a_token_is_neither_offered_nor_given_what_its_scopes_lack(site):
    await site.save()
    async with connected(site, token=await token(await member(site, "owner"), "read")) as client:
        offered = {tool.name for tool in (await client.list_tools()).tools}
        assert offered == {"list_agents", "read_draft", "read_versions", "list_knowledge", "search_knowledge"}
        assert "'publish', which this token" in await refusal(client, "publish", agent="shop")
        assert "'edit'" in await refusal(client, "edit_draft", agent="shop", changes={"persona": "x"})
        assert "'desk'" in await refusal(client, "list_sessions")
        assert "no tool named" in await refusal(client, "delete_agent")
    assert ok(await site.admin.get("/api/agents/shop"))["live_version"] is None


async def test_a_cookie_or_an_agents_key_is_refused_and_told_where_to_sign_in(site):
    for client in (site.client(), await member(site, "owner"), (await site.agent()).http):
        response = await client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        refused(response, 401, "unauthorized")
        assert f"{site.url}/.well-known/oauth-protected-resource/mcp" in response.headers["www-authenticate"]


async def test_the_workspaces_tools_reach_only_the_desk_and_wait_for_events(site):
    agent = await site.agent()
    await agent.ask("One")
    [session] = await site.sessions()
    async with connected(site, token=ADMIN_TOKEN) as client:
        assert "path" in await refusal(client, "workspace_read", path="/api/profiles")
        assert (await use(client, "workspace_read", path="/api/sessions/../profiles"))["status"] == 404
        await agent.ask("Two")
        path, after = f"/api/sessions/{session['id']}/events", str(session["last_event"])
        events = base64.b64decode((await use(client, "workspace_read", path=path, last_event_id=after))["body"])
    assert b"You said: Two" in events and b"One" not in events

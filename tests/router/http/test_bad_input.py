"""Bad input gets a 4xx that names the cause, and changes nothing."""

import asyncio
import json
import re

import pytest

from router.accounts.members import Access
from router.api import all_endpoints
from router.http.endpoints import LARGEST_BODY
from tests.site import ok, refused

both_stores = pytest.mark.both_stores

MESSAGES = "/v1/sessions/s/messages"
LOOPBACK = "http://127.0.0.1/v1"

# Method, path, a valid body, and a field of it that takes text.
BODIES = [
    ("PUT", "/api/profiles/main", {"base_url": LOOPBACK, "model": "m"}, "model"),
    ("PUT", "/api/mcp-servers/crm", {"url": LOOPBACK}, "url"),
    ("PUT", "/api/agents/shop/draft", {"profile": "main", "persona": "p"}, "persona"),
    ("POST", "/api/agents/shop/publish", {}, "note"),
    ("POST", "/api/agents/shop/debug", {"text": "t"}, "text"),
    ("POST", "/api/agents/shop/keys", {}, "label"),
    ("POST", MESSAGES, {"text": "t"}, "text"),
    ("POST", MESSAGES, {"text": "t"}, "user"),
    ("POST", "/v1/chat/completions", {"messages": [{"role": "user", "content": "t"}]}, "user"),
]


@pytest.fixture
async def agent(site):
    """Afterwards, all must be as it was."""

    async def state():
        paths = ("profiles", "mcp-servers", "agents", "agents/shop/versions", "agents/shop/keys", "sessions")
        return [ok(await site.admin.get(f"/api/{path}")) for path in paths], await agent.history()

    agent = await site.agent()
    await agent.ask("first")
    before = await state()
    yield agent
    assert await state() == before
    assert await agent.ask("last") == "You said: last"


@both_stores
async def test_a_bad_body_is_refused_on_every_route(site, agent):
    for method, path, valid, field in BODIES:
        client = agent.http if path.startswith("/v1") else site.admin
        with_text = json.dumps({**valid, field: "TEXT"}).encode()
        cases = [
            (with_text[:-1], 400, "invalid_json", "EOF"),
            (b"text=hello", 400, "invalid_json", "line 1"),
            (with_text.replace(b"TEXT", b"caf\xe9"), 400, "invalid_json", "unicode"),
            (with_text.replace(b"TEXT", b"\x00"), 400, "invalid_json", "control character"),
            (with_text.replace(b"TEXT", b"\\ud83d"), 400, "invalid_json", "surrogate"),
            (with_text.replace(b"TEXT", b"\\ude00x"), 400, "invalid_json", "surrogate"),
            (with_text.replace(b'"TEXT"', b"[" * 10_000), 400, "invalid_json", "recursion"),
            (with_text.replace(b"TEXT", b"a\\\\\\u0000"), 422, "invalid_request", "NUL"),
            (with_text.replace(b'"TEXT"', b"12"), 422, "invalid_request", field),
            (b"[]", 422, "invalid_request", "object"),
            (b"null", 422, "invalid_request", "object"),
        ]
        if "completions" not in path:
            cases.append((json.dumps({**valid, "col\nour": 1}), 422, "invalid_request", "col our: unknown field"))
        for content, status, code, cause in cases:
            assert cause in refused(await client.request(method, path, content=content), status, code), (path, content)


@both_stores
async def test_a_value_out_of_bounds_is_named(site, agent):
    profile, draft = {"base_url": LOOPBACK, "model": "m"}, {"profile": "main", "persona": ""}
    deep = json.loads("[" * 150 + "]" * 150)
    for method, path, valid, wrong in (
        ("PUT", "/api/profiles/p", profile, {"context_window": 8191}),
        ("PUT", "/api/profiles/p", profile, {"context_window": 1_000_001}),
        ("PUT", "/api/profiles/p", profile, {"context_window": "32768"}),
        ("PUT", "/api/profiles/p", profile, {"api_key": "a\r\nX-Evil: 1"}),
        ("PUT", "/api/profiles/p", profile, {"inputs": ["video"]}),
        ("PUT", "/api/profiles/p", profile, {"parameters": {"messages": []}}),
        ("PUT", "/api/profiles/p", profile, {"parameters": {"temperature": float("nan")}}),
        ("PUT", "/api/profiles/p", profile, {"parameters": {"deep": deep}}),
        ("PUT", "/api/mcp-servers/m", {"url": LOOPBACK}, {"command": "true"}),
        ("PUT", "/api/mcp-servers/m", {"url": LOOPBACK}, {"headers": {"a b": "c"}}),
        ("PUT", "/api/agents/new/draft", draft, {"message_mode": "queue"}),
        ("PUT", "/api/agents/new/draft", draft, {"limits": {"stepz": 1}}),
        ("PUT", "/api/agents/new/draft", draft, {"limits": {"seconds": float("inf")}}),
        ("PUT", "/api/agents/new/draft", draft, {"notices": {"hello": {"en": "x"}}}),
        ("POST", "/api/agents/shop/rollback", {}, {"version": 2**63}),
        ("POST", "/api/agents/shop/rollback", {}, {"version": True}),
        ("POST", "/api/agents/shop/keys", {}, {"daily_tokens": 2**63}),
        ("POST", MESSAGES, {}, {"text": " \n"}),
        ("POST", MESSAGES, {"text": "t"}, {"response_mode": "stream"}),
        ("POST", MESSAGES, {"text": "t"}, {"user": "u" * 201}),
    ):
        client = agent.http if path.startswith("/v1") else site.admin
        response = await client.request(method, path, content=json.dumps(valid | wrong))
        assert next(iter(wrong)) in refused(response, 422, "invalid_request")
    refused(await agent.post("x" * 100_001, "new"), 413, "message_too_long")
    refused(await agent.post("語" * 50_000, "new"), 413, "context_too_small")


@both_stores
async def test_a_bad_path_query_or_header_is_refused(site, agent):
    for session in ("a%00b", "a%0Ab", "x" * 201, "m%FCller"):
        refused(await agent.post("hi", session), 422, "invalid_request")
    for query in ("limit=0", "limit=201", "limit=many", "before=-1", f"before={2**63}", "before=%00", "page=2"):
        refused(await agent.http.get(f"{MESSAGES}?{query}"), 422, "invalid_request")
    for last in ("-1", "abc", "9" * 30):
        refused(await agent.http.get("/v1/sessions/s/events", headers={"Last-Event-ID": last}), 422, "invalid_request")
    refused(await agent.post("hi", headers={"Idempotency-Key": "k" * 201}), 422, "invalid_request")
    for path in ("agents/a%20b", "agents/shop%00", f"agents/shop/versions/{2**63}", "sessions?before=%00"):
        refused(await site.admin.get(f"/api/{path}"), 422, "invalid_request")
    for path in ("agents/none", "agents/none/keys", "agents/shop/versions/" + "9" * 5000, "sessions/none", "none"):
        refused(await site.admin.get(f"/api/{path}"), 404, "not_found")
    response = await agent.http.delete(MESSAGES)
    refused(response, 405, "method_not_allowed")
    assert response.headers["Allow"] == "GET, HEAD, POST"


async def test_a_flood_of_values_is_refused_unread_but_commas_in_text_are_no_values(site):
    agent = await site.agent()
    flood = {"messages": [{"role": "user", "content": [1] * 500_000}]}
    assert "JSON values" in refused(await agent.http.post("/v1/chat/completions", json=flood), 413, "body_too_large")
    await site.save(persona='\\",[{' * 30_000)


@pytest.mark.parametrize("chunked", [False, True])
async def test_an_oversized_body_is_refused_before_its_end(site, agent, chunked):
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    head = f"PUT /api/profiles/main HTTP/1.1\r\nHost: x\r\nAuthorization: {site.admin.headers['Authorization']}\r\n"
    chunk = f"Transfer-Encoding: chunked\r\n\r\n{LARGEST_BODY + 1:x}\r\n{' ' * (LARGEST_BODY + 1)}\r\n"
    writer.write((head + (chunk if chunked else f"Content-Length: {10**12}\r\n\r\n")).encode())
    answer = await reader.readuntil(b"}}")
    writer.transport.abort()
    assert answer.startswith(b"HTTP/1.1 413") and b"body_too_large" in answer


@both_stores
async def test_no_route_takes_a_missing_wrong_or_foreign_token(site, agent):
    nobody, guesser = site.client(), site.client("swk_guess")
    for endpoint in all_endpoints():
        if endpoint.access is not Access.PUBLIC:
            path = re.sub(r"\{.*?\}", "1", endpoint.path.replace("{name}", "shop"))
            for client in (nobody, guesser, site.admin if endpoint.access is Access.KEY else agent.http):
                refused(await client.request(endpoint.method, path), 401, "unauthorized")


@both_stores
async def test_odd_but_valid_text_comes_back_as_it_was_sent(site):
    agent = await site.agent()
    text = "\\u0000 '); DROP TABLE messages; -- %s :name $1 <b> \r\n\ndata: x \x85 \ufeff \U0001f600 \x1b"
    body = b"\xef\xbb\xbf" + json.dumps({"text": text}).encode()
    ok(await agent.http.post("/v1/sessions/Zoë 100%25/messages", content=body))
    assert (await agent.history("Zoë 100%25"))[0]["text"] == text
    assert (await (await agent.events("Zoë 100%25", after=0)).next("message")).data["text"] == text

"""Asking for the provider's cache, what it saves, list prices, and a profile's own headers."""

import json

import pytest

from engine.messages import Entry
from engine.models import Answer, Profile, Prompt, Tokens
from engine.models.protocols import PROTOCOLS
from tests.site import ok, refused

BREAKPOINT = "prompt_cache_breakpoint"
HINTS = ("prompt_cache_key", "session_id", "cache_control", BREAKPOINT)


@pytest.mark.parametrize("protocol", ["chat_completions", "responses"])
@pytest.mark.parametrize(
    ("base_url", "name", "expected"),
    [
        ("https://api.openai.com/v1", "gpt-6-luna", ["prompt_cache_key", BREAKPOINT]),
        ("https://eu.api.openai.com/v1", "gpt-5.10", ["prompt_cache_key", BREAKPOINT]),
        ("https://api.openai.com/v1", "gpt-5.5", ["prompt_cache_key"]),
        ("https://api.openai.com/v1", "gpt-4o-mini", ["prompt_cache_key"]),
        ("https://openrouter.ai/api/v1", "anthropic/claude-haiku-5.5", ["session_id", "cache_control", BREAKPOINT]),
        ("https://openrouter.ai/api/v1", "openai/gpt-5.6", ["session_id", BREAKPOINT]),
        ("https://openrouter.ai/api/v1", "qwen/qwen3", ["session_id"]),
        ("https://api.mistral.ai/v1", "gpt-6-luna", []),
    ],
)
def test_each_provider_gets_only_the_hints_that_it_takes(protocol, base_url, name, expected):
    profile = Profile(base_url=base_url, model=name, protocol=protocol)
    for key, hints in (("k", expected), ("", [])):
        body = PROTOCOLS[protocol].request_body(
            profile, Prompt("Help.", [Entry("user", "Hi")], [], 0, cache_key=key), False
        )
        assert [hint for hint in HINTS if hint in json.dumps(body)] == hints


async def test_a_conversation_keeps_its_cache_key_also_where_the_caller_brings_the_history(site, model):
    await site.profile(cache_hints="openai")
    agent = await site.agent()
    for session in ("a", "a", "b"):
        await agent.ask("Hello", session)
    history = [{"role": "user", "content": "Hi"}]
    for more in ([], [{"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "Well"}]):
        ok(await agent.http.post("/v1/chat/completions", json={"model": "shop", "messages": history + more}))
    keys = [exchange.body["prompt_cache_key"] for exchange in model.exchanges]
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3, 3]


@pytest.mark.parametrize(
    ("cache", "expected"),
    [
        ({"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}, Tokens(100, 5, 60, 30)),
        ({"prompt_cache_hit_tokens": 64, "prompt_tokens_details": None}, Tokens(100, 5, 64)),
    ],
)
def test_cached_tokens_are_read_under_each_providers_name(cache, expected):
    answer = Answer()
    parser = PROTOCOLS["chat_completions"].parser(Profile(base_url="https://example.com", model="m"), answer)
    parser.feed(
        b"data: %b\n\n" % json.dumps({"usage": {"prompt_tokens": 100, "completion_tokens": 5, **cache}}).encode()
    )
    assert answer.usage == expected


async def test_a_known_model_gets_the_prices_and_window_that_its_profile_leaves_out(site):
    known = {"base_url": "https://api.anthropic.com/v1", "model": "claude-haiku-5-5", "protocol": "messages"}
    filled = ok(await site.admin.put("/api/profiles/known", json=known))
    profile = Profile.parse({name: value for name, value in filled.items() if name in Profile.model_fields})
    assert (
        profile.context_window > 100_000 and 0 < profile.cache_read_price < profile.input_price < profile.output_price
    )
    step = profile.long_prompts.above
    assert profile.cost(Tokens(step + 1)) > 2 * profile.cost(Tokens(step))

    own = ok(await site.admin.put("/api/profiles/own", json=known | {"input_price": 0, "context_window": 32_768}))
    assert (own["input_price"], own["output_price"], own["context_window"]) == (0, None, 32_768)
    await site.profile("local", model="gpt-oss-20b")
    assert ok(await site.admin.get("/api/profiles/local"))["input_price"] is None


async def test_a_profiles_headers_are_sent_at_once_never_shown_and_stay_with_its_url(site, model):
    await site.profile(api_key="sk-123456", headers={"X-Gateway-Key": "first-secret"})
    agent = await site.agent()
    await site.profile(headers={"X-Gateway-Key": "second-secret", "authorization": "Basic abc"})
    await site.profile()
    await agent.ask("Hello")
    sent = model.exchanges[0].headers
    assert (sent["X-Gateway-Key"], sent.getall("Authorization")) == ("second-secret", ["Basic abc"])
    for path in ("/api/profiles/main", "/api/agents/shop", "/api/agents/shop/versions/1", "/api/audit"):
        assert "-secret" not in json.dumps(ok(await site.admin.get(path)))

    await site.profile("spare", headers={"X-Tenant": "third-secret"})
    model.script = lambda exchange: exchange.fail(401, f"Unknown: {exchange.headers['X-Tenant']}")
    assert "Unknown: [secret]" in ok(await site.admin.post("/api/profiles/spare/test"))["detail"]
    moved = {"base_url": f"{model.url}/v2", "model": "m"}
    assert ok(await site.admin.put("/api/profiles/spare", json=moved))["secrets"] == []
    refused(
        await site.admin.put("/api/profiles/spare", json=moved | {"headers": {"Host": "a"}}), 422, "invalid_request"
    )

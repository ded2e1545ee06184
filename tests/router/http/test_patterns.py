"""A value of the wrong form is refused in words, never with a regular expression."""

from engine.base import config
from tests.site import ok, refused


def patterns(schema):
    if isinstance(schema, dict):
        if isinstance(schema.get("pattern"), str):
            yield schema["pattern"]
        yield from schema.get("patternProperties", ())
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from patterns(part)


async def test_a_malformed_bot_token_is_refused_with_an_example(site):
    await site.save()
    body = {"kind": "telegram", "agent": "shop", "bot_token": "@shop_bot"}
    message = refused(await site.admin.put("/api/channels/bot", json=body), 422, "invalid_request")
    assert "bot_token: must be the whole token from @BotFather" in message


async def test_every_pattern_of_the_api_has_words(site):
    found = set(patterns(ok(await site.admin.get("/openapi.json"))))
    assert len(found) > 10
    assert found - set(config._RULES) == set()

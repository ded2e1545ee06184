"""What a model means by `null` and by "7"."""

import json

import pytest

from engine.tools import Result, Tool, toolbox
from tests.site import ok
from tests.standins.app_server import AppServer
from tests.standins.shop_api import call

LINE = {"type": "object", "properties": {"count": {"type": "integer"}, "note": {"type": "string"}}}
REFUSED = object()


@pytest.mark.parametrize(
    ("schema", "given", "sent"),
    [
        ({"type": "integer"}, "7", 7),
        ({"type": "integer"}, "-12345678901234567890", -12345678901234567890),
        ({"type": "number"}, "19.90", 19.9),
        ({"type": "boolean"}, "false", False),
        ({"enum": [0, 1]}, "0", 0),
        ({"type": "string"}, 7, "7"),
        ({"type": ["string", "integer"]}, "7", "7"),
        ({"type": ["string", "null"]}, None, None),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "7", 7),
        ({"type": "array", "items": {"$ref": "#/$defs/line"}}, [{"count": "2", "note": None}], [{"count": 2}]),
        ({"anyOf": [{"type": "null"}, {"$ref": "#/$defs/line"}]}, {"count": None, "note": "1"}, {"note": "1"}),
        *[({"type": "integer"}, text, REFUSED) for text in ("007", "7.5", " 7", "1_000", "1,000", "٧", "true", "")],
        *[({"type": "number"}, text, REFUSED) for text in ("NaN", "0.12345678901234567891")],
        ({"type": "integer", "maximum": 5}, "7", REFUSED),
        ({"type": "boolean"}, "1", REFUSED),
        ({"type": "string"}, True, REFUSED),
        ({"type": "string"}, None, REFUSED),
        ({"type": "array", "items": {"type": "string"}}, [None], REFUSED),
        ({"propertyNames": {"type": "integer"}}, {"7": 1}, REFUSED),
    ],
)
async def test_a_value_is_read_as_the_schema_takes_it_if_nothing_is_lost(schema, given, sent):
    async def repeat(arguments):
        return Result(json.dumps(arguments))

    properties = {"x": schema, "optional": {"type": "integer"}}
    tool = Tool("t", "", {"properties": properties, "required": ["x"], "$defs": {"line": LINE}}, repeat)
    result = await toolbox.run(tool, {"x": given, "optional": None}, 60)
    assert result.text.startswith("Not run.") if sent is REFUSED else result.text == json.dumps({"x": sent})


async def test_http_and_mcp_tools_follow_one_rule(site, shop):
    async with AppServer() as server:
        ok(await site.admin.put("/api/mcp-servers/crm", json={"url": server.url}))
        agent = await site.agent(http_tools={"orders": ["refund"]}, tools={"crm": ["pay"]})
        for asked in (call("refund", customer="7", reason=None), call("pay", order="7"), call("pay", order=None)):
            await agent.ask(asked)
        assert (shop.seen[0].body, server.runs) == ('{"customer":7}', [("pay", {"order": 7}), ("pay", {})])

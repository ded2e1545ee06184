"""Picking tools from an OpenAPI or Swagger file."""

import json
from pathlib import Path

import pytest

from engine.base import yaml_text
from engine.errors import Invalid
from engine.tools.openapi_files import read
from tests.site import ROOT, ok
from tests.standins.shop_api import call

YAML = Path(ROOT, "tests/standins/shop_openapi.yaml").read_text()


def swagger(**operation):
    paths = {"/orders/{id}": {"post": {"operationId": "change order", **operation}}}
    root = {"swagger": "2.0", "host": "shop.example", "basePath": "/v1", "paths": paths}
    return json.dumps({**root, "securityDefinitions": {"b": {"type": "basic"}}}).encode()


def test_a_file_gives_its_server_credential_and_tools():
    described = read(YAML.encode())
    assert (described.url, described.headers) == ("https://eu.shop.example/api", {"X-Api-Key": ""})
    listing, placing = described.tools["listOrders"], described.tools["post_customers_customer_orders"]
    assert listing["arguments"] == {
        "customer": {"place": "path", "required": True, "accepts": {"type": "integer", "exclusiveMinimum": 0}},
        "country": {"accepts": {"type": "string", "enum": ["de", "no", "44"]}},
        "ids": {"accepts": {"type": "array", "items": {"type": "integer"}}, "separator": ","},
        "filter_since": {"accepts": {"type": "string", "default": "2026-01-01"}, "sent_as": "filter[since]"},
    }
    assert list(placing["arguments"]) == ["customer", "customer_2", "replaces"]
    assert placing["arguments"]["customer_2"]["accepts"] == {"type": ["string", "null"]}
    assert "multipart" in described.skipped["POST /photos"] and "common.yaml" in described.skipped["GET /stock"]


def test_every_way_of_saving_gives_the_same_tools():
    as_json = json.dumps(yaml_text.load(YAML), indent="\t")
    forms = [YAML.replace("\n", "\r\n").encode("utf-8-sig"), as_json.encode("utf-16"), as_json.encode("utf-8-sig")]
    assert [read(form) for form in forms] == [read(YAML.encode())] * 3


def test_swagger_has_bodies_and_forms_among_its_parameters():
    tags = {"name": "tags", "in": "formData", "type": "array", "items": {"type": "string"}}
    form = read(swagger(parameters=[tags]))
    assert (form.url, form.headers) == ("https://shop.example/v1", {"Authorization": "Basic "})
    tool = form.tools["change_order"]
    assert (tool["encoding"], tool["arguments"]["tags"]["separator"]) == ("form", ",")
    lines = {"name": "lines", "in": "body", "required": True, "schema": {"type": "array"}}
    assert read(swagger(parameters=[lines])).tools["change_order"]["arguments"]["body"]["place"] == "body"


def test_a_parameter_is_never_dropped_in_silence_and_a_tool_always_has_a_name():
    assert "'Query'" in read(swagger(parameters=[{"name": "q", "in": "Query"}])).skipped["POST /orders/{id}"]
    assert list(read(swagger(operationId="改订单")).tools) == ["post_orders_id"]


def test_references_that_multiply_or_circle_stay_small():
    schemas = {f"s{n}": {"properties": {key: {"$ref": f"#/x/s{n + 1}"} for key in "abcdefghij"}} for n in range(30)}
    body = {"name": "b", "in": "body", "schema": {"$ref": "#/x/s0"}}
    root = json.loads(swagger(parameters=[body])) | {"x": schemas | {"s30": {"$ref": "#/x/s30"}}}
    root["paths"]["/loop"] = {"get": {"parameters": [{"$ref": "#/x/s30"}]}}
    described = read(json.dumps(root).encode())
    assert len(json.dumps(described.tools)) < 70_000 and "circle" in described.skipped["GET /loop"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!doctype html>", "no field `openapi"),
        (b'{"openapi": "3.1.0",\n}', "line 2"),
        (b"openapi: 3.1.0\npaths:\n\t/a: 1", "line 3"),
        (b"openapi: 3.1.0", "no paths"),
        (b"a: " + b"[" * 500_000, "nested"),
        (YAML.encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(Invalid) as refusal:
        read(content)
    assert cause in refusal.value.message


async def test_picked_tools_can_be_saved_and_called(site, shop):
    tools = ok(await site.admin.post("/api/openapi-files", content=YAML))["tools"]
    await shop.register(site, tools=tools)
    agent = await site.agent(http_tools={"orders": list(tools)})
    line = await agent.ask(call("listOrders", customer=4, ids=[1, 2], filter_since="May"))
    assert line == "GET /api/customers/4/orders?ids=1,2&filter%5Bsince%5D=May"
    await agent.ask(call("post_customers_customer_orders", customer=4, customer_2=None))
    assert shop.seen[-1].body == '{"customer":null}'


async def test_the_document_of_this_server_makes_tools_that_work(site):
    described = ok(await site.admin.post("/api/openapi-files", content=(await site.admin.get("/openapi.json")).content))
    tools = {name: tool for name, tool in described["tools"].items() if tool["path"] == "/api/agents/{name}/draft"}
    api = {"url": site.url, "headers": {"Authorization": site.admin.headers["Authorization"]}, "tools": tools}
    ok(await site.admin.put("/api/http-apis/self", json=api))
    arguments = {"name": "made", "profile": "rehearsal", "persona": "By a tool."}
    ok(await site.admin.post(f"/api/http-apis/self/tools/{next(iter(tools))}/test", json={"arguments": arguments}))
    assert ok(await site.admin.get("/api/agents/made"))["draft"]["persona"] == "By a tool."

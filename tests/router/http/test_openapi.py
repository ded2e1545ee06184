"""The OpenAPI document."""

import json
import re

import msgspec
from jsonschema import Draft202012Validator
from pydantic import create_model

from router.accounts.members import Access
from router.api import all_endpoints
from router.http.endpoints import Endpoint
from router.http.openapi import document
from tests.site import ok


def validator(whole, content):
    return Draft202012Validator({**content["application/json"]["schema"], "components": whole["components"]})


async def test_it_describes_every_route_and_all_its_references_resolve(site):
    whole = ok(await site.client().get("/openapi.json"))
    schemas = whole["components"]["schemas"]
    names = [operation["operationId"] for path in whole["paths"].values() for operation in path.values()]
    assert len(set(names)) == len(names) == len(all_endpoints())
    assert set(re.findall(r'"\$ref": "(.*?)"', json.dumps(whole))) <= {f"#/components/schemas/{n}" for n in schemas}
    for name, schema in schemas.items():
        assert re.fullmatch(r"[\w.-]+", name)
        Draft202012Validator.check_schema(schema)


async def test_real_requests_and_answers_fit_it(site):
    whole, agent = ok(await site.client().get("/openapi.json")), await site.agent()
    operations = whole["paths"]["/v1/sessions/{id}/messages"]
    request = validator(whole, operations["post"]["requestBody"]["content"])
    assert request.is_valid({"text": "hi"}) and not request.is_valid({"txet": "hi"})
    for method, status, response in (
        ("post", "200", await agent.post("hi")),
        ("post", "202", await agent.post("hi", response_mode="async")),
        ("post", "default", await agent.post("")),
        ("get", "2XX", await agent.http.get("/v1/sessions/s/messages")),
    ):
        answer = validator(whole, operations[method]["responses"][status]["content"])
        assert answer.is_valid(response.json()) and not answer.is_valid({})


async def test_the_views_of_stored_resources_fit_it(site):
    whole, _ = ok(await site.client().get("/openapi.json")), await site.agent()
    for kind, values in {
        "profiles": {"base_url": "https://models.example/v1", "model": "small", "api_key": "secret"},
        "knowledge": {},
    }.items():
        view = ok(await site.admin.put(f"/api/{kind}/one", json=values))
        answer = validator(whole, whole["paths"][f"/api/{kind}/{{name}}"]["get"]["responses"]["2XX"]["content"])
        answer.validate(view)
        assert not any(answer.is_valid({name: view[name] for name in view if name != left_out}) for left_out in view)
    for path in ("/api/agents", "/api/profiles", "/api/me", "/api/status"):
        answer = validator(whole, whole["paths"][path]["get"]["responses"]["2XX"]["content"])
        answer.validate(ok(await site.admin.get(path)))


def test_a_field_is_optional_only_if_it_may_be_left_out():
    schemas = document(tuple(all_endpoints()))["components"]["schemas"]
    assert schemas["History"]["required"] == list(schemas["History"]["properties"])
    assert schemas["Receipt"]["required"] == ["id", "status"]
    assert schemas["Receipt"]["properties"]["reply_id"] == {"type": "string"}


def test_no_two_of_our_shapes_share_a_name():
    """Such a schema would be named after its module, and so would its type in the pages."""
    schemas = document(tuple(all_endpoints()))["components"]["schemas"]
    assert [name for name in schemas if not name.isalnum()] == []


def test_classes_of_one_name_get_a_schema_each():
    def endpoint(field):
        async def handler(call, body):
            pass

        handler.__annotations__ = {
            "body": create_model("Same", __module__=field, **{field: int}),
            "return": msgspec.defstruct("Same", [(field, int)], module=field),
        }
        return Endpoint("POST", f"/{field}", Access.PUBLIC, handler)

    whole = document((endpoint("one"), endpoint("two")))
    for field in ("one", "two"):
        operation = whole["paths"][f"/{field}"]["post"]
        for part in (operation["requestBody"], operation["responses"]["2XX"]):
            assert validator(whole, part["content"]).is_valid({field: 1})

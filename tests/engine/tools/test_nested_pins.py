"""No field of a tool's arguments leads round a verified pin, whatever its schema is or becomes."""

import json
from unittest.mock import patch

import mcp_types as types
import pytest
from sqlalchemy import delete

from engine.agents import canaries
from engine.store.tables.pins import known_arguments
from tests.site import ok
from tests.standins.app_server import AppServer
from tests.standins.model import calling
from tests.standins.shop_api import call

USER, MODEL = {"verified": "user"}, {"model": True}
TEXT, NULL, ANY_FIELDS = {"type": "string"}, {"type": "null"}, {"type": "object"}
OWN, NESTED = {"customer_id": USER}, {"filter.customer_id": USER}
FILTER = {"$ref": "#/$defs/Filter"}


def having(*required, **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def list_of(items):
    return {"type": "array", "items": items}


def either(*choices):
    return {"anyOf": list(choices)}


DEFINITIONS = {"Filter": having(customer_id=TEXT, status=TEXT, any_of=list_of(FILTER))}


class Crm(AppServer):
    def offers(self, **tools):
        self.tools = [
            types.Tool(name=name, input_schema={**schema, "$defs": DEFINITIONS}) for name, schema in tools.items()
        ]


@pytest.fixture
async def server():
    async with Crm() as running:
        yield running


@pytest.fixture
async def crm(server, site, model):
    model.script = calling
    ok(await site.admin.put("/api/mcp-servers/crm", json={"url": server.url}))
    return server


def draft(pins, *others, **other_pins):
    return {"tools": {"crm": ["find", *others]}, "pins": {"crm": {"find": pins, **other_pins}}}


async def sent(agent, crm, tool="find", **arguments):
    """What reaches the server when customer 42's model makes this call."""
    crm.runs.clear()
    await agent.ask(call(tool, **arguments), user="42")
    return crm.runs[0][1] if crm.runs else None


async def list_again(site):
    ok(await site.admin.get("/api/mcp-servers/crm/tools"))


ME, OTHER = {"customer_id": "42"}, {"customer_id": "43"}
CASES = {
    "a namesake in a model that holds itself": (
        having(customer_id=TEXT, filter=either(FILTER, NULL)),
        OWN,
        [
            ({"filter": {**OTHER, "any_of": [OTHER]}}, {**ME, "filter": {**ME, "any_of": [ME]}}),
            ({"filter": {"any_of": [{"any_of": [OTHER]}]}}, None),
            ({"filter": {"CustomerID": "43"}}, None),
            ({"filter": None}, {**ME, "filter": None}),
            ({}, ME),
        ],
    ),
    "other spellings": (
        having(customer_id=TEXT, customer=having(id={"type": "integer"}), also=having(customerId=list_of(TEXT))),
        OWN,
        [({"customer": {"id": 43}, "also": {}}, {**ME, "customer": {"id": 42}, "also": {"customerId": ["42"]}})],
    ),
    "a filter that the model leaves out": (
        having(filter={"oneOf": [FILTER, TEXT, having(email=TEXT), NULL]}),
        NESTED,
        [
            ({}, {"filter": ME}),
            ({"filter": None}, {"filter": ME}),
            ({"filter": {**OTHER, "status": "open"}}, {"filter": {**ME, "status": "open"}}),
            ({"filter": "customer_id=43"}, None),
            ({"filter": {"email": "bob@example.com"}}, None),
        ],
    ),
    "a list": (
        having(filter=list_of({"allOf": [having(customer_id=TEXT), having("sku", sku=TEXT)]})),
        NESTED,
        [
            ({"filter": [{"sku": "a"}, {"sku": "b", **OTHER}]}, {"filter": [{"sku": "a", **ME}, {"sku": "b", **ME}]}),
            ({"filter": []}, None),
            ({}, None),
        ],
    ),
    "one alternative": (
        having(customer_id=TEXT, by=either(having("sku", sku=TEXT), having("day", day=TEXT, customer_id=TEXT))),
        OWN,
        [
            ({"by": {"sku": "a"}}, {**ME, "by": {"sku": "a"}}),
            ({"by": {"day": "1", **OTHER}}, {**ME, "by": {"day": "1", **ME}}),
            ({"by": {"sku": "a", **OTHER}}, None),
        ],
    ),
    "a field of a free-form object": (having(filter=ANY_FIELDS), NESTED, [({"filter": OTHER}, {"filter": ME})]),
    "a value of no type": (
        having(customer_id=TEXT, filter={}, faulty={"$ref": "#/nowhere", "type": "strange"}),
        OWN,
        [({"filter": ["a"]}, {**ME, "filter": ["a"]}), ({"filter": [OTHER]}, None), ({"faulty": OTHER}, None)],
    ),
    "the ids of a list's items": (
        having(id=TEXT, lines=list_of(having(id=TEXT))),
        {"id": USER},
        [({"lines": [{"id": "7"}]}, {"id": "42", "lines": [{"id": "7"}]})],
    ),
    "what is left to the model": (
        having(customer_id=TEXT, to=having(customer_id=TEXT), labels=ANY_FIELDS),
        {**OWN, "to.customer_id": MODEL, "labels": MODEL},
        [({"to": OTHER, "labels": {"a": {}}}, {**ME, "to": OTHER, "labels": {"a": {}}})],
    ),
    "only a constant": (
        having(shop=TEXT, labels=ANY_FIELDS),
        {"shop": {"constant": "main"}},
        [({"labels": {"a": 1}}, {"shop": "main", "labels": {"a": 1}})],
    ),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_pin_reaches_nested_fields(site, crm, model, case):
    schema, pins, calls = CASES[case]
    crm.offers(find=schema)
    agent = await site.agent(**draft(pins))
    for given, expected in calls:
        assert await sent(agent, crm, **given) == expected, given
    assert MODEL in pins.values() or "customer_id" not in json.dumps(model.exchanges[0].body["tools"])


async def test_a_pin_reaches_into_the_body_of_an_http_tool(site, shop):
    arguments = {"customer_id": {}, "filter": {"place": "field", "accepts": having(customer_id=TEXT)}}
    await shop.register(site, tools={"find": {"method": "POST", "path": "/find", "arguments": arguments}})
    agent = await site.agent(http_tools={"orders": ["find"]}, pins={"orders": {"find": OWN}})
    assert await agent.ask(call("find", filter=OTHER), user="42") == "POST /api/find?customer_id=42"
    assert json.loads(shop.seen[0].body) == {"filter": ME}


async def test_a_verified_pin_covers_the_other_tools_that_take_the_id(site, crm):
    taking = having(customer_id=TEXT)
    crm.offers(find=taking, search=having(filter=FILTER), refer=taking, stock=having(filter=ANY_FIELDS))
    agent = await site.agent(**draft(OWN, "search", "refer", "stock", refer={"customer_id": MODEL}))
    assert await sent(agent, crm, "search") == {"filter": ME}
    assert await sent(agent, crm, "refer", **OTHER) == OTHER
    assert await agent.ask(call("search"), "stranger") == "There is no such tool. The tools are: refer, stock."


@pytest.mark.parametrize(
    ("path", "schema"),
    [
        ("filter", ANY_FIELDS),
        ("filter", either(list_of({"additionalProperties": TEXT}), NULL)),
        ("filter.where", having(where=ANY_FIELDS)),
        ("filter.customer_id", having(customer_id=having(one_of=list_of(TEXT)))),
        ("filter.id", having(id=TEXT)),
    ],
)
async def test_publishing_says_how_to_mend_a_field_that_could_name_another_customer(site, crm, path, schema):
    crm.offers(find=having(customer_id=TEXT, id=TEXT, filter=schema))
    await site.save(**draft({**OWN, "id": USER}))
    [problem] = ok(await site.admin.post("/api/agents/shop/publish", json={}), 422)["error"]["problems"]
    assert repr(path) in problem and "{model: true}" in problem
    await site.publish(**draft({**OWN, "id": USER, path: MODEL}))


async def test_a_version_that_was_published_unchecked_is_safe_when_it_runs(site, crm):
    """As one of release 0.1.0 is, or one that was published while the server was down."""
    crm.offers(find=having(customer_id=TEXT, filter=ANY_FIELDS), must=having("by", customer_id=TEXT, by=ANY_FIELDS))
    crm.token = "down"
    agent = await site.agent(**draft(OWN, "must"))
    crm.token = None
    assert await sent(agent, crm, filter=OTHER) is None
    assert await sent(agent, crm) == ME
    assert await agent.ask(call("must", by=OTHER)) == "There is no such tool. The tools are: find."


@pytest.mark.both_stores
@pytest.mark.parametrize("is_recorded", [True, False])
async def test_a_pinned_tool_gains_no_argument_until_a_publish_has_seen_it(site, crm, is_recorded):
    crm.offers(find=having(customer_id=TEXT, page=having(size=TEXT)))
    agent = await site.agent(**draft(OWN))
    if not is_recorded:
        await site.app.engine.store.configure(lambda conn: conn.execute(delete(known_arguments)))
        assert await sent(agent, crm) == ME
    crm.offers(find=having(customer_id=TEXT, client=TEXT, page=having(size=TEXT, owner=TEXT)))
    await site.restart()
    assert await sent(agent, crm, client="43") is None
    assert await sent(agent, crm, page={"owner": "43"}) is None

    crm.token = "down"
    await site.publish(**draft(OWN))
    crm.token = None
    assert await sent(agent, crm, client="43") is None

    await site.publish(**draft({**OWN, "client": USER}))
    assert await sent(agent, crm, page={"owner": "me"}) == {**ME, "client": "42", "page": {"owner": "me"}}
    ok(await site.admin.post("/api/agents/shop/rollback", json={"version": 1}))
    assert await sent(agent, crm, client="43") is None

    crm.offers(find=having("client", customer_id=TEXT, client=TEXT))
    await list_again(site)
    assert (await agent.ask(call("find", client="43"))).startswith("There is no such tool.")
    await site.publish(**draft(OWN))
    assert await sent(agent, crm, client="web") == {**ME, "client": "web"}


@pytest.mark.both_stores
async def test_a_canary_admits_a_new_argument_only_for_its_own_version(site, crm):
    async def post(path, **body):
        ok(await site.admin.post(f"/api/agents/shop/{path}", json=body))

    async def is_admitted():
        return await sent(agent, crm, client="43") is not None

    crm.offers(find=having(customer_id=TEXT))
    agent = await site.agent(**draft(OWN))
    crm.offers(find=having(customer_id=TEXT, client=TEXT))
    with patch.object(canaries, "takes", return_value=False):
        await post("publish", canary_percent=10)
        assert not await is_admitted()
    await post("canary/withdraw")
    crm.token = "down"
    await post("publish")
    crm.token = None
    assert not await is_admitted()

    await post("publish", canary_percent=10)
    await post("canary/promote")
    assert await is_admitted()
    await post("rollback", version=1)
    assert not await is_admitted()


async def test_a_tool_that_is_pinned_by_name_is_withheld_when_that_argument_is_renamed(site, crm):
    crm.offers(find=having(customer_id=TEXT), search=having(customer_id=TEXT))
    agent = await site.agent(**draft(OWN, "search"))
    assert await sent(agent, crm, "search") == ME
    crm.offers(find=having(customer_id=TEXT), search=having(client=TEXT))
    await list_again(site)
    assert await sent(agent, crm, "search", client="43") is None
    assert await sent(agent, crm, "search") is None
    crm.offers(find=having(customer_id=TEXT), search=having(customerId=TEXT))
    await list_again(site)
    assert await sent(agent, crm, "search") == {"customerId": "42"}


async def test_a_filter_that_is_pinned_by_name_is_sent_beside_another_verified_pin(site, crm):
    crm.offers(find=having(customer_id=TEXT), search=having(asked_by=TEXT, filter=FILTER))
    agent = await site.agent(**draft(OWN, "search", search={"asked_by": USER}))
    assert await sent(agent, crm, "search") == {"asked_by": "42", "filter": ME}


async def test_customers_whose_ids_fit_different_tools_each_get_their_own(site, crm):
    crm.offers(find=having(customer_id=TEXT), count=having(customer_id={"type": "integer"}))
    agent = await site.agent(**draft(OWN, "count"))
    for user in ("1", "ada", "2", "ben"):
        for tool in ("find", "count"):
            await agent.ask(call(tool), user, user=user)
    assert [arguments["customer_id"] for _, arguments in crm.runs] == ["1", 1, "ada", "2", 2, "ben"]


async def test_an_editor_is_shown_what_the_pins_do_to_each_field(site):
    parameters = having(customer_id=TEXT, filter=having(customer_id=either(TEXT, NULL), more=ANY_FIELDS))
    body = {"tool": "find", "parameters": parameters, "pins": {"find": OWN}}
    fields = ok(await site.admin.post("/api/pins/fields", json=body))["fields"]
    assert [(each["path"], each["types"], each["verified"], bool(each["unsafe"])) for each in fields] == [
        ("customer_id", ["string"], "user", False),
        ("filter", ["object"], None, False),
        ("filter.customer_id", ["string", "null"], "user", False),
        ("filter.more", ["object"], None, True),
    ]

"""An operation of an OpenAPI file goes out as the file declares it, and no value gets out of its place."""

import json
from email import message_from_bytes, policy
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, unquote

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.tools.http.request import build
from engine.tools.http.styles import Unsendable
from engine.tools.http_apis import HttpApi, schema_fault
from engine.tools.openapi_files import read
from tests.site import ok
from tests.standins.shop_api import call

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
TEXT, ANY_FIELDS = {"type": "string"}, {"type": "object", "additionalProperties": True}
LIST, FILE = {"type": "array", "items": TEXT}, {"type": "string", "format": "binary"}
SIZE = {"type": "object", "properties": {"w": {"type": "integer"}, "h": {"type": "integer"}}}
VALUES = [(TEXT, "red"), (LIST, ["red", "tan"]), (SIZE, {"w": 1, "h": 2})]
DEEP = {"style": "deepObject", "explode": True}


def described(*parameters, path="/a", method="post", swagger=False, **operation):
    version = {"swagger": "2.0"} if swagger else {"openapi": "3.0.3"}
    paths = {path: {method: {"operationId": "op", "parameters": parameters, **operation}}}
    return read(json.dumps({**version, "paths": paths}).encode())


def sent(file, values, **credentials):
    assert not file.skipped
    api = HttpApi.parse({"url": "https://shop.example", "tools": file.tools, **credentials})
    return build(api, api.tools["op"], values)


def parameter(place, schema, name="c", **fields):
    return {"name": name, "in": place, "schema": schema, **fields}


def body(media_type, schema, required=False, **media):
    return {"requestBody": {"required": required, "content": {media_type: {"schema": schema, **media}}}}


def fields(**properties):
    return {"type": "object", "properties": properties}


def parts(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    message = message_from_bytes(head + request.body, policy=policy.HTTP)
    return [
        (part.get_param("name", header="content-disposition"), part.get_content_type(), part.get_payload(decode=True))
        for part in message.iter_parts()
    ]


@pytest.mark.parametrize(
    ("place", "declared", "written"),
    [
        ("path", {}, ["red", "red,tan", "w,1,h,2"]),
        ("path", {"explode": True}, ["red", "red,tan", "w=1,h=2"]),
        ("path", {"style": "label"}, [".red", ".red,tan", ".w,1,h,2"]),
        ("path", {"style": "label", "explode": True}, [".red", ".red.tan", ".w=1.h=2"]),
        ("path", {"style": "matrix"}, [";c=red", ";c=red,tan", ";c=w,1,h,2"]),
        ("path", {"style": "matrix", "explode": True}, [";c=red", ";c=red;c=tan", ";w=1;h=2"]),
        ("query", {}, ["c=red", "c=red&c=tan", "w=1&h=2"]),
        ("query", {"explode": False}, ["c=red", "c=red,tan", "c=w,1,h,2"]),
        ("query", {"style": "spaceDelimited"}, ["c=red", "c=red%20tan", "c=w%201%20h%202"]),
        ("query", {"style": "pipeDelimited"}, ["c=red", "c=red%7Ctan", "c=w%7C1%7Ch%7C2"]),
        ("query", DEEP, ["c=red", "c%5B0%5D=red&c%5B1%5D=tan", "c%5Bw%5D=1&c%5Bh%5D=2"]),
        ("header", {}, ["red", "red,tan", "w,1,h,2"]),
        ("header", {"explode": True}, ["red", "red,tan", "w=1,h=2"]),
        ("cookie", {}, ["c=red", "c=red; c=tan", "w=1; h=2"]),
        ("cookie", {"explode": False}, ["c=red", "c=red,tan", "c=w,1,h,2"]),
    ],
)
def test_each_style_writes_a_text_a_list_and_an_object(place, declared, written):
    for (schema, value), expected in zip(VALUES, written, strict=True):
        file = described(parameter(place, schema, **declared), path="/{c}" if place == "path" else "/a")
        is_whole = "c" in file.tools["op"]["arguments"]
        request = sent(
            file, {"c": value} if is_whole else dict(zip(file.tools["op"]["arguments"], (1, 2), strict=True))
        )
        seen = {"path": request.url.raw_path[1:], "query": request.url.raw_query_string}
        assert (seen | {"header": request.headers.get("c"), "cookie": request.headers.get("cookie")})[place] == expected
        if place == "query" and declared:
            form = described(**body(FORM, fields(c=schema), encoding={"c": declared}))
            assert sent(form, {"c": value}).body.decode() == expected


def test_a_parameter_with_content_is_sent_as_json():
    places = {"p": "path", "q": "query", "X_h": "header", "k": "cookie"}
    content = {"application/json": {"schema": LIST}}
    file = described(*({"name": n, "in": at, "content": content} for n, at in places.items()), path="/{p}")
    request = sent(file, {name: ["é", "b"] for name in places})
    texts = [request.url.name, request.url.query["q"], request.headers["x_h"], unquote(request.headers["cookie"][2:])]
    assert [json.loads(text) for text in texts] == [["é", "b"]] * 4


def test_a_form_has_nested_brackets_and_json_where_its_encoding_says_so():
    schema = fields(
        lines={"type": "array", "items": fields(sku=TEXT, size=SIZE)}, note=ANY_FIELDS, plain=SIZE, ids=LIST
    )
    encoding = {"lines": DEEP, "note": DEEP, "ids": {"contentType": "application/json"}}
    values = {"lines": [{"sku": "a"}, {"size": {"w": 1}}], "note": {"a b": True, "no": None}, "plain": {"w": 1}}
    request = sent(described(**body(FORM, schema, encoding=encoding)), values | {"ids": ["1"]})
    expected = 'lines[0][sku]=a&lines[1][size][w]=1&note[a b]=true&plain={"w":1}&ids=["1"]'
    assert (unquote(request.body.decode()), request.headers["content-type"]) == (expected, FORM)
    alternatives = {"oneOf": [fields(card=SIZE), fields(iban=TEXT)]}
    file = described(**body(FORM, alternatives, encoding={"card": DEEP}))
    assert sent(file, {"body": {"card": {"w": 1}}}).body == b"card%5Bw%5D=1"


def test_a_multipart_form_has_its_fields_of_text():
    file = described(**body(MULTIPART, fields(note=TEXT, tags=LIST, size=SIZE, photo=FILE)))
    assert file.left_out == {"op": ["'photo' is a file"]}
    assert parts(sent(file, {"note": "Grüße\r\n--", "tags": ["a", "b"], "size": {"w": 1}})) == [
        ("note", "text/plain", "Grüße\r\n--".encode()),
        ("tags", "text/plain", b"a"),
        ("tags", "text/plain", b"b"),
        ("size", "application/json", b'{"w":1}'),
    ]


@pytest.mark.parametrize(
    ("declared", "schema", "values", "content_type", "content"),
    [
        ("application/vnd.api+json", fields(a=TEXT), {"a": "1"}, "application/vnd.api+json", '{"a":"1"}'),
        ("application/json-patch+json", LIST, {"body": []}, "application/json-patch+json", "[]"),
        ("application/json; v=2", fields(a=TEXT), {}, "application/json; v=2", "{}"),
        ("application/*+json", fields(a=TEXT), {}, "application/json", "{}"),
        ("text/plain", TEXT, {"body": 'a "b"'}, "text/plain", 'a "b"'),
        ("text/csv; charset=latin1", None, {"body": "é"}, "text/csv; charset=utf-8", "é"),
        ("application/xml", TEXT, {"body": "<a/>"}, "application/xml", "<a/>"),
        (FORM, ANY_FIELDS, {"body": {"a": [1, 2]}}, FORM, "a=1&a=2"),
    ],
)
def test_a_body_has_its_declared_type(declared, schema, values, content_type, content):
    in_swagger = described(parameter("body", schema), swagger=True, consumes=[declared])
    for file in (described(**body(declared, schema)), in_swagger):
        request = sent(file, values)
        assert (request.headers["content-type"], request.body.decode()) == (content_type, content)


def test_swagger_joins_lists_by_their_collection_format():
    def listed(name, place, **fields):
        return {"name": name, "in": place, **LIST, **fields}

    formats = [listed(name, "query", collectionFormat=name) for name in ("ssv", "tsv", "multi")]
    others = [listed("p", "path", collectionFormat="pipes"), listed("h", "header"), listed("f", "formData")]
    file = described(*formats, *others, path="/{p}", swagger=True, consumes=[MULTIPART])
    request = sent(file, {name: ["a", "b"] for name in file.tools["op"]["arguments"]})
    assert (request.url.raw_path_qs, request.headers["h"]) == ("/a%7Cb?ssv=a%20b&tsv=a%09b&multi=a&multi=b", "a,b")
    assert parts(request) == [("f", "text/plain", b"a,b")]


@pytest.mark.parametrize(
    ("parameters", "operation", "cause"),
    [
        ([], body("application/xml", SIZE), "to be written as application/xml"),
        ([], body("image/png", FILE), "image/png"),
        ([], body("*/*", FILE), "is a file"),
        ([], body(MULTIPART, fields(note=TEXT, photo=FILE) | {"required": ["photo"]}), "'photo' is a file"),
        ([], body(MULTIPART, fields(photos={"type": "array", "items": FILE})), "'photos' is a file"),
        ([], body("application/json", SIZE, required=True) | {"method": "get"}, "GET request with a body"),
        ([], {"method": "head"}, "HEAD"),
        ([parameter("header", TEXT, "X_Forwarded_For", required=True)], {}, "no argument may set"),
        ([parameter("header", SIZE, required=True, **DEEP)], {}, "not defined for its place"),
        ([parameter("query", {"items": SIZE}, required=True, explode=False)], {}, "list of lists or objects"),
        ([parameter("query", None, required=True, content={"text/xml": {"schema": SIZE}})], {}, "as text/xml"),
    ],
)
def test_what_cannot_be_sent_is_skipped_with_the_reason(parameters, operation, cause):
    file = described(*parameters, **operation)
    assert not file.tools and cause in next(iter(file.skipped.values()))


def test_keywords_are_read_as_they_were_meant():
    quoted = {"type": "integer", "maximum": "99", "minimum": "0", "exclusiveMinimum": "true", "enum": ["1", 2]}
    file = described(parameter("query", quoted | {"nullable": True, "maxLength": "many"}, required="true"))
    accepts = {"type": ["integer", "null"], "exclusiveMinimum": 0, "maximum": 99, "enum": [1, 2, None]}
    assert file.tools["op"]["arguments"] == {"c": {"required": True, "accepts": accepts}}


KEYWORDS = "type format minimum maximum exclusiveMinimum minLength maxItems const default enum pattern nullable"
SCALARS = st.sampled_from([None, True, -1, 1.5, 7, "7", "-1", "1e99", "1.5", "", "(", "integer", "string"])


@given(st.dictionaries(st.sampled_from(KEYWORDS.split()), SCALARS | st.lists(SCALARS, max_size=2)))
def test_whatever_is_read_can_be_saved(schema):
    for tool in described(parameter("query", schema)).tools.values():
        assert not schema_fault(msgspec.json.encode(tool["arguments"]["c"].get("accepts", {})))


HOSTILE = st.text() | st.lists(st.sampled_from([*'&=;,.[]"\\ %+\r\n', "customer", "key", "%26"]), max_size=6).map(
    "".join
)
SPREAD = described(
    parameter("query", TEXT, "customer"),
    parameter("query", ANY_FIELDS, "free"),
    parameter("query", ANY_FIELDS, "deep", **DEEP),
    parameter("cookie", TEXT, "cart"),
    **body(MULTIPART, fields(note=TEXT)),
)


@given(HOSTILE, HOSTILE)
def test_no_text_becomes_a_parameter_or_a_cookie(name, text):
    values = {"customer": "42", "free": {name: text}, "deep": {name: text}, "cart": text, "note": text}
    try:
        request = sent(SPREAD, values, query={"key": "k"}, headers={"Cookie": "session=s"})
    except Unsendable:
        return
    query = parse_qsl(request.url.raw_query_string, keep_blank_values=True)
    assert query == [("customer", "42"), (name, text), (f"deep[{name}]", text), ("key", "k")]
    assert name not in ("customer", "key") and not {"[", "]"} & set(name)
    cookies = {name: unquote(cookie.value) for name, cookie in SimpleCookie(request.headers["cookie"]).items()}
    assert cookies == {"session": "s", "cart": text}
    assert parts(request) == [("note", "text/plain", text.encode())]


@pytest.mark.parametrize("name", ["customer", "Customer", "customer[]", "[customer]", " cus_tomer", "KEY", "_method"])
def test_no_field_passes_for_another_argument_or_a_credential(name):
    with pytest.raises(Unsendable, match="another meaning"):
        sent(SPREAD, {"free": {name: "43"}}, query={"key": "k"})


@pytest.mark.parametrize(
    ("place", "declared", "smuggled"),
    [
        ("query", {"explode": False}, "open,customer,43"),
        ("query", {"style": "pipeDelimited"}, "open|customer|43"),
        ("header", {"explode": True}, "open,customer=43"),
        ("cookie", {"explode": False}, "open,customer,43"),
        ("path", {"style": "label", "explode": True}, "open.customer=43"),
        ("path", {"style": "matrix", "explode": True}, "open;customer=43"),
    ],
)
def test_no_text_adds_a_field_to_a_joined_object(place, declared, smuggled):
    schema = fields(state=TEXT, customer=TEXT)
    file = described(parameter(place, schema, **declared), path="/{c}" if place == "path" else "/a")
    with pytest.raises(Unsendable, match="separates the parts"):
        sent(file, {"c": {"state": smuggled, "customer": "42"}})


async def test_pins_hold_in_brackets_cookies_and_joined_objects(site, shop):
    whose = fields(state=TEXT, customer=TEXT)
    parameters = [parameter("query", whose, "filter", **DEEP), parameter("header", whose, "X-Of")]
    lines = body(FORM, fields(lines={"type": "array", "items": whose}), encoding={"lines": DEEP})
    await shop.register(site, tools=described(*parameters, parameter("cookie", TEXT, "customer"), **lines).tools)
    draft = {"http_tools": {"orders": ["op"]}, "pins": {"orders": {"op": {"customer": {"verified": "user"}}}}}
    [problem] = (await site.save(**draft))["problems"]
    assert "'filter[customer]', which is named like a verified pin" in problem
    draft["pins"]["orders"]["op"]["filter_customer"] = {"verified": "user"}
    agent, other = await site.agent(**draft), {"state": "open", "customer": "43"}
    asked = call("op", customer="43", filter_customer="43", lines=[other], **{"X-Of": other})
    assert unquote(await agent.ask(asked, user="42")) == "POST /api/a?filter[customer]=42"
    [seen] = shop.seen
    assert (seen.headers["Cookie"], seen.headers["X-Of"]) == ("customer=42", "state,open,customer,42")
    assert unquote(seen.body) == "lines[0][state]=open&lines[0][customer]=42"


async def test_a_file_names_its_token_url_and_a_path_loses_its_fragment(site):
    flows = {"clientCredentials": {"tokenUrl": "/oauth/token", "scopes": {"read": "", "admin": ""}}}
    root = {"openapi": "3.1.0", "servers": [{"url": "https://shop.example/v1"}], "security": [{"oauth": ["read"]}]}
    root |= {"components": {"securitySchemes": {"oauth": {"type": "oauth2", "flows": flows}}}}
    root |= {"paths": {"/orders#open": {"get": {"operationId": "op"}}}}
    file = ok(await site.admin.post("/api/openapi-files", content=json.dumps(root)))
    assert (file["token_url"], file["scope"], file["headers"]) == ("https://shop.example/oauth/token", "read", {})
    assert file["tools"]["op"]["path"] == "/orders"

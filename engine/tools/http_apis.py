"""How the team's own REST APIs are configured: one base URL, its credentials, and the calls that are tools."""

import re
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import Field, StringConstraints, field_validator, model_validator
from sqlalchemy import Connection

from engine.base.config import Config, HeaderValue, Name, Url, worded
from engine.errors import Invalid
from engine.store import Resource
from engine.tools.mcp_servers import HeaderName

MOST_TOOLS_OF_AN_API = 200
LONGEST_DESCRIPTION = 4000
LARGEST_SCHEMA = 20_000
"""The most bytes of JSON in a schema."""
DEEPEST_SCHEMA = 30

PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_PATH = re.compile(r"/[^\s?#\\{}]*(\?[^\s#{}]*)?")
_HEADER_NAME = re.compile(r"[A-Za-z0-9-]+")
_RESERVED_HEADER = re.compile(
    r"host|authorization|cookie|connection|content-.*|transfer-encoding|te|upgrade|expect|forwarded|proxy-.*"
    r"|x-forwarded-.*|x-(http-)?method(-override)?|x-(original|rewrite)-url",
    re.IGNORECASE,
)

ArgumentName = Annotated[
    str, StringConstraints(pattern=worded(r"^[A-Za-z0-9_.-]{1,64}$", "a name has 1 to 64 letters, digits, ., - or _"))
]
FieldName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]


def can_be_argument(header: str) -> bool:
    """No argument may be a header that carries credentials, frames the request or steers it elsewhere."""
    return bool(_HEADER_NAME.fullmatch(header)) and not _RESERVED_HEADER.fullmatch(header)


class Argument(Config):
    place: Literal["path", "query", "header", "field", "body"] = "query"
    """Where it is sent. A `field` is one field of the body, and `body` is the whole of it."""
    description: str = Field("", max_length=LONGEST_DESCRIPTION)
    """Tells the model what to put in."""
    required: bool = False
    """One in the path always is."""
    accepts: dict[str, Any] = Field(default_factory=lambda: {"type": "string"})
    """A JSON schema of its values, without `$ref`. By default, any text."""
    sent_as: FieldName | None = None
    """Its name in the request, if that is another."""
    separator: Literal[",", " ", "|"] | None = None
    """Joins a list in the query or a form. Without one, the name is repeated."""

    def for_model(self) -> dict[str, Any]:
        """The argument's JSON schema. Some providers refuse a whole request over a list without `items`."""
        items: dict[str, Any] = {"items": {}} if self.accepts.get("type") == "array" else {}
        return items | self.accepts | ({"description": self.description} if self.description else {})


class HttpTool(Config):
    description: str = Field("", max_length=LONGEST_DESCRIPTION)
    """Tells the model what the tool does and when to use it."""
    method: Method = "GET"
    """The request's method."""
    path: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
    """Follows the API's URL, such as `/orders/{id}`. A placeholder needs no entry in `arguments`."""
    arguments: dict[ArgumentName, Argument] = Field(default_factory=dict, max_length=200)
    """What the model fills in, by name."""
    encoding: Literal["json", "form"] = "json"
    """How the body is written."""
    safe: bool = False
    """Running it twice does no harm, so the model may retry it when its outcome is unknown."""

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="after")
    def _makes_a_request(self) -> Self:
        path, _, query = self.path.partition("?")
        if "{" in query:
            raise ValueError("path: a placeholder cannot follow '?'; make it an argument with the place 'query'")
        if not _PATH.fullmatch(PLACEHOLDER.sub("x", self.path)) or {".", ".."} & set(path.split("/")):
            raise ValueError("path: must be like /orders/{id}: a slash first, and no host, space, '#' or '..'")
        sent = [(argument.place, argument.sent_as or name) for name, argument in self.all_arguments().items()]
        for place, name in sent:
            if sent.count((place, name)) > 1:
                raise ValueError(f"arguments: two are sent as {name!r}")
            if place == "path" and f"{{{name}}}" not in path:
                raise ValueError(f"arguments: the path has no {{{name}}}")
            if place == "header" and not can_be_argument(name):
                raise ValueError(f"arguments: the header {name!r} cannot be an argument")
        in_body = [place for place, _ in sent if place in ("field", "body")]
        if in_body and self.method == "GET":
            raise ValueError("arguments: a GET request has no body")
        if "body" in in_body and (len(in_body) > 1 or self.encoding == "form"):
            raise ValueError("arguments: one that is the whole body needs JSON, and leaves room for no field")
        return self

    def all_arguments(self) -> dict[str, Argument]:
        """The arguments, with one for each placeholder.

        That takes the argument of its name, unless it is placed elsewhere.
        """
        arguments = dict(self.arguments)
        placed = {argument.sent_as or name for name, argument in arguments.items() if argument.place == "path"}
        for name in dict.fromkeys(PLACEHOLDER.findall(self.path)):
            if name not in placed:
                argument = arguments.get(name, Argument())
                if argument.place != "query" or argument.sent_as:
                    raise ValueError(f"arguments: {name!r} stands in the path, so its place is 'path'")
                arguments[name] = argument.model_copy(update={"place": "path"})
        return arguments

    def parameters(self) -> dict[str, Any]:
        """The JSON schema of a call."""
        arguments = self.all_arguments()
        properties = {name: argument.for_model() for name, argument in arguments.items()}
        required = [name for name, argument in arguments.items() if argument.required or argument.place == "path"]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


class HttpApi(Resource):
    resource_kind = "HTTP API"
    secret_fields = ("headers", "query")

    url: Url
    """What each tool's path is added to, such as `https://shop.example.com/api`."""
    headers: dict[HeaderName, HeaderValue] | None = None
    """Credentials, sent with each request. Left out, the stored ones are kept unless the URL changes."""
    query: dict[FieldName, HeaderValue] | None = None
    """The same, for an API that takes its key in the query."""
    tools: dict[Name, HttpTool] = Field(default_factory=dict, max_length=MOST_TOOLS_OF_AN_API)
    """The calls that agents can be given, by name. An agent gets a change with its next publish."""

    @field_validator("url")
    @classmethod
    def _is_a_base(cls, url: str) -> str:
        if set("?#{}") & set(url):
            raise ValueError("must hold no query, '#' or placeholder; a key in the query belongs in `query`")
        return url.rstrip("/")

    @property
    def endpoint(self) -> str:
        return self.url

    def completed(self, conn: Connection) -> Self:
        self.check_schemas()
        return self

    def check_schemas(self) -> None:
        """Slow the first time that it meets a schema, so call it before the transaction too."""
        for tool_name, tool in self.tools.items():
            for name, argument in tool.arguments.items():
                if fault := schema_fault(msgspec.json.encode(argument.accepts)):
                    raise Invalid("invalid_request", f"tools.{tool_name}.arguments.{name}.accepts: {fault}")


@lru_cache(4096)
def schema_fault(text: bytes) -> str | None:
    """Arguments cannot be checked against a faulty schema, so none is stored."""
    from jsonschema import Draft202012Validator, SchemaError

    schema = msgspec.json.decode(text)
    if len(text) > LARGEST_SCHEMA or _depth(schema) > DEEPEST_SCHEMA:
        return f"must have at most {LARGEST_SCHEMA:,} bytes and {DEEPEST_SCHEMA} levels"
    if re.search(rb'"\$(ref|dynamicRef|schema)":"', text):
        return "must hold no $ref or $schema"
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return f"is not a JSON schema at {error.json_path}: {error.message[:200]}"
    return None


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)

"""How the team's own REST APIs are configured: one base URL, its credentials, and the calls that are tools."""

import re
from functools import lru_cache
from typing import Any, Self

import msgspec
from pydantic import Field, field_validator
from sqlalchemy import Connection

from engine.base.config import Name, Url
from engine.errors import Invalid
from engine.store import Resource
from engine.store.resources import StoredSecrets
from engine.tools import credentials
from engine.tools.credentials import ClientCredentials, Headers, Query
from engine.tools.http_tools import HttpTool

MOST_TOOLS_OF_AN_API = 200
LARGEST_SCHEMA = 20_000
"""The most bytes of JSON in a schema."""
DEEPEST_SCHEMA = 30


class HttpApi(Resource):
    resource_kind = "HTTP API"
    secret_fields = ("headers", "query", "client_credentials")

    url: Url
    """What each tool's path is added to, such as `https://shop.example.com/api`."""
    headers: Headers | None = None
    """Credentials, sent with each request. Left out, the stored ones are kept unless the URL changes."""
    query: Query | None = None
    """The same, for an API that takes its key in the query."""
    client_credentials: ClientCredentials | None = None
    """An OAuth 2 client, whose access token is sent with each request. Left out, it is kept in the same way."""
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

    @property
    def credential_places(self) -> frozenset[tuple[str, str]]:
        """The place and the name of each stored value. A header's name is in lower case."""
        headers = {name.lower(): value for name, value in credentials.values(self.headers).items()}
        cookies = [cookie.partition("=")[0].strip() for cookie in headers.get("cookie", "").split(";") if cookie]
        names = {"header": list(headers), "query": list(self.query or ()), "cookie": cookies}
        return frozenset((place, name) for place in names for name in names[place])

    @property
    def addresses(self) -> list[str]:
        return [self.url, *([self.client_credentials.token_url] if self.client_credentials else [])]

    def with_kept(self, stored: StoredSecrets) -> Self:
        return credentials.with_kept(self, stored)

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

"""What an HTTP API or an MCP server is shown to be let in: fixed values, or an OAuth 2 client's."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict, TypeVar

from pydantic import Field, StringConstraints, field_validator

from engine.base.config import Config, HeaderName, HeaderValue, Url
from engine.errors import Invalid
from engine.store import Resource
from engine.store.resources import StoredSecrets

FieldName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
_Pasted = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8192)]

Headers = dict[HeaderName, HeaderValue | None]
Query = dict[FieldName, HeaderValue | None]

R = TypeVar("R", bound=Resource)


class ClientCredentials(Config):
    token_url: Url
    """Where access tokens are fetched."""
    client_id: _Pasted
    """The client's id at that server."""
    client_secret: _Pasted | None = Field(None, repr=False)
    """Left out, the stored one is kept unless `token_url`, `client_id` or the `url` beside them changes."""
    scope: str = Field("", max_length=2000)
    """The scopes to ask for, with spaces between them."""
    sent_in: Literal["header", "body"] = "header"
    """Whether the id and secret go in a header, as Basic authentication, or in the request's form."""
    fields: dict[FieldName, _Pasted] = Field(default_factory=dict, max_length=20)
    """Further fields of that form, such as `audience`. The team can read them."""

    @field_validator("fields")
    @classmethod
    def _only_further_ones(cls, fields: dict[str, str]) -> dict[str, str]:
        if own := fields.keys() & {"grant_type", "client_id", "client_secret", "scope"}:
            raise ValueError(f"cannot hold {min(own)}")
        return fields


class ShownClient(TypedDict):
    token_url: str
    client_id: str
    scope: str
    sent_in: Literal["header", "body"]
    fields: dict[str, str]


class ShownCredentials(TypedDict):
    """All that an editor needs to replace one secret and keep the rest."""

    headers: list[str]
    query: list[str]
    client: ShownClient | None


def shown(headers: Headers | None, query: Query | None, client: ClientCredentials | None) -> ShownCredentials:
    public: Any = client and client.model_dump(exclude={"client_secret"})
    return {"headers": list(headers or ()), "query": list(query or ()), "client": public}


def values(stored: Mapping[str, str | None] | None) -> dict[str, str]:
    """Only a request to save can lack a value, which the types cannot say."""
    return {name: value for name, value in (stored or {}).items() if value is not None}


def with_kept(resource: R, stored: StoredSecrets) -> R:
    """Put the stored value in for each field, header or client secret that has been given none."""
    given = resource.model_dump(mode="json")
    for field in set(resource.secret_fields) - resource.model_fields_set:
        given[field] = stored().get(field)
    for field in ("headers", "query"):
        for name in [name for name, value in (given.get(field) or {}).items() if value is None]:
            if (kept := stored().get(field, {}).get(name)) is None:
                raise Invalid("invalid_request", f"{field}.{name}: needs a value, since none is stored for this URL")
            given[field][name] = kept
    if (client := given.get("client_credentials")) and not client["client_secret"]:
        before = stored().get("client_credentials", {})
        if any(before.get(key) != client[key] for key in ("token_url", "client_id")):
            why = "is needed, since none is stored for this url, token_url and client_id"
            raise Invalid("invalid_request", f"client_credentials.client_secret: {why}")
        client["client_secret"] = before["client_secret"]
    if client and "authorization" in map(str.lower, given["headers"] or ()):
        why = "cannot stand beside the header Authorization; to drop a stored one of them, give its field as null"
        raise Invalid("invalid_request", f"client_credentials: {why}")
    return resource.parse(given)

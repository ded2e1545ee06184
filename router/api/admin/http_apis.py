"""The team's own REST APIs, whose calls are HTTP tools."""

import asyncio
from typing import Annotated, Any, TypedDict

from pydantic import Field

from engine.base.config import Config
from engine.base.dumps import dump_of
from engine.errors import NotFound
from engine.store import resources
from engine.store.resources import Saved, Stored
from engine.tools import HttpApi, credentials, openapi_files
from engine.tools.http.trial import Tried, try_http_tool
from engine.tools.openapi_files import Described
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Trial(Config):
    arguments: dict[str, Any] = Field(default_factory=dict)
    """As the model would give them, with those that an agent pins."""


class ApiCredentials(TypedDict):
    credentials: credentials.ShownCredentials
    filled: dict[str, list[str]]
    """The arguments that a stored credential fills, by tool."""


HttpApiView = Annotated[dict[str, Any], dump_of(HttpApi, Saved, ApiCredentials)]


class HttpApiList(TypedDict):
    http_apis: list[HttpApiView]


@endpoints.get("/api/http-apis", Access.READ)
async def list_http_apis(call: Call) -> HttpApiList:
    """All APIs with their tools."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, HttpApi)
    return {"http_apis": [_view(api) for api in stored]}


@endpoints.get("/api/http-apis/{name}", Access.READ)
async def get_http_api(call: Call, name: str) -> HttpApiView:
    """One API, without its secrets."""
    return _view(await call.engine.store.read(resources.get, call.engine.vault, HttpApi, name))


@endpoints.put("/api/http-apis/{name}", Access.EDIT)
async def put_http_api(call: Call, name: str, body: HttpApi) -> HttpApiView:
    """Create or replace an API. Its credentials take effect at once, and its tools with each agent's next publish."""
    for address in body.addresses:
        call.engine.guard.check(address)
    await asyncio.to_thread(body.check_schemas)
    return _view(await revisions.save(call, name, body))


@endpoints.delete("/api/http-apis/{name}", Access.EDIT)
async def delete_http_api(call: Call, name: str) -> None:
    """Delete an API. Refused while a live version uses it."""
    await call.engine.store.configure(resources.remove, HttpApi.resource_kind, name)


@endpoints.post("/api/http-apis/{name}/tools/{tool}/test", Access.EDIT)
async def test_http_tool(call: Call, name: str, tool: str, body: Trial) -> Tried:
    """Really call the tool as it is saved."""
    api = (await call.engine.store.read(resources.get, call.engine.vault, HttpApi, name)).value
    if tool not in api.tools:
        raise NotFound("not_found", f"The HTTP API {name!r} has no tool named {tool!r}.")
    return await try_http_tool(call.engine.http_sender, api, tool, body.arguments)


@endpoints.post("/api/openapi-files", Access.EDIT, largest_body=openapi_files.LARGEST_FILE, audited=False)
async def read_openapi_file(call: Call, body: bytes) -> Described:
    """The tools that an OpenAPI 3 or Swagger 2 file describes. The raw body is the file. Nothing is saved."""
    return await asyncio.to_thread(openapi_files.read, body)


def _view(stored: Stored[HttpApi]) -> dict[str, Any]:
    api, places = stored.value, stored.value.credential_places
    filled = {name: arguments for name, tool in api.tools.items() if (arguments := tool.filled_by(places))}
    shown = credentials.shown(api.headers, api.query, api.client_credentials)
    return {**stored.view(), **ApiCredentials(credentials=shown, filled=filled)}

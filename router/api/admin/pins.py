"""What an editor needs to know to pin a tool's arguments."""

from typing import Any, TypedDict

from pydantic import Field

from engine.abilities import NewArgument
from engine.agents import stored_agents
from engine.base.config import Config, ToolName
from engine.tools import Pinnable, SourcePins, pinnable_fields
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class PinnedTool(Config):
    tool: ToolName
    parameters: dict[str, Any]
    """The JSON schema of its arguments."""
    pins: SourcePins = Field(default_factory=dict)
    """Those of all the agent's tools of the same server or API."""


class PinnableList(TypedDict):
    fields: list[Pinnable]


class NewArgumentList(TypedDict):
    arguments: list[NewArgument]


@endpoints.post("/api/pins/fields", Access.EDIT, audited=False)
async def list_pinnable_fields(call: Call, body: PinnedTool) -> PinnableList:
    """A tool's arguments and the fields inside them, each with what these pins do to it. It saves nothing."""
    return {"fields": pinnable_fields(body.tool, body.parameters, body.pins)}


@endpoints.get("/api/agents/{name}/new-arguments", Access.EDIT)
async def list_new_arguments(call: Call, name: str) -> NewArgumentList:
    """What MCP servers have added to the live version's pinned tools. Publishing the draft lets the model fill them."""
    store = call.engine.store
    if (version := (await store.read(call.engine.publisher.describe, name)).live_version) is None:
        return {"arguments": []}
    live, draft = (
        await store.read(stored_agents.load_version, name, version),
        await store.read(stored_agents.load_draft, name),
    )
    return {"arguments": await call.engine.pins.new_arguments(name, live.draft, draft)}

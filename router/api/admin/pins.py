"""What an editor needs to know to pin a tool's arguments."""

from typing import Any, TypedDict

from pydantic import Field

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


@endpoints.post("/api/pins/fields", Access.EDIT, audited=False)
async def list_pinnable_fields(call: Call, body: PinnedTool) -> PinnableList:
    """A tool's arguments and the fields inside them, each with what these pins do to it. It saves nothing."""
    return {"fields": pinnable_fields(body.tool, body.parameters, body.pins)}

"""Trying several changes of configuration together, without making them."""

from typing import Any, TypedDict

from pydantic import Field

from engine.base.config import Config, Name
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class NamedResource(Config):
    kind: str
    """Such as `profile`, `MCP server` or `channel`."""
    name: Name
    values: dict[str, Any]
    """The body of its `PUT`."""


class Changes(Config):
    drafts: dict[Name, dict[str, Any]] = Field(default_factory=dict, max_length=1000)
    resources: list[NamedResource] = Field(default_factory=list, max_length=1000)
    addresses: list[str] = Field(default_factory=list, max_length=1000)
    """Other URLs that the server would be told to fetch, such as those of web sources."""


class DryRunResult(TypedDict):
    problems: list[str]


@endpoints.post("/api/dry-run", Access.EDIT, audited=False)
async def dry_run(call: Call, body: Changes) -> DryRunResult:
    """Name each of these drafts and resources that would be refused if saved, and why. Nothing is changed."""
    named = [(each.kind, each.name, each.values) for each in body.resources]
    return {"problems": await call.engine.dry_run.problems(body.drafts, named, body.addresses)}

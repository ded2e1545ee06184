"""Trying several changes of configuration together, without making them."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypedDict

from pydantic import Field, ValidationError
from sqlalchemy import Connection

from engine.agents import Draft, prices
from engine.base.config import Config, Name, explain
from engine.engine import Engine
from engine.errors import Invalid, Problem
from engine.models import REHEARSAL_NAME, Profile
from engine.store import Resource, resources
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


class _Undo(Problem):
    """Rolls the transaction back."""


class DryRunResult(TypedDict):
    problems: list[str]


@endpoints.post("/api/dry-run", Access.EDIT, audited=False)
async def dry_run(call: Call, body: Changes) -> DryRunResult:
    """Name each of these drafts and resources that would be refused if saved, and why. Nothing is changed."""
    problems: list[str] = []
    with suppress(_Undo):
        await call.engine.store.configure(_try_all, call.engine, body, problems)
    return {"problems": problems}


def _try_all(conn: Connection, engine: Engine, changes: Changes, problems: list[str]) -> None:
    for name, values in changes.drafts.items():
        draft = Draft(profile=REHEARSAL_NAME, persona="")  # Stands in for a wrong one: channels need it.
        with _noting(problems, f"agent {name!r}"):
            draft = Draft.parse(values)
        engine.publisher.save_draft(conn, name, draft)
    for item in changes.resources:
        with _noting(problems, f"{item.kind} {item.name!r}"):
            resource = _model(item.kind).parse(item.values)
            if resource.endpoint:
                engine.guard.check(resource.endpoint)
            with prices.kept(conn) if isinstance(resource, Profile) else nullcontext():
                resources.put(conn, engine.vault, item.name, resource)
    raise _Undo("undo", "")


def _model(kind: str) -> type[Resource]:
    for model in Resource.__subclasses__():
        if model.resource_kind == kind:
            return model
    raise Invalid("invalid_request", "there is no such kind of resource")


@contextmanager
def _noting(problems: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems.append(f"{what}: {explain(error)}")
    except Problem as error:
        problems.append(f"{what}: {error}")

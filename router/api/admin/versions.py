"""An agent's versions: publishing, rolling back and copying to the draft, each with the review to read first."""

from typing import Annotated, Any, TypedDict

from msgspec import Struct
from pydantic import Field

from engine.agents import Agent, Draft, Publishing, Review, Version, stored_agents
from engine.base.config import Config
from engine.base.dumps import dump_of
from engine.models import Profile
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Reviewed(Config):
    review: str | None = Field(None, min_length=1, max_length=100)
    """The `id` of the review that you read. If the step would now do anything else, it is refused."""


class Publication(Reviewed):
    note: str = Field("", max_length=2000)
    """What changed, for the list of versions."""
    canary_percent: float | None = Field(None, gt=0, le=100)
    """Give the new version to this share of the sessions only, until it is promoted or withdrawn."""
    override_checks: str | None = Field(None, pattern=r"\S", max_length=500)
    """Your reason to publish although required checks have not passed. The audit log and the version keep it."""


class Rollback(Reviewed):
    version: int = Field(ge=1, lt=2**31)


class Published(Struct, omit_defaults=True):
    version: int
    notice: str | None = None
    """Which retention period stays in force, if it is not the one that was asked for."""


class FrozenVersion(TypedDict):
    version: int
    draft: Annotated[dict[str, Any], dump_of(Draft)]
    profiles: dict[str, Annotated[dict[str, Any], dump_of(Profile)]]


class VersionList(TypedDict):
    versions: list[Version]


@endpoints.get("/api/agents/{name}/publish", Access.READ)
async def review_publish(call: Call, name: str) -> Review:
    """All that publishing would change. MCP servers are asked for the new arguments of pinned tools."""
    return await call.engine.review_publish(name)


@endpoints.post("/api/agents/{name}/publish", Access.PUBLISH)
async def publish(call: Call, name: str, body: Publication) -> Published:
    """Make the draft the live version or, with `canary_percent`, a canary beside it.

    With the header `If-Match: <revision>`, it is refused if anything that it would freeze has changed since.
    """
    if percent := body.canary_percent:
        call.noted["canary_percent"] = percent
    if override := body.override_checks:
        call.noted["override_checks"] = override
    asked = Publishing(author=call.member.name, revision=revisions.expected_revision(call), **body.model_dump())
    version = await call.engine.publish(name, asked)
    return Published(version, await call.engine.store.read(stored_agents.retention_notice, name) if percent else None)


@endpoints.get("/api/agents/{name}/versions/{version:int}/rollback", Access.READ)
async def review_rollback(call: Call, name: str, version: int) -> Review:
    """All that a rollback to this version would change."""
    return await call.engine.store.read(call.engine.publisher.review_rollback, name, version)


@endpoints.post("/api/agents/{name}/rollback", Access.PUBLISH)
async def rollback(call: Call, name: str, body: Rollback) -> Published:
    """Publish a copy of an earlier version. It never shortens retention, and the draft stays as it is."""
    engine = call.engine
    version = await engine.store.configure(engine.publisher.rollback, name, body.version, call.member.name, body.review)
    return Published(version, await engine.store.read(stored_agents.retention_notice, name, body.version))


@endpoints.get("/api/agents/{name}/versions", Access.READ)
async def list_versions(call: Call, name: str) -> VersionList:
    """The agent's versions, newest first."""
    return {"versions": await call.engine.store.read(stored_agents.versions, name)}


@endpoints.get("/api/agents/{name}/versions/{version:int}", Access.READ)
async def get_version(call: Call, name: str, version: int) -> FrozenVersion:
    """The draft and the profiles as they were frozen."""
    body = (await call.engine.store.read(stored_agents.load_version, name, version)).body
    profiles = {name: profile.public() for name, profile in body.profiles.items()}
    return {"version": version, "draft": body.settings().model_dump(mode="json"), "profiles": profiles}


@endpoints.get("/api/agents/{name}/versions/{version:int}/changes", Access.READ)
async def review_version(call: Call, name: str, version: int) -> Review:
    """What this version changed, beside the one that was live when it was published."""
    return await call.engine.store.read(call.engine.publisher.review_version, name, version)


@endpoints.get("/api/agents/{name}/versions/{version:int}/copy", Access.READ)
async def review_copy(call: Call, name: str, version: int) -> Review:
    """What copying this version would change in the draft, and what it would not bring back."""
    return await call.engine.store.read(call.engine.publisher.review_copy, name, version)


@endpoints.post("/api/agents/{name}/versions/{version:int}/copy", Access.EDIT)
async def copy_to_draft(call: Call, name: str, version: int, body: Reviewed) -> Agent:
    """Replace the draft and its private skills by this version's. Profiles and HTTP tools stay as they are."""
    return await call.engine.store.configure(call.engine.publisher.copy_to_draft, name, version, body.review)

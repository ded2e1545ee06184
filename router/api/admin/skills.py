"""Skills: the organisation's, the platform's, and each agent's private ones."""

import asyncio
from typing import TypedDict

from msgspec import Struct
from sqlalchemy import Connection

from engine.agents import stored_agents
from engine.errors import Conflict
from engine.skills import Package, Skill, library, package
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class SharedSkills(Struct):
    skills: list[Skill]
    problems: dict[str, str]
    """What is wrong with folders of platform skills, by name."""


class SkillList(TypedDict):
    skills: list[Skill]


@endpoints.get("/api/skills", Access.READ)
async def list_skills(call: Call) -> SharedSkills:
    """The organisation's and the platform's skills."""
    platform = call.engine.platform_skills
    await platform.refresh_all()
    return SharedSkills(await call.engine.store.read(library.find_all), platform.problems)


@endpoints.get("/api/skills/{name}", Access.READ)
async def get_skill(call: Call, name: str) -> Skill:
    """One skill of the organisation or the platform."""
    await call.engine.platform_skills.refresh([name])
    return await call.engine.store.read(library.get, name)


@endpoints.put("/api/skills/{name}", Access.EDIT, largest_body=package.LARGEST)
async def put_skill(call: Call, name: str, body: bytes) -> Skill:
    """Create or replace an organisation skill, at once for every agent. The raw body is a `SKILL.md` or a zip."""
    contents = await asyncio.to_thread(package.from_upload, body)
    return await call.engine.store.configure(_put_shared, call, name, contents)


@endpoints.delete("/api/skills/{name}", Access.EDIT)
async def delete_skill(call: Call, name: str) -> None:
    """Delete an organisation skill. Refused while a live version uses it."""
    await call.engine.store.configure(_remove_shared, name)


@endpoints.get("/api/agents/{agent}/skills", Access.READ)
async def list_private_skills(call: Call, agent: str) -> SkillList:
    """The agent's private skills, as its next publish would freeze them."""
    await call.engine.store.read(stored_agents.require, agent)
    return {"skills": await call.engine.store.read(library.find_all, agent)}


@endpoints.put("/api/agents/{agent}/skills/{name}", Access.EDIT, largest_body=package.LARGEST)
async def put_private_skill(call: Call, agent: str, name: str, body: bytes) -> Skill:
    """Create or replace a private skill. Customers get it once a draft with it in `skills` is published."""
    contents = await asyncio.to_thread(package.from_upload, body)
    return await call.engine.store.configure(_put_private, call, agent, name, contents)


@endpoints.delete("/api/agents/{agent}/skills/{name}", Access.EDIT)
async def delete_private_skill(call: Call, agent: str, name: str) -> None:
    """Delete a private skill. Refused while the live version uses it; older versions keep their copies."""
    await call.engine.store.configure(library.remove, name, agent)


def _put_shared(conn: Connection, call: Call, name: str, contents: Package) -> Skill:
    _refuse_platform(conn, name)
    _refuse_if_changed(conn, call, name)
    return library.put(conn, "organisation", name, contents)


def _remove_shared(conn: Connection, name: str) -> None:
    _refuse_platform(conn, name)
    library.remove(conn, name)


def _put_private(conn: Connection, call: Call, agent: str, name: str, contents: Package) -> Skill:
    stored_agents.require(conn, agent)
    _refuse_if_changed(conn, call, name, agent)
    return library.put(conn, "private", name, contents, agent)


def _refuse_if_changed(conn: Connection, call: Call, name: str, agent: str | None = None) -> None:
    skill = library.find(conn, name, agent)
    revisions.refuse_if_changed(call, "skill", name, skill.updated_at if skill else 0)


def _refuse_platform(conn: Connection, name: str) -> None:
    if (skill := library.find(conn, name)) and skill.scope == "platform":
        raise Conflict("name_taken", f"{name!r} is a platform skill. Change it in the folder of STELLWERK_SKILLS_DIR.")

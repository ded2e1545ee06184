"""Skills: the organisation's, the platform's, and each agent's private ones."""

import asyncio
from typing import TypedDict

from msgspec import Struct

from engine.agents import stored_agents
from engine.skills import Skill, library, package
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
    return await call.engine.store.configure(library.save, name, contents, revisions.unchanged(call))


@endpoints.delete("/api/skills/{name}", Access.EDIT)
async def delete_skill(call: Call, name: str) -> None:
    """Delete an organisation skill. Refused while a live version uses it."""
    await call.engine.store.configure(library.remove_from_organisation, name)


@endpoints.get("/api/agents/{agent}/skills", Access.READ)
async def list_private_skills(call: Call, agent: str) -> SkillList:
    """The agent's private skills, as its next publish would freeze them."""
    await call.engine.store.read(stored_agents.require, agent)
    return {"skills": await call.engine.store.read(library.find_all, agent)}


@endpoints.put("/api/agents/{agent}/skills/{name}", Access.EDIT, largest_body=package.LARGEST)
async def put_private_skill(call: Call, agent: str, name: str, body: bytes) -> Skill:
    """Create or replace a private skill. Customers get it once a draft with it in `skills` is published."""
    contents = await asyncio.to_thread(package.from_upload, body)
    return await call.engine.store.configure(library.save, name, contents, revisions.unchanged(call), agent)


@endpoints.delete("/api/agents/{agent}/skills/{name}", Access.EDIT)
async def delete_private_skill(call: Call, agent: str, name: str) -> None:
    """Delete a private skill. Refused while the live version uses it; older versions keep their copies."""
    await call.engine.store.configure(library.remove, name, agent)

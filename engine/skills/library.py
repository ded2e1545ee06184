"""The stored skills. Each function is one transaction, or a part of one."""

from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from engine.agents import stored_agents
from engine.base.ids import digest
from engine.errors import Conflict, NotFound
from engine.skills.package import Package
from engine.store import Use, resources
from engine.store.resources import Precondition
from engine.store.tables import NOW
from engine.store.tables.config import snapshots
from engine.store.tables.skills import skill_files, skills

SHARED = "skill"
PRIVATE = "private skill"
"""The kinds of `Use`."""

Scope = Literal["private", "organisation", "platform"]


class Skill(Struct):
    id: str
    """Changes with its content."""
    scope: Scope
    name: str
    description: str
    instructions: str
    files: list[str]
    left_out: list[str]
    """Files of the upload that the agent cannot read: those that are not Unicode text, or lie outside its folder."""
    updated_at: float


_SKILL = select(*(skills.c[name] for name in Skill.__struct_fields__)).order_by(skills.c.name)


def put(conn: Connection, scope: Scope, name: str, package: Package, agent: str | None = None) -> Skill:
    """Organisation and platform skills share their names: one takes the other's place."""
    skill_id = digest(msgspec.json.encode([scope, agent, name, package]))[:24]
    conn.execute(update(skills).where(_named(agent, name)).values(is_current=skills.c.id == skill_id))
    if not conn.scalar(select(skills.c.id).where(skills.c.id == skill_id)):
        row = {"id": skill_id, "scope": scope, "agent": agent, "name": name, "is_current": True, "updated_at": NOW}
        texts = {"description": package.description, "instructions": package.instructions}
        conn.execute(insert(skills).values(**row, **texts, files=list(package.files), left_out=package.left_out))
        if files := [{"skill_id": skill_id, "path": path, "text": text} for path, text in package.files.items()]:
            conn.execute(insert(skill_files), files)
    _drop_unused(conn, agent, name)
    return get(conn, name, agent)


def save(conn: Connection, name: str, package: Package, precondition: Precondition, agent: str | None = None) -> Skill:
    """Save what the team has uploaded: the agent's private skill or, without an agent, the organisation's."""
    if agent:
        stored_agents.require(conn, agent)
    else:
        _refuse_platform(conn, name)
    old = find(conn, name, agent)
    precondition("skill", name, old.updated_at if old else 0)
    return put(conn, "private" if agent else "organisation", name, package, agent)


def make_current(conn: Connection, agent: str, name: str, skill_id: str) -> None:
    """Bring back the form of a private skill that a version holds. With an id that names none, the skill is deleted."""
    conn.execute(update(skills).where(_named(agent, name)).values(is_current=skills.c.id == skill_id))
    _drop_unused(conn, agent, name)


def find(conn: Connection, name: str, agent: str | None = None) -> Skill | None:
    """The agent's private skill or, without an agent, the organisation's or the platform's."""
    row = conn.execute(_SKILL.where(_named(agent, name), skills.c.is_current)).first()
    return Skill(*row) if row else None


def get(conn: Connection, name: str, agent: str | None = None) -> Skill:
    if skill := find(conn, name, agent):
        return skill
    raise NotFound("not_found", f"There is no {PRIVATE if agent else SHARED} named {name!r}.")


def find_all(conn: Connection, agent: str | None = None) -> list[Skill]:
    return [Skill(*row) for row in conn.execute(_SKILL.where(skills.c.agent == agent, skills.c.is_current))]


def find_shared(conn: Connection, names: tuple[str, ...]) -> dict[str, Skill]:
    rows = conn.execute(_SKILL.where(skills.c.agent.is_(None), skills.c.name.in_(names)))
    return {row.name: Skill(*row) for row in rows}


def file_text(conn: Connection, skill_id: str, path: str) -> str | None:
    text: str | None = conn.scalar(select(skill_files.c.text).filter_by(skill_id=skill_id, path=path))
    return text


def remove(conn: Connection, name: str, agent: str | None = None) -> None:
    get(conn, name, agent)
    refuse_if_used(conn, name, agent)
    conn.execute(update(skills).where(_named(agent, name)).values(is_current=False))
    _drop_unused(conn, agent, name)


def remove_from_organisation(conn: Connection, name: str) -> None:
    _refuse_platform(conn, name)
    remove(conn, name)


def use_of(name: str, agent: str | None = None) -> Use:
    return Use(kind=PRIVATE, name=f"{agent}/{name}") if agent else Use(kind=SHARED, name=name)


def refuse_if_used(conn: Connection, name: str, agent: str | None = None) -> None:
    use = use_of(name, agent)
    resources.refuse_if_used(conn, use.kind, use.name, "deleted")


def _named(agent: str | None, name: str) -> ColumnElement[bool]:
    return (skills.c.agent == agent) & (skills.c.name == name)


def _refuse_platform(conn: Connection, name: str) -> None:
    if (skill := find(conn, name)) and skill.scope == "platform":
        raise Conflict("name_taken", f"{name!r} is a platform skill. Change it in the folder of STELLWERK_SKILLS_DIR.")


def _drop_unused(conn: Connection, agent: str | None, name: str) -> None:
    """Only a private skill is ever in a snapshot."""
    frozen = exists().where(snapshots.c.agent == skills.c.agent, snapshots.c.body.contains(skills.c.id))
    conn.execute(delete(skills).where(_named(agent, name), ~skills.c.is_current, ~frozen))

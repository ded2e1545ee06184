"""The tools that a profile's model is offered in turns, worked out without a turn."""

from typing import Any

from sqlalchemy import Connection, select

from engine.agents import Publisher, Snapshot, snapshots
from engine.base.ids import new_id
from engine.messages import built_in_channels
from engine.sessions import Session, Work
from engine.store import Store
from engine.store.tables import config as tables
from engine.tools import Toolbox
from engine.turns.abilities import Abilities
from engine.usage import Progress


async def by_agent(
    store: Store, publisher: Publisher, abilities: Abilities, profile: str
) -> dict[str, list[dict[str, Any]]]:
    """The tools of each live version, canary and draft that uses the profile. Equal sets of tools come once."""
    found: dict[str, list[dict[str, Any]]] = {}
    for title, snapshot in (await store.read(_users, publisher, profile)).items():
        if (tools := await _of(abilities, snapshot)) and tools not in found.values():
            found[title] = tools
    return found


def _users(conn: Connection, publisher: Publisher, profile: str) -> dict[str, Snapshot]:
    found = {}
    for row in conn.execute(select(tables.agents).order_by(tables.agents.c.name)).all():
        for snapshot_id in filter(None, (row.live_snapshot_id, row.canary_snapshot_id)):
            snapshot = snapshots.load(conn, snapshot_id)
            found[f"{row.name} (version {snapshot.version})"] = snapshot
        body, problems = publisher.freeze(conn, row.name)
        if not problems:
            found[f"{row.name} (draft)"] = Snapshot(new_id("draft"), row.name, None, body)
    return {title: snapshot for title, snapshot in found.items() if profile in snapshot.body.profiles}


async def _of(abilities: Abilities, snapshot: Snapshot) -> list[dict[str, Any]]:
    """The session is stored nowhere. A tool that only a verified customer would get is added with all its arguments."""
    session = Session(new_id("ses"), snapshot.agent, built_in_channels.DEBUG, new_id("test"))
    work = Work(session, snapshot, "reply", 0, new_id("rep"), 0, Progress())
    offers = [await ability.offer(work) for ability in abilities.serving(snapshot)]
    everyone_gets = {(tool.source, tool.name): tool for tool in (await abilities.offer(work)).tools}
    tools = (everyone_gets.get((tool.source, tool.name), tool) for offer in offers for tool in offer.tools)
    return Toolbox(tools).definitions

"""The arguments that an MCP server's tools had when an agent's pins for that server were last published."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection, select

from engine.base.ids import digest
from engine.store import upsert
from engine.store.tables.pins import known_arguments as table
from engine.tools.pins import schemas
from engine.tools.pins.schemas import Schema
from engine.tools.pins.settings import SourcePins


def fingerprint(pins: SourcePins) -> str:
    """A version with other pins has its own record, so that a rollback gains no argument that a later one pinned."""
    values = {
        tool: {path: pin.model_dump(exclude_none=True) for path, pin in its.items()} for tool, its in pins.items()
    }
    return digest(msgspec.json.encode(values, order="sorted"))


def paths_of(parameters: Schema) -> set[str]:
    return {each.path for each in schemas.fields(schemas.plain(parameters))}


def find(conn: Connection, agent: str, server: str, pins: str) -> dict[str, frozenset[str]]:
    """The paths, by tool."""
    rows = conn.execute(select(table.c.tool, table.c.paths).filter_by(agent=agent, server=server, pins=pins))
    return {tool: frozenset(paths) for tool, paths in rows}


def note(conn: Connection, agent: str, server: str, pins: str, tools: Mapping[str, Schema], *, anew: bool) -> None:
    for tool, parameters in tools.items():
        paths = sorted(paths_of(parameters))
        row = upsert(conn, table).values(agent=agent, server=server, pins=pins, tool=tool, paths=paths)
        if anew:
            conn.execute(row.on_conflict_do_update(index_elements=table.primary_key, set_={"paths": paths}))
        else:
            conn.execute(row.on_conflict_do_nothing())

"""The arguments that an MCP server's tools had when a version of an agent that pins them was published."""

from collections.abc import Iterable, Mapping

import msgspec
from sqlalchemy import Connection, literal, select

from engine.base.ids import digest
from engine.store import upsert
from engine.store.tables.pins import known_arguments as table
from engine.tools.pins import schemas
from engine.tools.pins.schemas import Schema
from engine.tools.pins.settings import SourcePins


def fingerprint(pins: SourcePins) -> str:
    """A record holds only for the same pins, so that no version inherits an argument that another one pinned."""
    values = {
        tool: {path: pin.model_dump(exclude_none=True) for path, pin in its.items()} for tool, its in pins.items()
    }
    return digest(msgspec.json.encode(values, order="sorted"))


def paths_of(parameters: Schema) -> set[str]:
    return {each.path for each in schemas.fields(schemas.plain(parameters))}


def find(conn: Connection, version: int, agent: str, server: str, pins: str) -> dict[str, frozenset[str]]:
    """The paths, by tool."""
    query = select(table.c.tool, table.c.paths).filter_by(agent=agent, version=version, server=server, pins=pins)
    return {tool: frozenset(paths) for tool, paths in conn.execute(query)}


def inherit(conn: Connection, version: int, agent: str, earlier: Iterable[int]) -> None:
    """Give a new version the records of earlier ones. For each tool, the first of them that has one counts."""
    columns = [literal(version) if column is table.c.version else column for column in table.c]
    for each in earlier:
        records = select(*columns).where(table.c.agent == agent, table.c.version == each)
        conn.execute(upsert(conn, table).from_select(list(table.c), records).on_conflict_do_nothing())


def note(
    conn: Connection, version: int, agent: str, server: str, pins: str, tools: Mapping[str, Schema], *, anew: bool
) -> None:
    for tool, parameters in tools.items():
        paths = sorted(paths_of(parameters))
        row = upsert(conn, table).values(agent=agent, version=version, server=server, pins=pins, tool=tool, paths=paths)
        if anew:
            conn.execute(row.on_conflict_do_update(index_elements=table.primary_key, set_={"paths": paths}))
        else:
            conn.execute(row.on_conflict_do_nothing())

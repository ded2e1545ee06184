"""A history keeps a passage as a reference, which gives the text only while the document still has it."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam

from engine.base.ids import digest
from engine.knowledge.contents import HITS, Hit, hit
from engine.messages import Reference
from engine.store.tables.knowledge import bases, documents, passages

_AT_ONCE = 200

_PLACE = (bases.c.name, documents.c.source, documents.c.name, passages.c.position)
_AT_PLACES = (
    HITS.join(bases, bases.c.id == documents.c.base_id)
    .add_columns(bases.c.name)
    .where(*(column.in_(bindparam(f"place{n}", expanding=True)) for n, column in enumerate(_PLACE)))
)


def to(found: Hit, number: int) -> Reference:
    return Reference(number, found.base, found.source, found.document, found.position, digest(found.text)[:12])


def follow(conn: Connection, references: Collection[Reference]) -> dict[Reference, Hit]:
    """The passages that are still there."""
    wanted, result = list(references), {}
    for start in range(0, len(wanted), _AT_ONCE):
        places = {each: (each.base, each.source, each.document, each.position) for each in wanted[start:][:_AT_ONCE]}
        values = {f"place{n}": list(set(column)) for n, column in enumerate(zip(*places.values(), strict=True))}
        hits = (hit(row[:-1], row[-1]) for row in conn.execute(_AT_PLACES, values))
        at = {(each.base, each.source, each.document, each.position): each for each in hits}
        for reference, place in places.items():
            if place in at and to(at[place], reference.number) == reference:
                result[reference] = at[place]
    return result

"""Named outside endpoints with credentials: profiles, MCP servers and channels are all held this way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Generic, Self, TypedDict, TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, delete, select

from engine.base.config import Config
from engine.errors import Conflict, NotFound
from engine.store.interface import upsert
from engine.store.query import Query
from engine.store.tables import NOW
from engine.store.tables.config import agents, resources, snapshots
from engine.store.vault import Vault

ORGANISATION = ""
"""The owner of all that is not an account's own."""

_TICK = 0.001
"""Two saves within one tick of the clock must still differ in `updated_at`."""

StoredSecrets = Callable[[], dict[str, Any]]
"""Opens the secrets that a save may keep. It is called only where one is needed, since they may be unreadable."""


class Resource(Config):
    resource_kind: ClassVar[str]
    """What it is called in messages and in the store, such as "MCP server"."""

    secret_fields: ClassVar[tuple[str, ...]] = ()
    """Optional fields that are stored encrypted. One that a save leaves out keeps its value."""

    @property
    def endpoint(self) -> str:
        """The URL that the secrets are sent to, and are bound to."""
        raise NotImplementedError

    @property
    def addresses(self) -> list[str]:
        """The URLs that the guard must allow before it is saved."""
        return [self.endpoint] if self.endpoint else []

    def with_kept(self, stored: StoredSecrets) -> Self:
        """Put in the stored secrets that this save leaves out."""
        omitted = set(self.secret_fields) - self.model_fields_set
        try:
            kept = stored() if omitted else {}
        except Conflict:  # They are unreadable. A save that brings any secret replaces them all.
            if len(omitted) == len(self.secret_fields):
                raise
            kept = {}
        return self.model_copy(update={field: kept[field] for field in omitted if field in kept})

    def completed(self, conn: Connection) -> Self:
        """Check or add what depends on the kept secrets or on other rows, just before saving."""
        return self

    def public(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=set(self.secret_fields))

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return list(self.public().items())


R = TypeVar("R", bound=Resource)

Precondition = Callable[[str, str, float], None]
"""Raises to refuse a save. It gets the kind, the name and the stored `updated_at`, which is 0 if there is none."""


class Use(Config):
    """Something that a snapshot depends on, and that must stay while the snapshot is live."""

    kind: str
    name: str
    url: str = ""


class Saved(TypedDict):
    """What a resource's view has beside its settings."""

    name: str
    secrets: list[str]
    """The secret fields that are set."""
    updated_at: float


@dataclass(frozen=True)
class Stored(Generic[R]):
    name: str
    value: R
    updated_at: float

    def view(self) -> dict[str, Any]:
        """For the admin API: says which secrets are set, and never what they are."""
        secrets = [field for field in self.value.secret_fields if getattr(self.value, field)]
        saved = Saved(name=self.name, secrets=secrets, updated_at=self.updated_at)
        return {"name": self.name, **self.value.public(), **saved}


def put(conn: Connection, vault: Vault, name: str, value: R, owner: str = ORGANISATION) -> Stored[R]:
    """Create or replace. Secrets do not follow a resource to another URL."""
    kind, url = value.resource_kind, value.endpoint
    old = conn.execute(select(resources).where(_is(kind, owner, name))).first()
    if old and old.url != url and owner == ORGANISATION:
        refuse_if_used(conn, kind, name, "pointed at another URL")
    value = value.with_kept(partial(_secrets, vault, old) if old and old.url == url else dict).completed(conn)
    secrets = value.model_dump(mode="json", include=set(value.secret_fields), exclude_none=True)
    row = {
        "url": url,
        "config": value.public(),
        "secrets": vault.seal(secrets, kind, owner, name, url, owner=owner),
        "updated_at": case((old.updated_at < NOW, NOW), else_=old.updated_at + _TICK) if old else NOW,
    }
    saved_at = conn.execute(
        upsert(conn, resources)
        .values(kind=kind, owner=owner, name=name, **row)
        .on_conflict_do_update(index_elements=resources.primary_key, set_=row)
        .returning(resources.c.updated_at)
    ).scalar_one()
    return Stored(name, value, saved_at)


def save(
    conn: Connection, vault: Vault, name: str, value: R, precondition: Precondition, owner: str = ORGANISATION
) -> Stored[R]:
    """`put` for an editor, who must not overwrite what somebody else has saved meanwhile."""
    precondition(value.resource_kind, name, updated_at(conn, value.resource_kind, name, owner))
    return put(conn, vault, name, value, owner)


def find(conn: Connection, vault: Vault, model: type[R], name: str, owner: str = ORGANISATION) -> Stored[R] | None:
    row = conn.execute(select(resources).where(_is(model.resource_kind, owner, name))).first()
    return _open(vault, model, row) if row else None


def get(conn: Connection, vault: Vault, model: type[R], name: str, owner: str = ORGANISATION) -> Stored[R]:
    if found := find(conn, vault, model, name, owner):
        return found
    raise _missing(model.resource_kind, name)


def find_all(conn: Connection, vault: Vault, model: type[R], owner: str = ORGANISATION) -> list[Stored[R]]:
    query = select(resources).where(resources.c.kind == model.resource_kind, resources.c.owner == owner)
    return [_open(vault, model, row) for row in conn.execute(query.order_by(resources.c.name))]


def names(conn: Connection, kind: str) -> list[str]:
    return sorted(conn.scalars(select(resources.c.name).filter_by(kind=kind, owner=ORGANISATION)))


_CONFIG = Query(select(resources.c.config).where(*(resources.c[n] == bindparam(n) for n in ("kind", "owner", "name"))))


def without_secrets(conn: Connection, model: type[R], name: str, owner: str = ORGANISATION) -> R | None:
    rows = _CONFIG(conn, {"kind": model.resource_kind, "owner": owner, "name": name})
    return model.parse(rows[0][0]) if rows else None


def remove(conn: Connection, kind: str, name: str, owner: str = ORGANISATION) -> None:
    if owner == ORGANISATION:
        refuse_if_used(conn, kind, name, "deleted")
    if not conn.execute(delete(resources).where(_is(kind, owner, name))).rowcount:
        raise _missing(kind, name)


def updated_at(conn: Connection, kind: str, name: str, owner: str = ORGANISATION) -> float:
    """When the resource was last saved, or 0 if it does not exist."""
    return conn.scalar(select(resources.c.updated_at).where(_is(kind, owner, name))) or 0


def refuse_if_used(conn: Connection, kind: str, name: str, action: str) -> None:
    for role, column in (("live version", agents.c.live_snapshot_id), ("canary", agents.c.canary_snapshot_id)):
        running = select(agents.c.name, snapshots.c.body).join(snapshots, snapshots.c.id == column)
        users = [
            agent
            for agent, body in conn.execute(running)
            if any((use["kind"], use["name"]) == (kind, name) for use in msgspec.json.decode(body)["uses"])
        ]
        if users:
            message = f"The {kind} {name!r} cannot be {action}: the {role} of {', '.join(users)} uses it."
            raise Conflict("in_use", message, agents=users)


def is_intact(conn: Connection, use: Use) -> bool:
    """Whether a resource that an old snapshot used is still there, at the same URL."""
    url: str | None = conn.scalar(select(resources.c.url).where(_is(use.kind, ORGANISATION, use.name)))
    return url == use.url


def _is(kind: str, owner: str, name: str) -> ColumnElement[bool]:
    return (resources.c.kind == kind) & (resources.c.owner == owner) & (resources.c.name == name)


def _open(vault: Vault, model: type[R], row: Row[Any]) -> Stored[R]:
    value = model.parse({**row.config, **_secrets(vault, row)})
    if value.endpoint != row.url:
        raise _altered(row)
    return Stored(row.name, value, row.updated_at)


def _secrets(vault: Vault, row: Row[Any]) -> dict[str, Any]:
    try:
        return vault.unseal(row.secrets, row.kind, row.owner, row.name, row.url, owner=row.owner)
    except InvalidTag:
        raise _altered(row) from None


def _altered(row: Row[Any]) -> Conflict:
    message = f"The {row.kind} {row.name!r} was altered in the database. Save it again, with its secrets."
    return Conflict("secret_unreadable", message)


def _missing(kind: str, name: str) -> NotFound:
    return NotFound("not_found", f"There is no {kind} named {name!r}.")

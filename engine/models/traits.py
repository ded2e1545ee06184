"""What was learnt about a model. All replicas share it, and read it from memory until it changes."""

import logging
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from engine.base.ids import digest
from engine.errors import Unavailable
from engine.models.profiles import Profile
from engine.store import Store, upsert
from engine.store.tables.models import model_traits

log = logging.getLogger(__name__)


class Traits(Struct, frozen=True, omit_defaults=True):
    alternating: bool = False
    """The model has refused our order of roles, and gets the strictest one."""
    opens_with_thinking: bool | None = None
    """The model's text begins with thinking that has no opening tag. None while no answer has told."""
    window: int | None = None
    """The model's server silently cuts a prompt of more tokens."""
    takes: int = 0
    takes_until: float = 0
    """Up to that time, a prompt of `takes` tokens is trusted to arrive whole."""


async def of(store: Store, profile: Profile) -> Traits:
    traits: Traits = await store.lookup(_find, _key(profile))
    return traits


async def learn(store: Store, profile: Profile, **changes: Any) -> None:
    known = await of(store, profile)
    if msgspec.structs.replace(known, **changes) != known:
        try:
            await store.configure(_save, _key(profile), changes)
        except Unavailable as error:
            log.warning("What was learnt about %s could not be stored: %s", profile.model, error)


def _key(profile: Profile) -> str:
    """Parameters can switch thinking off, so one profile must not speak for another that has other ones."""
    if not profile.parameters:
        return profile.provider
    return f"{profile.provider}-{digest(msgspec.json.encode(profile.parameters, order='sorted').decode())[:12]}"


def _find(conn: Connection, key: str) -> Traits:
    return msgspec.convert(conn.scalar(select(model_traits.c.traits).filter_by(model=key)) or {}, Traits)


def _save(conn: Connection, key: str, changes: dict[str, Any]) -> None:
    row = {"traits": msgspec.structs.replace(_find(conn, key), **changes)}
    statement = upsert(conn, model_traits).values(model=key, **row)
    conn.execute(statement.on_conflict_do_update(index_elements=["model"], set_=row))

"""What the staff and the Open API do with contacts. Each method that writes is one transaction."""

from collections.abc import Mapping

from msgspec.structs import replace
from sqlalchemy import Connection

from engine.agents import Definition, Value, stored_agents
from engine.contacts import attributes, definitions, directory, identities, links, traces
from engine.contacts.attributes import Source, Stored
from engine.contacts.directory import Contact
from engine.contacts.identities import Identity
from engine.errors import NotFound
from engine.sessions import Locked
from engine.store import Store


class ContactBook:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def describe(self, contact: str) -> Contact:
        return await self._store.read(directory.describe, contact)

    async def agents_of(self, contact: str) -> set[str]:
        return {each.agent for each in await self._store.read(identities.of_contact, contact)}

    async def enrol(self, reference: str) -> str:
        """The id of the contact for which a contact's or session's id stands. It is made if there is none yet."""
        return await self._store.write(_enrol, reference)

    async def of_identity(self, identity: Identity, create: bool | None) -> str:
        """The id of the identity's contact. Of an identity that has left no trace, `create` decides.

        If it is None, one is made unless somebody elsewhere has the id, since the channel is then likely a mistake.
        """
        return await self._store.write(_of_identity, identity, create)

    async def attribute_definitions(self) -> tuple[dict[str, Definition], list[str]]:
        """The attributes that any agent defines, and the names of those that fill a pin."""
        defined = {name: some[0] for name, some in (await self._store.read(definitions.defined)).items()}
        return defined, sorted(await self._store.read(definitions.pinned))

    async def set_values(self, contact: str, values: Mapping[str, Value | None], source: Source) -> None:
        await self._store.write(definitions.set_values, contact, values, source)

    async def user_values(self, user: Identity) -> dict[str, Stored]:
        """The values of the attributes that the identity's own agent defines."""
        return await self._store.read(_user_values, user)

    async def set_user_values(self, user: Identity, values: Mapping[str, Value | None]) -> dict[str, Stored]:
        """Set values for a user of the Open API, who need not have written yet. Gives the `user_values`."""

        def write(conn: Connection) -> dict[str, Stored]:
            definitions.set_values(conn, identities.ensure(conn, user), values, "api", user.agent)
            return _user_values(conn, user)

        return await self._store.write(write)

    async def link(self, contact: str, other: str) -> None:
        await self._store.write(links.link, contact, other)

    async def unlink(self, contact: str, identity: Identity, archived_key_events: list[str]) -> str:
        """Make the identity a contact of its own, and give that contact's id."""
        return await self._store.write(links.unlink, contact, identity, archived_key_events)

    async def new_link_code(self, whom: str | Identity) -> tuple[str, float]:
        """A single-use code that links a chat to the contact, and when it expires."""
        return await self._store.write(links.new_code, whom)


def _enrol(conn: Connection, reference: str) -> str:
    if not (trace := traces.follow(conn, reference)):
        identities.require(conn, reference, lock=False)
        return reference
    if isinstance(trace.whom, Identity):
        return identities.ensure(conn, trace.whom, trace.name)
    return identities.ensure(conn, Locked.by_id(conn, trace.whom.id).session)


def _of_identity(conn: Connection, wanted: Identity, create: bool | None) -> str:
    stored_agents.require(conn, wanted.agent)
    if create or identities.find(conn, wanted) or traces.is_in_a_group(conn, wanted):
        return identities.ensure(conn, wanted)
    known = traces.with_user_id(conn, wanted.user_id)
    for identity in (wanted, replace(wanted, verified=not wanted.verified)):  # A widget has both kinds of people.
        if identity in known:
            return identities.ensure(conn, identity)
    if known or create is False:
        places = ", ".join(sorted({f"{each.channel} (agent {each.agent})" for each in known}))
        hint = f" It is known on {places}." if places else ""
        raise NotFound("unknown_person", f"Nobody has this ID on {wanted.channel} (agent {wanted.agent}).{hint}")
    return identities.ensure(conn, wanted)


def _user_values(conn: Connection, user: Identity) -> dict[str, Stored]:
    contact, defined = identities.find(conn, user), definitions.defined(conn, user.agent)
    stored = attributes.stored(conn, contact) if contact else {}
    return {name: value for name, value in stored.items() if name in defined}

"""What the staff and the Open API do with contacts. Each method that writes is one transaction."""

from collections.abc import Mapping

from sqlalchemy import Connection

from engine.agents import Definition, Value, stored_agents
from engine.contacts import attributes, definitions, directory, identities, links
from engine.contacts.attributes import Source, Stored
from engine.contacts.directory import Contact, ListedContact
from engine.contacts.identities import Identity
from engine.sessions import Locked
from engine.store import Store


class ContactBook:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def search(self, text: str | None, limit: int, before: str | None) -> list[ListedContact]:
        return await self._store.read(directory.search, text, limit, before)

    async def require(self, contact: str) -> None:
        await self._store.read(identities.require, contact, lock=False)

    async def describe(self, contact: str) -> Contact:
        return await self._store.read(directory.describe, contact)

    async def agents_of(self, contact: str) -> set[str]:
        return {each.agent for each in await self._store.read(identities.of_contact, contact)}

    async def of_session(self, session_id: str) -> str:
        """The id of the session's contact, which is made if there is none yet."""
        return await self._store.write(lambda conn: identities.ensure(conn, Locked.by_id(conn, session_id).session))

    async def of_identity(self, identity: Identity) -> str:
        """The id of the identity's contact, which is made if there is none yet."""

        def ensure(conn: Connection) -> str:
            stored_agents.require(conn, identity.agent)
            return identities.ensure(conn, identity)

        return await self._store.write(ensure)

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


def _user_values(conn: Connection, user: Identity) -> dict[str, Stored]:
    contact, defined = identities.find(conn, user), definitions.defined(conn, user.agent)
    stored = attributes.stored(conn, contact) if contact else {}
    return {name: value for name, value in stored.items() if name in defined}

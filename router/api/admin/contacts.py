"""Contacts, their attributes and their links."""

from typing import Literal, Self, TypedDict

from msgspec import Struct
from pydantic import ConfigDict, Field, RootModel, model_validator
from sqlalchemy import Connection

from channels.config import Channel
from engine.agents import AttributeName, Definition, Value, stored_agents
from engine.base.config import Config, Name
from engine.base.pages import Paged, cut
from engine.contacts import Contact, Identity, attributes, definitions, directory, identities, links
from engine.contacts.attributes import Source, Stored
from engine.contacts.directory import ListedContact
from engine.errors import NotFound
from engine.messages import built_in_channels
from engine.sessions import Locked
from engine.store import resources
from router.accounts.members import Access
from router.api.admin.archives import key_events_opened_in
from router.api.admin.sessions import agent_session
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.routing.invitations import Invitation, invite

endpoints = Endpoints()


class Values(RootModel[dict[AttributeName, Value | None]]):
    """By attribute. Null removes a value, and those left out stay."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)


class ContactQuery(Paged):
    q: str | None = Field(None, max_length=200)
    """Part of a name, a channel's id for the person, an attribute's value or an address that was left."""


class Whom(Config):
    session: str | None = Field(None, max_length=200)
    """The person in this session. Otherwise, give `channel` and `user_id`."""
    channel: Name | Literal["@api"] | None = None
    """A channel's name, or `@api` for the Open API."""
    agent: Name | None = None
    """Needed for the Open API. Otherwise it is the channel's."""
    user_id: str | None = Field(None, min_length=1, max_length=200)
    """What the channel calls the person: for a widget, the `sub` of the signed identity."""

    @model_validator(mode="after")
    def _names_somebody(self) -> Self:
        if bool(self.session) == bool(self.channel and self.user_id) or (
            self.channel == built_in_channels.API and not self.agent
        ):
            raise ValueError("give either session, or channel and user_id; with the channel @api, agent too")
        return self


class Other(Config):
    contact: str = Field(max_length=200)
    """It ceases to exist, and all that it has moves over."""


class OneIdentity(Config):
    agent: Name
    channel: str = Field(max_length=200)
    user_id: str = Field(max_length=200)
    verified: bool


class Contacts(Struct, omit_defaults=True):
    contacts: list[ListedContact]
    before: str | None = None


class Definitions(Struct):
    attributes: dict[str, Definition]
    pinned: list[str]
    """Those that fill a tool's pin. Changing them needs the right `edit`."""


class UserAttributes(TypedDict):
    attributes: dict[str, Stored]


@endpoints.get("/api/contacts", Access.DESK)
async def list_contacts(call: Call, query: ContactQuery) -> Contacts:
    """Those of whom something is kept beyond their sessions, newest first."""
    found = await call.engine.store.read(directory.search, query.q, query.limit + 1, query.before)
    return Contacts(*cut(found, query.limit))


@endpoints.post("/api/contacts", Access.DESK)
async def open_contact(call: Call, body: Whom) -> Contact:
    """Find the contact of a session or of a channel's user. It is made if there is none yet."""
    if body.session:
        await agent_session(call, body.session)
    return await get_contact(call, await call.engine.store.write(_ensure, body))


@endpoints.get("/api/contacts/{id}", Access.DESK)
async def get_contact(call: Call, id: str) -> Contact:
    """With its attributes, and its latest 100 key events and sessions."""
    return await call.engine.store.read(directory.describe, id)


@endpoints.get("/api/attributes", Access.DESK)
async def list_attributes(call: Call) -> Definitions:
    """What any agent defines, in its live version or its draft."""
    defined = {name: some[0] for name, some in (await call.engine.store.read(definitions.defined)).items()}
    return Definitions(defined, sorted(await call.engine.store.read(definitions.pinned)))


@endpoints.put("/api/contacts/{id}/attributes", Access.DESK)
async def set_attributes(call: Call, id: str, body: Values) -> Contact:
    """They count as verified, and hold from the next turn. One that fills a pin needs the right `edit` too."""
    member = call.member
    source: Source = "desk" if Access.EDIT not in member.rights else "staff" if member.email else "api"
    await call.engine.store.write(definitions.set_values, id, body.root, source)
    call.noted["fields"] = sorted(body.root)
    return await get_contact(call, id)


@endpoints.post("/api/contacts/{id}/link", Access.EDIT)
async def link_contacts(call: Call, id: str, body: Other) -> Contact:
    """Say that another contact is the same person."""
    await call.engine.store.write(links.link, id, body.contact)
    call.noted["contact"] = body.contact
    return await get_contact(call, id)


@endpoints.post("/api/contacts/{id}/unlink", Access.DESK)
async def unlink_identity(call: Call, id: str, body: OneIdentity) -> Contact:
    """Make one identity a new contact, with its sessions and the key events opened in them. Gives that contact."""
    store, identity = call.engine.store, Identity(**body.model_dump())
    archived = await store.read(links.archives_under, identity)
    opened = [each for session_id in archived for each in await key_events_opened_in(call, session_id)]
    return await get_contact(call, await store.write(links.unlink, id, identity, opened))


@endpoints.post("/api/contacts/{id}/invitation", Access.EDIT)
async def invite_contact(call: Call, id: str) -> Invitation:
    """A single-use link with which the person links a chat on Telegram or Slack to this contact."""
    known = await call.engine.store.read(identities.of_contact, id)
    return await invite(call.engine, call.app.channels, id, {each.agent for each in known})


@endpoints.get("/v1/users/{user}/attributes", Access.KEY)
async def get_user_attributes(call: Call, user: str) -> UserAttributes:
    """The values of this agent's attributes for one of your users."""
    return {"attributes": await call.engine.store.read(_values, _user(call, user))}


@endpoints.put("/v1/users/{user}/attributes", Access.KEY)
async def set_user_attributes(call: Call, user: str, body: Values) -> UserAttributes:
    """They count as verified. The user need not have written yet."""
    identity = _user(call, user)

    def write(conn: Connection) -> dict[str, Stored]:
        definitions.set_values(conn, identities.ensure(conn, identity), body.root, "api", identity.agent)
        return _values(conn, identity)

    return {"attributes": await call.engine.store.write(write)}


@endpoints.post("/v1/users/{user}/invitation", Access.KEY)
async def invite_user(call: Call, user: str) -> Invitation:
    """A single-use link with which your user links their chat on Telegram or Slack."""
    return await invite(call.engine, call.app.channels, _user(call, user), {call.key.agent})


def _user(call: Call, user: str) -> Identity:
    return Identity(call.key.agent, built_in_channels.API, user, verified=True)


def _values(conn: Connection, identity: Identity) -> dict[str, Stored]:
    contact, defined = identities.find(conn, identity), definitions.defined(conn, identity.agent)
    return (
        {name: value for name, value in attributes.stored(conn, contact).items() if name in defined} if contact else {}
    )


def _ensure(conn: Connection, whom: Whom) -> str:
    if whom.session:
        return identities.ensure(conn, Locked.by_id(conn, whom.session).session)
    assert whom.channel and whom.user_id
    channel = resources.without_secrets(conn, Channel, whom.channel)
    if not (channel or whom.channel == built_in_channels.API):
        raise NotFound("not_found", f"There is no channel named {whom.channel!r}.")
    agent = stored_agents.require(conn, whom.agent or (channel.agent if channel else "")).name
    return identities.ensure(conn, Identity(agent, whom.channel, whom.user_id, not channel or channel.kind == "widget"))

"""Contacts, their attributes and their links."""

from typing import Literal, Self

from msgspec import Struct
from pydantic import Field, model_validator

from channels.config import Channel
from engine.agents import Definition
from engine.base.config import Config, Name
from engine.base.pages import Paged
from engine.contacts import (
    Contact,
    Identity,
    Source,
)
from engine.errors import NotFound
from engine.messages import built_in_channels
from engine.search import people
from engine.search.people import Contacts
from engine.store import resources
from router.accounts.members import Access
from router.api.attribute_values import Values
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.routing.invitations import Invitation, invite

endpoints = Endpoints()


class ContactQuery(Paged):
    q: str | None = Field(None, max_length=200)
    """Part of a name, a channel's id for the person, an attribute's value or an address that was left.

    Or words by which the search of sessions finds one of theirs.
    """


class Whom(Config):
    session: str | None = Field(None, max_length=200)
    """The person in this session. Otherwise, give `channel` and `user_id`."""
    channel: Name | Literal["@api"] | None = None
    """A channel's name, or `@api` for the Open API."""
    agent: Name | None = None
    """Needed for the Open API. Otherwise it is the channel's."""
    user_id: str | None = Field(None, min_length=1, max_length=200)
    """What the channel calls the person: for a widget, the `sub` of the signed identity."""
    create: bool | None = None
    """Whether to make a contact for an id that is unknown here. By default, only if no other channel knows it."""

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


class Definitions(Struct):
    attributes: dict[str, Definition]
    pinned: list[str]
    """Those that fill a tool's pin. Changing them needs the right `edit`."""


@endpoints.get("/api/contacts", Access.DESK)
async def list_contacts(call: Call, query: ContactQuery) -> Contacts:
    """Those of whom something is kept beyond their sessions, newest first.

    A search also finds everyone else who has written, and may give a person again on a later page.
    """
    return await call.engine.store.read(people.find, (query.q or "").strip(), query.limit, query.before)


@endpoints.post("/api/contacts", Access.DESK)
async def open_contact(call: Call, body: Whom) -> Contact:
    """Find the contact of a session or of a channel's user. 404 `unknown_person` says where else the id is known."""
    contacts = call.engine.contacts
    if body.session:
        await call.engine.agent_session(body.session)
        return await contacts.describe(await contacts.enrol(body.session))
    return await contacts.describe(await contacts.of_identity(await _identity(call, body), body.create))


@endpoints.get("/api/contacts/{id}", Access.DESK)
async def get_contact(call: Call, id: str) -> Contact:
    """With its attributes, and its latest 100 key events and sessions. A session's id stands for its contact."""
    return await call.engine.contacts.describe(id)


@endpoints.get("/api/attributes", Access.DESK)
async def list_attributes(call: Call) -> Definitions:
    """What any agent defines, in its live version or its draft."""
    return Definitions(*await call.engine.contacts.attribute_definitions())


@endpoints.put("/api/contacts/{id}/attributes", Access.DESK)
async def set_attributes(call: Call, id: str, body: Values) -> Contact:
    """They count as verified, and hold from the next turn. One that fills a pin needs the right `edit` too."""
    member = call.member
    source: Source = "desk" if Access.EDIT not in member.rights else "staff" if member.email else "api"
    await call.engine.contacts.set_values(await call.engine.contacts.enrol(id), body.root, source)
    call.noted["fields"] = sorted(body.root)
    return await get_contact(call, id)


@endpoints.post("/api/contacts/{id}/link", Access.EDIT)
async def link_contacts(call: Call, id: str, body: Other) -> Contact:
    """Say that another contact is the same person."""
    contact, other = [await call.engine.contacts.enrol(each) for each in (id, body.contact)]
    await call.engine.contacts.link(contact, other)
    call.noted["contact"] = other
    return await get_contact(call, contact)


@endpoints.post("/api/contacts/{id}/unlink", Access.DESK)
async def unlink_identity(call: Call, id: str, body: OneIdentity) -> Contact:
    """Make one identity a new contact, with its sessions and the key events opened in them. Gives that contact."""
    identity = Identity(**body.model_dump())
    archived = await call.engine.archiver.key_events_of(identity)
    return await get_contact(call, await call.engine.contacts.unlink(id, identity, archived))


@endpoints.post("/api/contacts/{id}/invitation", Access.EDIT)
async def invite_contact(call: Call, id: str) -> Invitation:
    """A single-use link with which the person links a chat on Telegram or Slack to this contact."""
    contact = await call.engine.contacts.enrol(id)
    return await invite(call.engine.contacts, call.app.channels, contact, await call.engine.contacts.agents_of(contact))


async def _identity(call: Call, whom: Whom) -> Identity:
    """Only the Open API and the widget vouch for who a user is."""
    assert whom.channel and whom.user_id
    channel = await call.engine.store.read(resources.without_secrets, Channel, whom.channel)
    if not (channel or whom.channel == built_in_channels.API):
        raise NotFound("not_found", f"There is no channel named {whom.channel!r}.")
    agent = whom.agent or (channel.agent if channel else "")
    return Identity(agent, whom.channel, whom.user_id, not channel or channel.kind == "widget")

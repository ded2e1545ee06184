"""Contacts' key events, for the staff."""

from msgspec import Struct

from engine.agents import Type
from engine.base.config import Config, Name
from engine.base.pages import Paged, cut
from engine.contacts import KeyEvent, ListedKeyEvent, key_events
from engine.contacts.key_events import Priority, Status, Summary
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class NewKeyEvent(Config):
    agent: Name
    """The one that will know of it."""
    type: Type
    summary: Summary
    priority: Priority = "normal"
    status: Status = "open"


class KeyEventChanges(Config):
    """What is left out stays."""

    type: Type | None = None
    summary: Summary | None = None
    summary_was: str | None = None
    """The summary as you read it. If it is another by now, the answer is 409 `changed_meanwhile`."""
    priority: Priority | None = None
    status: Status | None = None


class KeyEventQuery(Paged):
    agent: Name | None = None
    status: Status | None = None
    """By default, all but the resolved."""


class KeyEvents(Struct, omit_defaults=True):
    key_events: list[ListedKeyEvent]
    before: str | None = None


@endpoints.get("/api/key-events", Access.DESK)
async def list_key_events(call: Call, query: KeyEventQuery) -> KeyEvents:
    """Of all contacts, newest first."""
    found = await call.engine.store.read(key_events.page, query.agent, query.status, query.limit + 1, query.before)
    return KeyEvents(*cut(found, query.limit))


@endpoints.post("/api/contacts/{id}/key-events", Access.DESK)
async def open_key_event(call: Call, id: str, body: NewKeyEvent) -> KeyEvent:
    """The agent knows of it from its next turn."""
    contact = await call.engine.contacts.enrol(id)
    return await call.engine.store.write(key_events.add_by_staff, contact, **body.model_dump())


@endpoints.put("/api/key-events/{id}", Access.DESK)
async def change_key_event(call: Call, id: str, body: KeyEventChanges) -> KeyEvent:
    """Change or resolve it. A summary that you send counts as verified."""
    fields = body.model_dump(exclude_none=True, exclude={"summary_was"})
    return await call.engine.store.write(key_events.change_by_staff, id, body.summary_was, **fields)


@endpoints.delete("/api/key-events/{id}", Access.DESK)
async def delete_key_event(call: Call, id: str) -> None:
    """For one that was opened by mistake."""
    await call.engine.store.write(key_events.remove, id)

"""The contact's key events: the unresolved ones are in the prompt, and the agent opens and updates them by tool."""

from typing import Any, get_args

import msgspec
from sqlalchemy import Connection

from engine.agents import Draft
from engine.base.text import BYTES_PER_TOKEN, shorten, storable
from engine.contacts import KeyEvent, identities, key_events
from engine.contacts.key_events import LONGEST_SUMMARY, MOST_UNRESOLVED, Priority, Status
from engine.errors import Conflict, NotFound
from engine.sessions import Locked, Session, Transact, Work
from engine.store import Store
from engine.store.tables.contacts import key_events as table
from engine.turns import Ability, Offer, briefing, fenced_tool

SHARE_OF_CONTEXT = 0.1

_HEAD = (
    "Key events are this person's matters that outlast a conversation. Open one for anything that is not settled, "
    "and keep it up to date, so that they never have to repeat themselves."
)
_WHERE = (
    "A briefing gives each that is unresolved. "
    "The team wrote the verified ones, and any other may be only the person's own word."
)
_KEY = "key event "


class KeyEvents(Ability):
    name = "key_events"
    tool_names = ("open_key_event", "update_key_event")

    def __init__(self, store: Store, transact: Transact) -> None:
        self._store = store
        self._transact = transact

    def is_on(self, draft: Draft) -> bool:
        return draft.key_events is not None

    async def offer(self, work: Work) -> Offer:
        if work.session.is_group or not (settings := work.snapshot.draft.key_events):
            return Offer()
        told = {key.removeprefix(_KEY) for key in briefing.facts_in(work.history) if key.startswith(_KEY)}
        events = await self._store.read(_in_view, work.session, told)
        each = int(work.snapshot.room * SHARE_OF_CONTEXT / max(len(events), 1))
        facts = {_KEY + event.id: _line(event, max(each, 200 // BYTES_PER_TOKEN)) for event in events}
        prompt = "\n".join(filter(None, [_HEAD, settings.instructions, _WHERE]))
        text = {"type": "string", "pattern": r"\S"}
        fields = {
            "type": {"type": "string", "enum": settings.types} if settings.types else {**text, "maxLength": 60},
            "summary": {**text, "maxLength": LONGEST_SUMMARY, "description": "All that matters, in a few sentences."},
            "priority": {"type": "string", "enum": list(get_args(Priority))},
        }
        status = {"type": "string", "enum": list(get_args(Status)), "description": "pending: it waits for the person."}
        changes = {"id": {"type": "string", "maxLength": 64}, **fields, "status": status}
        tools = [
            fenced_tool(
                self._transact, work, "open_key_event", "Open a key event.", fields, ["type", "summary"], _open
            ),
            fenced_tool(
                self._transact, work, "update_key_event", "Edit or resolve a key event.", changes, ["id"], _update
            ),
        ]
        return Offer(prompt, tools, facts=facts)


def _unresolved(conn: Connection, session: Session) -> list[KeyEvent]:
    contact = identities.find(conn, session)
    return key_events.unresolved(conn, contact, session.agent) if contact else []


def _in_view(conn: Connection, session: Session, told: set[str]) -> list[KeyEvent]:
    """The unresolved key events, and those that were `told` to the model and have been resolved since."""
    events = _unresolved(conn, session)
    if (rest := told - {event.id for event in events}) and (contact := identities.find(conn, session)):
        events += key_events.where(conn, table.c.contact_id == contact, table.c.id.in_(rest))
    return events


def _line(event: KeyEvent, summary_tokens: int) -> str:
    shown = {name: getattr(event, name) for name in ("id", "type", "priority", "status", "verified")}
    return f"Key event {msgspec.json.encode(shown | {'summary': shorten(event.summary, summary_tokens)}).decode()}"


def _open(locked: Locked, arguments: dict[str, Any]) -> str:
    conn, session, fields = locked.conn, locked.session, _cleaned(arguments)
    assert session.agent
    contact, unresolved = identities.ensure(conn, session), _unresolved(conn, session)
    for event in unresolved:
        if (event.type, event.summary) == (fields["type"], fields["summary"]):
            return f"It is open already, as {event.id}."
    if len(unresolved) >= MOST_UNRESOLVED:
        raise Conflict("too_many_key_events", f"{MOST_UNRESOLVED} are unresolved. Update or resolve one of those.")
    return f"Opened as {key_events.add(conn, contact, session.agent, opened_in=session.id, **fields).id}."


def _update(locked: Locked, arguments: dict[str, Any]) -> str:
    conn, session, fields = locked.conn, locked.session, _cleaned(arguments)
    theirs = (table.c.contact_id == identities.ensure(conn, session), table.c.agent == session.agent)
    if not (found := key_events.where(conn, *theirs, table.c.id == fields.pop("id"))):
        raise NotFound("not_found", "This person has no key event with that id.")
    if found[0].reason and fields.get("status", found[0].status) != found[0].status:
        raise Conflict("for_staff", "This one waits for the staff, and only they can change its status.")
    fields = {name: value for name, value in fields.items() if value != getattr(found[0], name)}
    if found[0].verified and fields.keys() & {"type", "summary"}:
        raise Conflict(
            "for_staff", "The team wrote this one, and only they can reword it. Open another for what is new."
        )
    key_events.change(conn, found[0].id, **fields)
    return "Updated."


def _cleaned(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: storable(value).strip() for name, value in arguments.items()}

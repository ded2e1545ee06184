"""What replicas tell each other through Redis. Any note may be lost: the database has all that must last."""

from typing import Any, Self

import msgspec
from msgspec import Raw, Struct

from engine.events import COMMITTED, Activity, Event
from engine.sessions.work import Session

_SHAPES: dict[str, Any] = {**COMMITTED, "activity": Activity}


class Pulse(Struct, array_like=True):
    """The columns of a session that its turn and its watchers must keep up with."""

    id: str
    fence: int
    reply_id: str | None
    stopping: bool
    waiting: int
    last_event: int
    quiet_until: float
    updated_at: float

    @classmethod
    def of(cls, s: Session) -> Self:
        return cls(s.id, s.fence, s.reply_id, s.stopping, s.waiting, s.last_event, s.quiet_until, s.updated_at)


class _Note(Struct, array_like=True, tag=True):
    pass


class Happened(_Note):
    """A session's events and, if they were committed, what it is like after them."""

    session_id: str
    events: Raw
    pulse: Pulse | None = None
    ended: str | None = None


class Wrote(_Note):
    """More of a running reply, or all of it. `number` counts the turn's writes, so that a gap shows."""

    session_id: str
    reply_id: str
    fence: int
    number: int
    text: str
    whole: bool


class Asked(_Note):
    """A watcher needs the whole text of the session's running reply."""

    session_id: str


class HandedOn(_Note):
    """There are turns to take over."""


Note = Happened | Wrote | Asked | HandedOn


def pack(events: list[Event]) -> Raw:
    """Only a replica on which somebody watches the session unpacks them."""
    return Raw(msgspec.msgpack.encode([(event.name, event.data, event.id) for event in events]))


def unpack(events: Raw) -> list[Event]:
    return [
        Event(name, msgspec.convert(data, _SHAPES.get(name, Any)), event_id)
        for name, data, event_id in msgspec.msgpack.decode(events)
    ]

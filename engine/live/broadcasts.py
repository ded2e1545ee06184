"""What replicas tell each other through Redis. Any broadcast may be lost: the database has all that must last."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from engine.messages import COMMITTED, Activity, Event
from engine.sessions import Pulse

_SHAPES: dict[str, Any] = {**COMMITTED, "activity": Activity}


class _Broadcast(Struct, array_like=True, tag=True):
    pass


class Happened(_Broadcast):
    """A session's events and, if they were committed, what it is like after them."""

    session_id: str
    events: Raw
    pulse: Pulse | None = None
    ended: str | None = None


class Wrote(_Broadcast):
    """More of a running reply, or all of it. `number` counts the turn's writes, so that a gap shows."""

    session_id: str
    reply_id: str
    fence: int
    number: int
    text: str
    whole: bool


class Asked(_Broadcast):
    """A watcher needs the whole text of the session's running reply."""

    session_id: str


class HandedOn(_Broadcast):
    """There are turns to take over."""


Broadcast = Happened | Wrote | Asked | HandedOn


def pack(events: list[Event]) -> Raw:
    """Only a replica on which somebody watches the session unpacks them."""
    return Raw(msgspec.msgpack.encode([(event.name, event.data, event.id) for event in events]))


def unpack(events: Raw) -> list[Event]:
    return [
        Event(name, msgspec.convert(data, _SHAPES.get(name, Any)), event_id)
        for name, data, event_id in msgspec.msgpack.decode(events)
    ]

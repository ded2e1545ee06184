"""How a caller gets a message's reply and a session's events. Every chat over HTTP answers through these."""

from collections.abc import AsyncIterator, Container
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from starlette.responses import Response

from engine.base.text import whole_number
from engine.errors import Invalid, Problem, TooLarge, Upstream
from engine.live import AwaitedReply
from engine.messages import COMMITTED, PUBLIC, Activity, Event, Failure, Receipt, Reply, Text
from engine.sessions import Session
from router.http.endpoints import Call
from router.http.responses import HEARTBEAT, EventStream, error_body, frame, json_response

ResponseMode = Literal["blocking", "streaming", "async"]

TEAM = PUBLIC | {"activity", "prompt"}
"""The events that a member of the team sees."""


class Answered(Struct):
    receipt: Receipt
    reply: Reply | None
    """Null if the staff have the session."""


class Accepted(Struct):
    receipt: Receipt


class ErrorDetail(Struct):
    code: str
    message: str


class FailedReply(Struct, omit_defaults=True):
    error: ErrorDetail
    reply_id: str
    receipt: Receipt | None = None


TEAM_EVENTS = COMMITTED | {"delta": Text, "reset": Text, "error": FailedReply, "activity": Activity}
PUBLIC_EVENTS = {name: shape for name, shape in TEAM_EVENTS.items() if name in PUBLIC}


class Stopped(Struct):
    stopped: bool
    """Whether a turn was running."""


async def respond(awaited: AwaitedReply, mode: ResponseMode, visible: Container[str] = PUBLIC) -> Response:
    if mode == "streaming":
        return EventStream(_reply_frames(awaited, visible), awaited.feed)
    if mode == "async":
        awaited.feed.close()
        return json_response(Accepted(awaited.receipt), 202)
    reply = await wait_for_reply(awaited)
    return json_response(Answered(awaited.receipt, reply))


async def wait_for_reply(awaited: AwaitedReply) -> Reply | None:
    await awaited.wait()
    if isinstance(awaited.outcome, Failure):
        raise failure_problem(awaited.outcome, awaited.receipt)
    return awaited.outcome


def failure_problem(failure: Failure, receipt: Receipt) -> Problem:
    kind = TooLarge if failure.code == "context_too_small" else Upstream
    return kind(failure.code, failure.message, receipt=receipt)


def events(call: Call, session: Session, visible: Container[str] = PUBLIC) -> Response:
    """A session's events, after the request's `Last-Event-ID` if it has one."""
    last = call.request.headers.get("last-event-id", "").strip()
    if (after := whole_number(last)) is None and last:
        raise Invalid("invalid_request", "Last-Event-ID: must be the id of an event")
    feed = call.engine.watch(session, after)

    async def frames() -> AsyncIterator[bytes]:
        yield HEARTBEAT
        async for batch in feed.batches():
            yield b"".join(_frame(event) for event in batch if event.name in visible) or HEARTBEAT

    return EventStream(frames(), feed)


async def _reply_frames(awaited: AwaitedReply, visible: Container[str]) -> AsyncIterator[bytes]:
    async for batch in awaited.batches():
        frames = [_frame(event, awaited.receipt) for event in batch if event.name in visible]
        if frames or not batch:
            yield b"".join(frames) or HEARTBEAT
    if not awaited.done:
        yield frame(error_body(awaited.unfinished()), "error")
    elif not awaited.outcome:
        yield frame({"id": None, "text": "", "receipt": awaited.receipt}, "reply")


def _frame(event: Event, receipt: Receipt | None = None) -> bytes:
    data: Any = event.data
    if isinstance(data, Failure):
        data = FailedReply(ErrorDetail(data.code, data.message), data.reply_id, receipt)
    elif isinstance(data, Reply) and receipt:
        data = asdict(data) | {"receipt": receipt}
    return frame(data, event.name, event.id)

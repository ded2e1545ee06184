"""The desk, and what the staff do with a session."""

from typing import Self, TypedDict

from pydantic import Field, model_validator

from engine.base.config import Config, Name
from engine.base.ids import new_id
from engine.desk import Note, Overview, Seen, overview, staff
from engine.desk.overview import Count, Standing
from engine.errors import Conflict, NotFound
from engine.messages import Message
from engine.sessions import SessionView
from router.accounts.members import Access
from router.api.services import Call
from router.http import uploads
from router.http.endpoints import Endpoints
from router.http.messages import idempotency_key, uploader
from router.http.uploads import NewAttachment
from router.routing.origins import origin_of

endpoints = Endpoints()


class StaffAction(Config):
    state: str | None = Field(None, max_length=200)
    """The `state` of `GET /api/sessions/{id}/desk`. If it is another by now, the answer is 409 `changed_meanwhile`."""
    last_message: str | None = Field(None, max_length=200)
    """The id of the contact's latest message. If they have written since, the answer is the same."""

    @property
    def seen(self) -> Seen:
        return Seen(self.state, self.last_message)


class Takeover(StaffAction):
    transfer: bool = False
    """Give it to the staff in LiveChat or the help desk, rather than answering from here."""
    force: bool = False
    """Take it from the colleague who has claimed it."""


class HandBack(StaffAction):
    instruction: str | None = Field(None, max_length=8000, pattern=r"\S")
    """The agent follows it at once, without waiting for the contact, who does not see it."""


class StaffMessage(Config):
    text: str = Field("", max_length=100_000)
    """May be empty if there are attachments."""
    attachments: list[NewAttachment] = Field(default_factory=list, max_length=10)
    """Each by the `id` from `POST /api/files`, or as `data`."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.attachments):
            raise ValueError("text: must not be empty")
        if any(each.url is not None for each in self.attachments):
            raise ValueError("attachments: the staff cannot send a file by its url; upload it")
        return self


class NewNote(Config):
    text: str = Field(max_length=10_000, pattern=r"\S")


class CountQuery(Config):
    agent: Name | None = None
    days: int = Field(30, ge=1, le=3660)


class CountList(TypedDict):
    counts: list[Count]


@endpoints.get("/api/desk", Access.DESK)
async def get_desk(call: Call) -> Overview:
    """Who waits, who has claimed whom, the actions, follow-ups and failures that need the staff; up to 200 of each."""
    return await call.engine.store.read(overview.read)


@endpoints.get("/api/sessions/{id}/desk", Access.DESK)
async def get_standing(call: Call, id: str) -> Standing:
    """A session's handoff, failure, private notes, and the actions that need the staff."""
    await call.engine.agent_session(id)
    return await call.engine.store.read(overview.standing, id)


@endpoints.post("/api/sessions/{id}/notes", Access.DESK)
async def write_note(call: Call, id: str, body: NewNote) -> Note:
    """Neither the contact nor the model sees it. `Idempotency-Key` makes a retry safe."""
    await call.engine.agent_session(id)
    return await call.engine.store.write(staff.write_note, id, call.member.name, body.text, idempotency_key(call))


@endpoints.post("/api/sessions/{id}/takeover", Access.DESK)
async def take_over(call: Call, id: str, body: Takeover) -> SessionView:
    """The agent falls silent, and the contact is told. An account claims the session by this: 409 if another has."""
    session = await call.engine.agent_session(id)
    if body.transfer and not await call.app.channels.has_own_staff(session.channel):
        raise Conflict("no_platform_staff", "This channel has no staff of its own. Take it over without `transfer`.")
    change = await call.engine.transact(staff.take_over, id, call.member.person, body.seen, body.transfer, body.force)
    return SessionView.of(change.session)


@endpoints.post("/api/sessions/{id}/messages", Access.DESK, largest_body=uploads.LARGEST_MESSAGE_BODY)
async def say_as_staff(call: Call, id: str, body: StaffMessage) -> Message:
    """Answer as staff. This takes the session over and claims it: 409 if another has.

    A repeated `Idempotency-Key` header gives the first message, and sends nothing.
    """
    await call.engine.agent_session(id)
    person, key = call.member.person, idempotency_key(call) or new_id("once")
    attachments = await uploads.resolve(call, uploader(call), body.attachments)
    await call.engine.transact(staff.say, id, person, body.text, key, attachments)
    if message := await call.engine.store.read(staff.said, id, person, key):
        return message
    raise NotFound("not_found", "The session has just been archived or deleted.")


@endpoints.post("/api/sessions/{id}/handback", Access.DESK)
async def hand_back(call: Call, id: str, body: HandBack) -> SessionView:
    """Give the session back: the agent answers the contact's next message, or follows an instruction at once."""
    await call.engine.agent_session(id)
    person = call.member.person
    if body.instruction:
        change = await call.engine.transact(staff.hand_back_with, id, person, body.seen, body.instruction, origin_of)
    else:
        change = await call.engine.transact(staff.hand_back, id, person, body.seen)
    return SessionView.of(change.session)


@endpoints.post("/api/sessions/{id}/release", Access.DESK)
async def release_session(call: Call, id: str, body: StaffAction) -> SessionView:
    """Give up a claim. The session waits for a colleague."""
    await call.engine.agent_session(id)
    return SessionView.of((await call.engine.transact(staff.release, id, call.member.person, body.seen)).session)


@endpoints.post("/api/sessions/{id}/resolve", Access.DESK)
async def resolve_session(call: Call, id: str, body: StaffAction) -> SessionView:
    """Hand back, tell the contact so, and resolve the session's follow-up and failure."""
    await call.engine.agent_session(id)
    return SessionView.of((await call.engine.transact(staff.resolve, id, call.member.person, body.seen)).session)


@endpoints.get("/api/handoffs", Access.READ)
async def count_handoffs(call: Call, query: CountQuery) -> CountList:
    """By day, agent, version, channel, reason and outcome. Erasure and retention do not change the counts."""
    return {"counts": await call.engine.store.read(overview.counts, query.agent, query.days)}

"""The API behind the widget and the sharing page. A visitor's bearer token reaches their own sessions and no others."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Self

from msgspec import Struct
from pydantic import Field, model_validator
from starlette.responses import Response

from engine.base.config import Config
from engine.desk import intake
from engine.errors import Forbidden, Problem
from engine.messages import Attachment, Inbound, Page, Signal, Text
from engine.sessions import Session, ratings, transcript
from engine.usage import quotas
from engine.visitors import places, visitor_chat
from router.accounts.members import Access
from router.api.services import Call
from router.http import bodies, uploads
from router.http.access_recheck import AccessRecheck
from router.http.endpoints import Endpoints
from router.http.messages import Context, dedupe_key
from router.http.replies import Stopped
from router.http.responses import HEARTBEAT, EventStream
from router.http.uploads import UploadQuery
from router.visitors import chats, views
from router.visitors.views import History, VisitorReceipt
from router.visitors.visit import Visit, no_session, place_of

endpoints = Endpoints()


class VisitedPage(Config):
    url: str = Field(max_length=2000)
    title: str = Field("", max_length=200)


class VisitorInput(Config):
    text: str = ""
    choice: str | None = Field(None, min_length=1, max_length=200)
    """In place of `text`: the id of one of a reply's `choices`, to press it. 409 `choice_closed` if it is not open."""
    age: float = Field(0, ge=0, allow_inf_nan=False)
    """How many seconds ago it was written. A typed label does not answer a question that came later."""
    last_question: str | None = Field(None, max_length=100)
    """The latest reply with open choices that was shown then, or "". A typed label answers no other."""
    attachments: list[str] = Field(default_factory=list, max_length=50)
    """The ids of this visitor's uploads."""
    language: str | None = Field(None, max_length=35)
    page: VisitedPage | None = None
    """Where the visitor is. Like the context, it reaches the model as unverified."""
    context: Context | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.choice and (self.text or self.attachments):
            raise ValueError("choice: a press has no text and no attachments")
        if not (self.choice or self.attachments or self.text.strip()):
            raise ValueError("text: must not be empty")
        return self


class HistoryQuery(Config):
    limit: int = Field(50, ge=1, le=200)
    before: str | None = Field(None, max_length=100)
    """The `before` of the page after this one."""


class SeenMessages(Config):
    ids: list[str] = Field(max_length=200)


class FormerToken(Config):
    visitor: str = Field(max_length=200)
    """The token with which this browser has chatted anonymously."""


class Elsewhere(Struct):
    elsewhere: str | None


class EventsQuery(Config):
    session: str
    """The session that `after` counts in. If the visitor has begun another, the answer is 404."""
    after: int = Field(0, ge=0, lt=2**31)


class NewRating(Config):
    rating: ratings.Thumb | None


class Welcome(Struct):
    greeting: str | dict[str, str] | None
    suggestions: list[str] | dict[str, list[str]]
    privacy_url: str | None
    takes_files: bool


class VisitorAccepted(Struct):
    session: str
    receipt: VisitorReceipt


@endpoints.get("/visitor/{name}/welcome", Access.PUBLIC)
async def get_welcome(call: Call, name: str) -> Welcome:
    """What the chat shows before the first message. It stores nothing."""
    visit = await Visit.admit(call, name)
    snapshot = await visit.live_snapshot()
    privacy_url = snapshot.draft.privacy_url if snapshot else None
    takes_files = bool(snapshot and snapshot.draft.inputs and snapshot.draft.limits.attachments)
    return Welcome(visit.channel.greeting, visit.channel.suggestions, privacy_url, takes_files)


@endpoints.get("/visitor/{name}/messages", Access.PUBLIC)
async def list_visitor_messages(call: Call, name: str, query: HistoryQuery) -> History:
    """The latest page of the visitor's chat, oldest first. It brings back any session in which an answer waits."""
    visit = await Visit.admit(call, name)
    return History.of(await chats.page(call.engine, visit.place, query.limit, query.before))


@endpoints.get("/visitor/{name}/elsewhere", Access.PUBLIC)
async def look_elsewhere(call: Call, name: str) -> Elsewhere:
    """If this differs from what came with the messages, they are out of date."""
    visit = await Visit.admit(call, name)
    return Elsewhere(await call.engine.store.read(visitor_chat.elsewhere, visit.place))


@endpoints.post("/visitor/{name}/seen", Access.PUBLIC)
async def mark_seen(call: Call, name: str, body: SeenMessages) -> None:
    """The visitor has seen these messages, and those before them."""
    visit = await Visit.admit(call, name)
    await call.engine.store.write(visitor_chat.mark_seen, visit.place, body.ids)


@endpoints.post("/visitor/{name}/sign-in", Access.PUBLIC)
async def carry_chat_over(call: Call, name: str, body: FormerToken) -> None:
    """With a signed identity as the bearer token: make the anonymous chat that user's."""
    visit = await Visit.admit(call, name)
    former = visit.channel.admit(name, body.visitor, call.request.headers)
    if former.verified_user or not visit.visitor.verified_user:
        raise Forbidden("forbidden", "Only an anonymous chat can be carried over, and only to a signed identity.")
    await chats.carry_over(call.engine, place_of(former, name, visit.channel), visit.place, visit.visitor.name)


@endpoints.post("/visitor/{name}/messages", Access.PUBLIC)
async def send_visitor_message(call: Call, name: str, body: VisitorInput) -> VisitorAccepted:
    """Send a message to the live version. The reply comes as events. `Idempotency-Key` makes a retry safe."""
    visit = await Visit.admit(call, name)
    visitor, origin, limits = visit.visitor, visit.channel.origin(name), visit.message_quotas()
    inbound = Inbound(
        visitor.key,
        body.text,
        dedupe=dedupe_key(call, origin.agent, visitor.key),
        user_id=visitor.verified_user or visitor.key,
        user_name=visitor.name,
        verified_user=visitor.verified_user,
        language=body.language,
        page=Page(body.page.url, body.page.title) if body.page else None,
        context=body.context,
        choice=body.choice,
        written_at=time.time() - body.age if body.age else None,
        last_question=body.last_question,
    )

    await visit.look_for_proxy(call.app.channels)
    try:
        change = await call.engine.receive_transaction(
            lambda conn: intake.receive_from_visitor(
                conn, origin, inbound, visit.uploader, body.attachments, limits, visitor.signed
            ),
            origin.agent,
        )
    except Problem as problem:
        await visit.look_for_proxy(call.app.channels, problem)
        raise views.as_notice(problem, await visit.live_snapshot(), body.language) from problem.__cause__
    assert change.receipt
    return VisitorAccepted(change.session.id, VisitorReceipt.of(change.receipt))


@endpoints.get("/visitor/{name}/events", Access.PUBLIC, events=views.EVENTS)
async def watch_visitor_events(call: Call, name: str, query: EventsQuery) -> Response:
    """The session's events. The stream ends when the visitor's link, identity or session does."""

    async def current_session() -> Session:
        session = await (await Visit.admit(call, name)).session()
        if session.id != query.session:
            raise no_session()
        return session

    session, visit = await current_session(), await Visit.admit(call, name)
    channel = visit.channel
    leave = call.app.streams.admit(f"{name}:{call.network}", channel.address_streams)
    feed, recheck = call.engine.watch(session, query.after), AccessRecheck(visit.confirm)

    def close() -> None:
        leave()
        feed.close()

    async def frames() -> AsyncIterator[bytes]:
        yield HEARTBEAT
        with suppress(Problem):  # The browser asks again, and is then told why.
            async for batch in feed.batches():
                if not batch or any(event.name == "message" for event in batch):
                    await current_session()
                else:
                    await recheck.confirm_chunk(feed, call.engine.store)
                shown = (event for event in batch if channel.previews or not isinstance(event.data, Text))
                yield b"".join(map(views.event_frame, shown)) or HEARTBEAT

    return EventStream(frames(), feed, close)


@endpoints.post("/visitor/{name}/stop", Access.PUBLIC)
async def stop_visitor_turn(call: Call, name: str) -> Stopped:
    """End the running turn, if there is one."""
    visit = await Visit.admit(call, name)
    return Stopped(await call.engine.stop((await visit.session()).id))


@endpoints.post("/visitor/{name}/new", Access.PUBLIC)
async def begin_new_session(call: Call, name: str) -> None:
    """The visitor's next message starts a new session, unless the staff have this one."""
    visit = await Visit.admit(call, name)
    if not (await visit.session()).with_staff:
        await call.engine.store.write(places.put_away, visit.place)
        await call.engine.receive(visit.channel.origin(name), Signal(visit.visitor.key, "new"))


@endpoints.post("/visitor/{name}/files", Access.PUBLIC, takes=bytes)
async def upload_visitor_file(call: Call, name: str, query: UploadQuery) -> Attachment:
    """Upload the raw body, for a message to come."""
    visit = await Visit.admit(call, name)
    size = bodies.declared_size(call.request, uploads.LARGEST_UPLOAD)
    media_type = call.request.headers.get("content-type")
    async with (
        quotas.metered(call.engine.store, visit.upload_quotas(), size) as meter,
        call.body(uploads.LARGEST_UPLOAD, meter) as spool,
    ):
        return await uploads.store(call.engine, visit.uploader, query.name, media_type, spool)


@endpoints.get("/visitor/{name}/files/{file_id}", Access.PUBLIC)
async def get_visitor_file(call: Call, name: str, file_id: str) -> Response:
    """An attachment in the visitor's chat."""
    visit = await Visit.admit(call, name)
    session_id = await call.engine.store.read(visitor_chat.session_with_file, visit.place, file_id)
    return await uploads.serve(call, await call.engine.store.read(transcript.session, session_id), file_id)


@endpoints.put("/visitor/{name}/ratings/{reply_id}", Access.PUBLIC)
async def rate_reply(call: Call, name: str, reply_id: str, body: NewRating) -> None:
    """Give a reply a thumb up or down, or take it back with null."""
    visit = await Visit.admit(call, name)
    await call.engine.store.write(visitor_chat.rate, visit.place, reply_id, body.rating)

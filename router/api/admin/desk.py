"""The desk. Claiming, answering and handing back are among the sessions' routes."""

from typing import TypedDict

from pydantic import Field

from engine.base.config import Config, Name
from engine.desk import Note, Overview, overview, staff
from engine.desk.overview import Count, Standing
from engine.sessions import SessionView
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class NewNote(Config):
    text: str = Field(max_length=10_000, pattern=r"\S")


class CountQuery(Config):
    agent: Name | None = None
    days: int = Field(30, ge=1, le=3660)


class CountList(TypedDict):
    counts: list[Count]


@endpoints.get("/api/desk", Access.DESK)
async def get_desk(call: Call) -> Overview:
    """Who waits, who has claimed whom, the unresolved follow-ups, and the failures; up to 200 of each."""
    return await call.engine.store.read(overview.read)


@endpoints.get("/api/sessions/{id}/desk", Access.DESK)
async def get_standing(call: Call, id: str) -> Standing:
    """A session's handoff, failure and private notes."""
    await call.engine.agent_session(id)
    return await call.engine.store.read(overview.standing, id)


@endpoints.post("/api/sessions/{id}/notes", Access.DESK)
async def write_note(call: Call, id: str, body: NewNote) -> Note:
    """Neither the contact nor the model sees it."""
    await call.engine.agent_session(id)
    return await call.engine.store.write(staff.write_note, id, call.member.name, body.text)


@endpoints.post("/api/sessions/{id}/release", Access.DESK)
async def release_session(call: Call, id: str) -> SessionView:
    """Give up a claim. The session waits for a colleague."""
    await call.engine.agent_session(id)
    return SessionView.of((await call.engine.transact(staff.release, id, call.member.person)).session)


@endpoints.post("/api/sessions/{id}/resolve", Access.DESK)
async def resolve_session(call: Call, id: str) -> SessionView:
    """Hand back, tell the contact so, and resolve the session's follow-up and failure."""
    await call.engine.agent_session(id)
    return SessionView.of((await call.engine.transact(staff.resolve, id, call.member.person)).session)


@endpoints.get("/api/handoffs", Access.READ)
async def count_handoffs(call: Call, query: CountQuery) -> CountList:
    """By day, agent, version, channel, reason and outcome. Erasure and retention do not change the counts."""
    return {"counts": await call.engine.store.read(overview.counts, query.agent, query.days)}

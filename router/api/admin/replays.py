"""Replays of past turns and cases on the draft."""

from contextlib import suppress
from typing import TypedDict

from pydantic import Field

from engine.base.config import Config, Name
from engine.errors import NotFound
from engine.replay import Estimate, Replay, jobs, selection
from engine.replay.jobs import Compared, Mark
from engine.replay.selection import Choice
from engine.sessions import turns
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class TurnsQuery(Config):
    only: Mark | None = None
    case: Name | None = None
    offset: int = Field(0, ge=0, le=selection.MOST_TURNS)
    limit: int = Field(50, ge=1, le=200)


class ReplayList(TypedDict):
    replays: list[Replay]


class ComparedList(TypedDict):
    turns: list[Compared]


@endpoints.post("/api/agents/{name}/replays/estimate", Access.EDIT, audited=False)
async def estimate_replay(call: Call, name: str, body: Choice) -> Estimate:
    """How many turns this choice has, and about how many tokens they will take."""
    return await call.engine.store.read(selection.estimate, call.engine.publisher, name, body)


@endpoints.post("/api/agents/{name}/replays", Access.EDIT)
async def start_replay(call: Call, name: str, body: Choice) -> Replay:
    """Run the chosen turns on the draft as it is now, in the background. `{"cases": "all"}` runs the checks."""
    chosen = await call.engine.store.read(selection.choose, call.engine.publisher, name, body)
    started = await call.engine.store.configure(jobs.create, call.engine.publisher, name, chosen, call.member.name)
    call.engine.replays.look()
    return started


@endpoints.get("/api/agents/{name}/replays", Access.READ)
async def list_replays(call: Call, name: str) -> ReplayList:
    """The agent's latest 20 replays, newest first."""
    return {"replays": await call.engine.store.read(jobs.of_agent, call.engine.publisher, name)}


@endpoints.get("/api/replays/{id}", Access.READ)
async def get_replay(call: Call, id: str) -> Replay:
    """A replay's progress and sums."""
    return await call.engine.store.read(jobs.get, call.engine.publisher, id)


@endpoints.get("/api/replays/{id}/turns", Access.READ)
async def list_replayed_turns(call: Call, id: str, query: TurnsQuery) -> ComparedList:
    """The old and the new side of each finished turn. Turns from sessions also need the right `desk`."""
    found = await call.engine.store.read(jobs.compared, id, query.only, query.case, query.offset, query.limit)
    if any(each.source_session for each in found):
        call.member.require(Access.DESK)
    return {"turns": found}


@endpoints.post("/api/replays/{id}/cancel", Access.EDIT)
async def cancel_replay(call: Call, id: str) -> Replay:
    """Stop a replay. The turns that are finished stay."""
    for session_id in await call.engine.store.write(jobs.stop, id, "cancelled"):
        with suppress(NotFound):
            await call.engine.transact(turns.request_stop, session_id)
    return await call.engine.store.read(jobs.get, call.engine.publisher, id)

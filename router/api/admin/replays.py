"""Replays of past turns and cases on the draft."""

from typing import TypedDict

from pydantic import Field

from engine.base.config import Config, Name
from engine.replay import MOST_TURNS, Choice, Compared, Estimate, Mark, Replay
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class TurnsQuery(Config):
    only: Mark | None = None
    case: Name | None = None
    offset: int = Field(0, ge=0, le=MOST_TURNS)
    limit: int = Field(50, ge=1, le=200)


class ReplayList(TypedDict):
    replays: list[Replay]


class ComparedList(TypedDict):
    turns: list[Compared]


@endpoints.post("/api/agents/{name}/replays/estimate", Access.EDIT, audited=False)
async def estimate_replay(call: Call, name: str, body: Choice) -> Estimate:
    """How many turns this choice has, and about how many tokens they will take."""
    return await call.engine.replays.estimate(name, body)


@endpoints.post("/api/agents/{name}/replays", Access.EDIT)
async def start_replay(call: Call, name: str, body: Choice) -> Replay:
    """Run the chosen turns on the draft as it is now, in the background. `{"cases": "all"}` runs the checks."""
    return await call.engine.replays.start(name, body, call.member.name)


@endpoints.get("/api/agents/{name}/replays", Access.READ)
async def list_replays(call: Call, name: str) -> ReplayList:
    """The agent's latest 20 replays, newest first."""
    return {"replays": await call.engine.replays.of_agent(name)}


@endpoints.get("/api/replays/{id}", Access.READ)
async def get_replay(call: Call, id: str) -> Replay:
    """A replay's progress and sums."""
    return await call.engine.replays.get(id)


@endpoints.get("/api/replays/{id}/turns", Access.READ)
async def list_replayed_turns(call: Call, id: str, query: TurnsQuery) -> ComparedList:
    """The old and the new side of each finished turn. Turns from sessions also need the right `desk`."""
    found = await call.engine.replays.compared(id, query.only, query.case, query.offset, query.limit)
    if any(each.source_session for each in found):
        call.member.require(Access.DESK)
    return {"turns": found}


@endpoints.post("/api/replays/{id}/cancel", Access.EDIT)
async def cancel_replay(call: Call, id: str) -> Replay:
    """Stop a replay. The turns that are finished stay."""
    return await call.engine.replays.cancel(id)

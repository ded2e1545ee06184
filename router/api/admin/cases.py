"""An agent's cases, and how they have fared on its draft."""

from typing import TypedDict

from pydantic import Field

from engine.base.config import Config, Name
from engine.replay import Case, CaseSettings, Checks, Expectations, cases
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints
from router.http.parsers import checked_name

endpoints = Endpoints()


class SavedTurn(Config):
    session_id: str = Field(max_length=200)
    message_id: str = Field(max_length=200)
    """The id of the turn's reply, or of one of the contact's messages."""
    name: Name | None = None
    """By default `case-` and a number."""
    expect: Expectations = Field(default_factory=Expectations)


class CaseList(TypedDict):
    cases: list[Case]


@endpoints.get("/api/agents/{name}/cases", Access.READ)
async def list_cases(call: Call, name: str) -> CaseList:
    """The agent's cases. One from a session also needs the right `desk`, on every route."""
    return {"cases": [_allowed(call, case) for case in await call.engine.store.read(cases.of_agent, name)]}


@endpoints.post("/api/agents/{name}/cases", Access.EDIT)
async def save_turn_as_case(call: Call, name: str, body: SavedTurn) -> Case:
    """Copy a turn of a session or of the debug chat, with its history and tool results."""
    call.member.require(Access.DESK)
    turn = body.session_id, body.message_id
    case = await call.engine.store.configure(cases.save_turn, name, *turn, body.name, body.expect)
    call.noted["case"] = case.name
    return case


@endpoints.get("/api/agents/{name}/cases/{case}", Access.READ)
async def get_case(call: Call, name: str, case: str) -> Case:
    """One case."""
    return _allowed(call, await call.engine.store.read(cases.get, name, case))


@endpoints.put("/api/agents/{name}/cases/{case}", Access.EDIT)
async def save_case(call: Call, name: str, case: str, body: CaseSettings) -> Case:
    """Write a case, or change one. It needs no publishing.

    With the header `If-Match: <revision>`, it is refused if someone else has saved it since.
    """
    checked_name(case)
    if body.message is None:
        call.member.require(Access.DESK)
    return await call.engine.store.configure(cases.put, name, case, body, revisions.same_revision(call, "case", case))


@endpoints.delete("/api/agents/{name}/cases/{case}", Access.EDIT)
async def delete_case(call: Call, name: str, case: str) -> None:
    """Delete a case. Its results in past replays stay."""
    await call.engine.store.configure(cases.remove, name, case)


@endpoints.get("/api/agents/{name}/checks", Access.READ)
async def get_checks(call: Call, name: str) -> Checks:
    """Each case's latest verdict on the draft as it is now. A replay of cases brings it up to date."""
    return await call.engine.replays.checks(name)


def _allowed(call: Call, case: Case) -> Case:
    if case.source_session:
        call.member.require(Access.DESK)
    return case

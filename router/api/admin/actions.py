"""The tool calls that a rule holds, and the staff's decisions on them."""

from pydantic import Field

from engine.actions import ActionPage, ActionView, Status, decisions, for_staff, listing
from engine.base.config import Config, Name
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.routing.origins import origin_of

endpoints = Endpoints()


class ActionQuery(Config):
    status: Status | None = None
    agent: Name | None = None
    session_id: str | None = Field(None, max_length=200)
    limit: int = Field(100, ge=1, le=200)
    before: str | None = Field(None, max_length=200)
    """The `before` of the last page."""


class Declining(Config):
    reason: str | None = Field(None, max_length=2000)
    """The agent gets it, and may pass it on to the contact."""


@endpoints.get("/api/actions", Access.DESK)
async def list_actions(call: Call, query: ActionQuery) -> ActionPage:
    """Actions, newest first. Those with the status `approving` wait for the staff."""
    return await call.engine.store.read(listing.page, **query.model_dump())


@endpoints.get("/api/actions/{id}", Access.DESK)
async def get_action(call: Call, id: str) -> ActionView:
    """One action, with its result once it has run."""
    return await call.engine.store.read(listing.one, id)


@endpoints.post("/api/actions/{id}/approve", Access.DESK)
async def approve_action(call: Call, id: str) -> ActionView:
    """Let the stored call run, if its rule and limit still allow it. 409 if it does not wait for approval."""
    await _note(call, id)
    await call.engine.transact(decisions.approve, id, call.member.name, origin_of)
    return await call.engine.store.read(listing.one, id)


@endpoints.post("/api/actions/{id}/decline", Access.DESK)
async def decline_action(call: Call, id: str, body: Declining) -> ActionView:
    """The call does not run, and the contact is told. 409 if it does not wait for approval."""
    await _note(call, id)
    await call.engine.transact(decisions.decline, id, call.member.name, body.reason, origin_of)
    return await call.engine.store.read(listing.one, id)


@endpoints.post("/api/actions/{id}/check", Access.DESK)
async def check_action(call: Call, id: str) -> ActionView:
    """Say that you have looked into an unknown outcome, which takes it off the desk. 409 if there is none."""
    await _note(call, id)
    await call.engine.store.write(for_staff.mark_checked, id, call.member.name)
    return await call.engine.store.read(listing.one, id)


async def _note(call: Call, action_id: str) -> None:
    """The arguments are a contact's data, and so stay out of the audit log."""
    action = await call.engine.store.read(listing.one, action_id)
    call.noted |= {"agent": action.agent, "tool": action.tool, "session": action.session_id}

"""Sessions in which the agent has failed to answer."""

from typing import Annotated, TypedDict

from pydantic import AwareDatetime, Field

from engine.agents import stored_agents
from engine.base.config import Config, Name
from engine.desk import Failures, failures
from engine.desk.failures import Queued
from engine.sessions import SessionView
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.routing.origins import origin_of

endpoints = Endpoints()


class Since(Config):
    since: Annotated[AwareDatetime, Field(strict=False)]
    """The latest failure was at this time or after: seconds since the epoch, or such as `2030-05-17T09:00:00Z`."""
    agent: Name | None = None


class FailureQuery(Config):
    since: Annotated[AwareDatetime, Field(strict=False)] | None = None
    agent: Name | None = None


class Dismissed(TypedDict):
    dismissed: int


@endpoints.get("/api/failures", Access.DESK)
async def list_failures(call: Call, query: FailureQuery) -> Failures:
    """The sessions whose contact has had no answer since a turn failed."""
    return await call.engine.store.read(failures.latest, query.since.timestamp() if query.since else 0, query.agent)


@endpoints.post("/api/sessions/{id}/answer-again", Access.DESK)
async def answer_again(call: Call, id: str) -> SessionView:
    """Begin a turn that answers the session's failed messages. Their receipts stay as they are."""
    agent = (await call.engine.agent_session(id)).agent
    assert agent
    change = await call.engine.receive_transaction(lambda conn: failures.answer_again(conn, id, origin_of), agent)
    return SessionView.of(change.session)


@endpoints.post("/api/failures/answer-again", Access.DESK)
async def answer_all_again(call: Call, body: Since) -> Queued:
    """Queue them. They are answered a few at a time, the oldest first."""
    result = await call.engine.store.write(failures.queue, await _checked(call, body), body.agent)
    call.noted |= {"queued": result.queued}
    call.app.answer_queue.news.set()
    return result


@endpoints.post("/api/failures/dismiss", Access.DESK)
async def dismiss_failures(call: Call, body: Since) -> Dismissed:
    """Take them off the desk, and out of the queue, without an answer. Follow-ups stay."""
    result = Dismissed(
        dismissed=await call.engine.store.write(failures.dismiss, await _checked(call, body), body.agent)
    )
    call.noted |= result
    return result


async def _checked(call: Call, body: Since) -> float:
    """Gives the time in seconds, and puts the choice into the audit record."""
    if body.agent:
        await call.engine.store.read(stored_agents.require, body.agent)
    call.noted |= body.model_dump(mode="json", exclude_none=True)
    return body.since.timestamp()

"""An agent's canary. Publishing with `canary_percent` opens one."""

from typing import Literal

from msgspec.structs import asdict
from pydantic import Field
from sqlalchemy import Connection

from engine.agents import Canary, canaries, stored_agents
from engine.base.config import Config
from engine.errors import NotFound
from engine.insight import Comparison, comparison, rollup_steps
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class CanaryDecision(Config):
    version: int | None = Field(None, ge=1, lt=2**31)
    """The canary that you mean. If another has replaced it, nothing happens."""


class Decided(Canary, omit_defaults=True):
    notice: str | None = None
    """Which retention period stays in force, if it is not the draft's."""


@endpoints.get("/api/agents/{name}/canary", Access.READ)
async def get_canary(call: Call, name: str) -> Comparison:
    """The latest canary, open or not, with its figures beside the live version's."""
    currency = call.engine.settings.currency
    await rollup_steps.catch_up(call.engine.store, currency)
    return await call.engine.store.read(_latest, name, currency)


@endpoints.post("/api/agents/{name}/canary/promote", Access.PUBLISH)
async def promote_canary(call: Call, name: str, body: CanaryDecision) -> Decided:
    """Make the canary the live version, under its own number."""
    return await call.engine.store.configure(_decide, name, "promoted", body.version)


@endpoints.post("/api/agents/{name}/canary/withdraw", Access.PUBLISH)
async def withdraw_canary(call: Call, name: str, body: CanaryDecision) -> Decided:
    """End the canary, and give its sessions back to the live version."""
    return await call.engine.store.configure(_decide, name, "withdrawn", body.version)


def _decide(conn: Connection, agent: str, state: Literal["promoted", "withdrawn"], version: int | None) -> Decided:
    stored_agents.require(conn, agent)
    return Decided(
        **asdict(canaries.decide(conn, agent, state, version)), notice=stored_agents.retention_notice(conn, agent)
    )


def _latest(conn: Connection, agent: str, currency: str) -> Comparison:
    stored_agents.require(conn, agent)
    if canary := canaries.latest(conn, agent):
        return Comparison(canary, *comparison.compare(conn, agent, canary), currency)
    raise NotFound("no_canary", f"The agent {agent!r} has never had a canary.")

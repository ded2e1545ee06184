"""An agent's canary. Publishing with `canary_percent` opens one."""

from typing import Literal

from msgspec.structs import asdict
from pydantic import Field

from engine.agents import Canary, stored_agents
from engine.base.config import Config
from engine.insight import Comparison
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
    return await call.engine.reports.canary(name)


@endpoints.post("/api/agents/{name}/canary/promote", Access.PUBLISH)
async def promote_canary(call: Call, name: str, body: CanaryDecision) -> Decided:
    """Make the canary the live version, under its own number."""
    return await _decide(call, name, "promoted", body.version)


@endpoints.post("/api/agents/{name}/canary/withdraw", Access.PUBLISH)
async def withdraw_canary(call: Call, name: str, body: CanaryDecision) -> Decided:
    """End the canary, and give its sessions back to the live version."""
    return await _decide(call, name, "withdrawn", body.version)


async def _decide(call: Call, agent: str, state: Literal["promoted", "withdrawn"], version: int | None) -> Decided:
    canary, notice = await call.engine.store.configure(stored_agents.decide_canary, agent, state, version)
    return Decided(**asdict(canary), notice=notice)

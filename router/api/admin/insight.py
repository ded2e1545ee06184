"""Figures, monthly budgets, and what agents could not answer."""

import asyncio
from datetime import UTC, date, datetime, timedelta
from typing import cast, get_args

from msgspec import Struct
from pydantic import Field, field_validator
from starlette.responses import Response

from engine.base.config import Config, Name
from engine.base.pages import cut
from engine.insight import (
    Budget,
    BudgetSettings,
    Dimension,
    Figures,
    Group,
    Selection,
    Unanswered,
)
from engine.knowledge import KnowledgeCost
from engine.sessions import Kind
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.http.spreadsheets import csv_response

endpoints = Endpoints()

DEFAULT_DAYS = 30
MOST_EXPORTED = 5000


class FigureQuery(Config):
    by: str = "day"
    """What to group by, separated by commas: some of `day`, `agent`, `channel` and `version`."""
    since: date | None = Field(None, ge=date(1970, 1, 1))
    """The first day, in UTC. By default the 30 days up to `until`."""
    until: date | None = Field(None, ge=date(1970, 1, 1))
    """The last day. By default today."""
    agent: Name | None = None
    channel: str | None = Field(None, max_length=200)
    """A channel's name, or `@api`, `@debug` or `@replay`."""
    version: int | None = Field(None, ge=0, lt=2**31)
    """0 for the draft."""

    @field_validator("by")
    @classmethod
    def _known(cls, by: str) -> str:
        names = [name.strip() for name in by.split(",")]
        if not set(names) <= set(get_args(Dimension)):
            raise ValueError(f"must be some of {', '.join(get_args(Dimension))}, separated by commas")
        return ",".join(dict.fromkeys(names))

    @property
    def dimensions(self) -> list[Dimension]:
        return cast(list[Dimension], self.by.split(","))


class Insight(Struct):
    since: date
    until: date
    currency: str
    total: Figures
    groups: list[Group]
    """In the order of `by`. One in which nothing happened is left out."""
    knowledge: list[KnowledgeCost]
    """What bases spent on their documents, beside `total`. Empty for one agent, channel or version."""


class UnansweredFilter(Config):
    agent: Name | None = None
    kind: Kind | None = None


class UnansweredQuery(UnansweredFilter):
    limit: int = Field(50, ge=1, le=200)
    before: int | None = Field(None, ge=0, lt=2**63)
    """The `before` of the previous page."""


class UnansweredPage(Struct, omit_defaults=True):
    unanswered: list[Unanswered]
    before: int | None = None


@endpoints.get("/api/insight", Access.READ)
async def get_insight(call: Call, query: FigureQuery) -> Insight:
    """Turns, tokens, cost, speed, failures, handoffs and thumbs. Every turn that has ended is in them."""
    until = query.until or datetime.now(UTC).date()
    since = query.since or until - timedelta(DEFAULT_DAYS - 1)
    selection = Selection(since, until, query.agent, query.channel, query.version)
    total, groups = await call.engine.reports.figures(selection, query.dimensions)
    knowledge = await call.engine.reports.knowledge_costs(selection)
    return Insight(since, until, call.engine.settings.currency, total, groups, knowledge)


@endpoints.get("/api/insight.csv", Access.READ)
async def export_insight(call: Call, query: FigureQuery) -> Response:
    """The same groups for a spreadsheet."""
    found, columns = await get_insight(call, query), [*query.dimensions, *Figures.__struct_fields__]
    rows = ([*(getattr(group, name) for name in columns), found.currency] for group in found.groups)
    return await asyncio.to_thread(csv_response, f"insight-{found.since}-{found.until}", [*columns, "currency"], rows)


@endpoints.get("/api/agents/{name}/budget", Access.READ)
async def get_budget(call: Call, name: str) -> Budget:
    """The monthly budget, and what is spent of it."""
    return await call.engine.reports.budget(name)


@endpoints.put("/api/agents/{name}/budget", Access.EDIT)
async def save_budget(call: Call, name: str, body: BudgetSettings) -> Budget:
    """It takes effect at once."""
    call.noted["monthly"] = body.monthly
    return await call.engine.reports.save_budget(name, body)


@endpoints.get("/api/unanswered", Access.DESK)
async def list_unanswered(call: Call, query: UnansweredQuery) -> UnansweredPage:
    """Empty searches, thumbs down and handoffs, newest first."""
    found = await call.engine.reports.unanswered(query.agent, query.kind, query.limit + 1, query.before)
    return UnansweredPage(*cut(found, query.limit))


@endpoints.get("/api/unanswered.csv", Access.DESK)
async def export_unanswered(call: Call, query: UnansweredFilter) -> Response:
    """The latest 5,000 for a spreadsheet. A contact's text cannot become a formula."""
    found = await call.engine.reports.unanswered(query.agent, query.kind, MOST_EXPORTED)
    columns = ("kind", "agent", "channel", "version", "question", "reply", "query", "session_id")
    rows = ([_utc(entry.created_at), *(getattr(entry, name) for name in columns)] for entry in found)
    return await asyncio.to_thread(csv_response, "unanswered", ["time_utc", *columns], rows)


@endpoints.delete("/api/unanswered/{id:int}", Access.EDIT)
async def dismiss_unanswered(call: Call, id: int) -> None:
    """Take an entry off the list. The figures and the session stay as they are."""
    await call.engine.reports.dismiss_unanswered(id)


def _utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"

"""Web sources, and whose turn it is to refresh one. Each function is one transaction."""

from typing import Annotated, Any, Literal

from msgspec import Struct
from pydantic import Field
from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from engine.base.config import Config, Url
from engine.base.dumps import dump_of
from engine.base.ids import new_id
from engine.errors import Conflict, NotFound
from engine.knowledge import bases, leases, versions
from engine.knowledge.bases import Base
from engine.store import upsert
from engine.store.tables import NOW
from engine.store.tables import knowledge as tables
from engine.store.tables.knowledge import IS_LIVE, documents, sources

RETRY_SECONDS = 3600


class WebSource(Config):
    url: Url
    """A page or a sitemap."""
    follow_links: bool = True
    """Also read the pages that a page links to, as far as they lie in its folder or below."""
    max_pages: int = Field(200, ge=1, le=10_000)
    """The most pages that it may add to the base."""
    refresh_hours: float | None = Field(24, gt=0, le=8760)
    """Null refreshes only on request."""
    pause_seconds: float = Field(0.5, ge=0, le=60)
    """Between two requests. A longer `Crawl-delay` in robots.txt counts instead."""


class SourceView(Struct):
    name: str
    settings: Annotated[dict[str, Any], dump_of(WebSource, whole=False)]
    state: Literal["waiting", "running", "ready", "failed"]
    pages: int
    fetched: int
    """Pages that the running or last refresh has asked for."""
    refreshed_at: float | None
    """The last refresh that did not fail."""
    error: str | None
    problems: list[str]
    """Of single pages."""
    updated_at: float
    """When its settings were saved."""


class Run(Struct, frozen=True):
    id: str
    base: Base
    name: str
    settings: WebSource
    has_new_settings: bool
    doubts: dict[str, float]
    begun_at: float


class Outcome(Struct):
    error: str | None = None
    problems: list[str] = []
    gone: set[str] = set()
    doubts: dict[str, float] = {}
    is_in_doubt: bool = False


def put(conn: Connection, base: Base, name: str, settings: WebSource) -> SourceView:
    """New settings end a running refresh and call for another."""
    bases.lock(conn, base)
    values = settings.model_dump(mode="json")
    if conn.scalar(select(sources.c.settings).where(_is(base, name))) != values:
        row: dict[str, Any] = {
            "settings": values,
            "due_at": NOW,
            "run": None,
            "fetched": 0,
            "error": None,
            "problems": [],
            "updated_at": NOW,
        }
        statement = upsert(conn, sources).values(base_id=base.id, name=name, **row)
        conn.execute(statement.on_conflict_do_update(index_elements=sources.primary_key, set_=row))
    return get(conn, base, name)


def updated_at(conn: Connection, base: Base, name: str) -> float:
    """When the source's settings were saved, or 0 if there is no such source."""
    return conn.scalar(select(sources.c.updated_at).where(_is(base, name))) or 0


def find_all(conn: Connection, base: Base) -> list[SourceView]:
    counted = select(documents.c.source, func.count()).where(documents.c.base_id == base.id, IS_LIVE)
    pages = dict(conn.execute(counted.group_by(documents.c.source)).all())
    query = select(sources, (sources.c.due_at <= NOW).label("due")).where(sources.c.base_id == base.id)
    return [
        SourceView(
            row.name,
            row.settings,
            "waiting" if row.due else "running" if row.run else "failed" if row.error else "ready",
            pages.get(row.name, 0),
            row.fetched,
            row.refreshed_at,
            row.error,
            row.problems,
            row.updated_at,
        )
        for row in conn.execute(query.order_by(sources.c.name))
    ]


def get(conn: Connection, base: Base, name: str) -> SourceView:
    for source in find_all(conn, base):
        if source.name == name:
            return source
    raise NotFound("not_found", f"The knowledge base {base.name!r} has no web source named {name!r}.")


def request_refresh(conn: Connection, base: Base, name: str) -> SourceView:
    """Whoever asks has been shown the doubts, so this refresh believes those that it finds again."""
    doubts = dict.fromkeys(conn.scalar(select(sources.c.doubts).where(_is(base, name))) or (), 0)
    conn.execute(update(sources).where(_is(base, name), sources.c.run.is_(None)).values(due_at=NOW, doubts=doubts))
    return get(conn, base, name)


def remove(conn: Connection, base: Base, name: str) -> None:
    get(conn, base, name)
    versions.drop(conn, base, documents.c.source == name)
    conn.execute(delete(sources).where(_is(base, name)))


def any_due(conn: Connection) -> bool:
    return conn.scalar(select(sources.c.name).where(sources.c.due_at <= NOW).limit(1)) is not None


def claim(conn: Connection) -> Run | None:
    """The source that has been due for longest. One whose refresh lost its process falls due with the lease."""
    due = select(sources, NOW.label("now")).where(sources.c.due_at <= NOW).order_by(sources.c.due_at).limit(1)
    if not (row := conn.execute(due.with_for_update(skip_locked=True)).first()):
        return None
    name = conn.execute(select(tables.bases.c.name).where(tables.bases.c.id == row.base_id)).scalar_one()
    settings, is_new = WebSource.model_validate(row.settings), row.updated_at > (row.refreshed_at or 0)
    run = Run(new_id("run"), bases.get(conn, name), row.name, settings, is_new, row.doubts, row.now)
    conn.execute(update(sources).where(_is(run.base, run.name)).values(run=run.id, fetched=0, due_at=leases.new_end()))
    return run


def hold(conn: Connection, run: Run, /, **values: Any) -> None:
    """Renew the lease. It is also the fence of each write that a refresh makes."""
    bases.lock(conn, run.base)
    statement = update(sources).where(_is(run.base, run.name), sources.c.run == run.id)
    if not conn.execute(statement.values({"due_at": leases.new_end(), **values})).rowcount:
        raise Conflict("refresh_ended", "The source was changed, deleted or taken over.")


def release_all(conn: Connection) -> None:
    conn.execute(update(sources).where(sources.c.run.is_not(None)).values(run=None, due_at=NOW))


def finish(conn: Connection, run: Run, outcome: Outcome) -> None:
    seconds = run.settings.refresh_hours and run.settings.refresh_hours * 3600
    due_at = seconds and NOW + (min(seconds, RETRY_SECONDS) if outcome.error or outcome.is_in_doubt else seconds)
    done = {} if outcome.error else {"refreshed_at": NOW}
    hold(conn, run, due_at=due_at, error=outcome.error, problems=outcome.problems[:50], doubts=outcome.doubts, **done)
    conn.execute(update(sources).where(_is(run.base, run.name)).values(run=None))
    if not outcome.error:
        gone = pages(conn, run).keys() & outcome.gone
        versions.drop(conn, run.base, (documents.c.source == run.name) & documents.c.name.in_(gone))


def pages(conn: Connection, run: Run) -> dict[str, int]:
    """The ids of the source's live documents, by their names."""
    ours = (documents.c.base_id == run.base.id) & (documents.c.source == run.name)
    return dict(conn.execute(select(documents.c.name, documents.c.id).where(ours, IS_LIVE)).all())


def _is(base: Base, name: str) -> ColumnElement[bool]:
    return (sources.c.base_id == base.id) & (sources.c.name == name)

"""A case is a turn to try each draft on, with what is expected of it. It is saved from a session, or written."""

from collections.abc import Callable
from itertools import count
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import Connection, Row, delete, insert, select, update

from engine.agents import AttributeName, Value, stored_agents
from engine.base.config import Config
from engine.base.dumps import dump_of
from engine.base.ids import new_id
from engine.base.text import shorten
from engine.errors import Conflict, Invalid, NotFound
from engine.messages import Entry, built_in_channels
from engine.models import Profile
from engine.replay import past_turns
from engine.replay.expectations import Expectations
from engine.store import resources
from engine.store.tables.replay import cases
from engine.store.tables.replay_shapes import ERASED, WHY_ERASED, Recording, Scene, Side
from engine.store.tables.sessions import sessions

MOST_CASES = 1000
_QUESTION_TOKENS = 700

Said = Annotated[str, StringConstraints(pattern=r"\S", max_length=100_000)]


class Earlier(Config):
    role: Literal["user", "assistant"]
    """Who said it."""
    text: Said
    """What was said."""


class ToolResult(Config):
    tool: str = Field(min_length=1, max_length=64)
    """The name that the model knows it by."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """A call gets this result if it has these arguments, whatever else it has."""
    result: str | dict[str, Any] | list[Any]
    """A text, or a value that the model gets as JSON."""
    error: bool = False
    """Whether the call counts as failed."""


class CaseSettings(Config):
    message: Said | None = None
    """What the contact writes. Leave it out to keep the turn that the case was saved from."""
    earlier: list[Earlier] = Field([], max_length=200)
    """The conversation before that message."""
    user: str | None = Field(None, min_length=1, max_length=200)
    """The contact's verified id, which tools with a pinned user need."""
    attributes: dict[AttributeName, Value] = Field({}, max_length=100)
    """The contact's attributes, which count as verified."""
    tools: list[ToolResult] = Field([], max_length=100)
    """What tools give. A saved turn's own recordings come first."""
    confirms: bool | None = None
    """What the contact answers when asked to confirm an action. Without it, the case ends at that question."""
    approves: bool | None = None
    """What the staff decide on an action that needs approval. Without it, the case ends while that waits."""
    expect: Expectations = Field(default_factory=Expectations)
    """With none, the draft need only finish its reply."""

    @model_validator(mode="after")
    def _earlier_needs_a_message(self) -> Self:
        if self.earlier and self.message is None:
            raise ValueError("earlier: give it together with message")
        return self


class Case(Struct):
    name: str
    question: str
    """The beginning and end of a long one."""
    settings: Annotated[dict[str, Any], dump_of(CaseSettings, whole=False)]
    """As `PUT` takes them."""
    source_session: str | None
    """The case is emptied when this session is erased, unless it is one of the debug chat."""
    revision: str
    """New with each change."""


_CASE = select(*(cases.c[name] for name in Case.__struct_fields__))


def of_agent(conn: Connection, agent: str) -> list[Case]:
    stored_agents.require(conn, agent)
    return [Case(*row) for row in conn.execute(_CASE.filter_by(agent=agent).order_by(cases.c.name))]


def get(conn: Connection, agent: str, name: str) -> Case:
    if row := conn.execute(_CASE.filter_by(agent=agent, name=name)).first():
        return Case(*row)
    raise missing(agent, name)


def put(
    conn: Connection, agent: str, name: str, settings: CaseSettings, check_revision: Callable[[str | None], None]
) -> Case:
    """A change ends the case's verdict. Saving the same again does not. `check_revision` raises to refuse the save."""
    check_revision(conn.scalar(select(cases.c.revision).filter_by(agent=agent, name=name)))
    _check_judge(conn, settings.expect)
    values = settings.model_dump(mode="json", exclude_defaults=True)
    old = conn.execute(_CASE.filter_by(agent=agent, name=name)).first()
    row: dict[str, Any] = {"settings": values, "revision": new_id("rev"), "checked_draft": None, "verdicts": None}
    if settings.message is not None:
        row |= dict.fromkeys(("source_session", "source_message", "scene", "old"))
        row["question"] = shorten(settings.message, _QUESTION_TOKENS)
    elif not (old and old.source_session):
        stored_agents.require(conn, agent)
        raise Invalid("invalid_request", "message: a case that was not saved from a turn needs one")
    if not old:
        _names_with_room(conn, agent)
        conn.execute(insert(cases).values(agent=agent, name=name, **row))
    elif old.settings != values:
        conn.execute(update(cases).filter_by(agent=agent, name=name).values(row))
    return get(conn, agent, name)


def save_turn(
    conn: Connection, agent: str, session_id: str, message_id: str, name: str | None, expect: Expectations
) -> Case:
    """Copy the turn. If it is a case already and nothing else is asked for, gives that one."""
    _check_judge(conn, expect)
    hold_sessions(conn, [session_id])
    require_sessions(conn, agent, [session_id])
    source = {"source_session": session_id, "source_message": message_id}
    values = CaseSettings(expect=expect).model_dump(mode="json", exclude_defaults=True)
    if not (name or values) and (same := conn.execute(_CASE.filter_by(agent=agent, **source)).first()):
        return Case(*same)
    taken = _names_with_room(conn, agent)
    if name in taken:
        raise Conflict("name_taken", f"The agent {agent!r} already has a case named {name!r}.")
    # Not after the question, since names stand in the audit log and outlive an erasure.
    name = name or next(free for number in count(1) if (free := f"case-{number}") not in taken)
    scene, old = past_turns.past_turn(conn, session_id, message_id)
    row = {"agent": agent, "name": name, "revision": new_id("rev"), "settings": values, "question": question(scene)}
    conn.execute(insert(cases).values(**row, **source, scene=scene, old=old))
    return get(conn, agent, name)


def remove(conn: Connection, agent: str, name: str) -> None:
    if not conn.execute(delete(cases).filter_by(agent=agent, name=name)).rowcount:
        raise missing(agent, name)


def erase(conn: Connection, session_id: str) -> None:
    """Empty the cases that were saved from a session. The expectations go too, since they may quote the contact."""
    blank = dict.fromkeys(("source_session", "source_message", "scene", "old", "checked_draft", "verdicts"))
    its_cases = update(cases).filter_by(source_session=session_id)
    conn.execute(its_cases.values(**blank, revision=ERASED, question=WHY_ERASED, settings={}))


def require_sessions(conn: Connection, agent: str, ids: list[str]) -> None:
    query = select(sessions.c.id).where(sessions.c.id.in_(ids), sessions.c.channel != built_in_channels.REPLAY)
    if unknown := set(ids) - set(conn.scalars(query.filter_by(agent=agent))):
        raise NotFound("not_found", f"The agent {agent!r} has no session {min(unknown)!r}.")


def hold_sessions(conn: Connection, ids: list[str]) -> None:
    """An erasure waits until the transaction has ended, and so finds what it made of these sessions."""
    query = select(sessions.c.id).where(sessions.c.id.in_(ids)).order_by(sessions.c.id)
    conn.execute(query.with_for_update(read=True, key_share=True)).all()


def settings_of(row: Row[Any]) -> CaseSettings:
    return CaseSettings.parse(row.settings)


def scene_of(row: Row[Any]) -> tuple[Scene, Side | None]:
    settings = settings_of(row)
    earlier = [Entry(each.role, each.text) for each in settings.earlier]
    scene: Scene = row.scene or Scene([Entry("user", settings.message or "")], earlier)
    return replace(
        scene,
        recordings=[*scene.recordings, *map(_recording, settings.tools)],
        verified_user=settings.user or scene.verified_user,
        attributes=scene.attributes | {name: (value, True) for name, value in settings.attributes.items()},
    ), row.old


def question(scene: Scene) -> str:
    lines = (line for entry in scene.input for line in (entry.text, *(f"[{each.name}]" for each in entry.attachments)))
    return shorten("\n".join(filter(None, lines)), _QUESTION_TOKENS)


def missing(agent: str, name: str) -> NotFound:
    return NotFound("not_found", f"The agent {agent!r} has no case named {name!r}.")


def _recording(given: ToolResult) -> Recording:
    text = given.result if isinstance(given.result, str) else msgspec.json.encode(given.result).decode()
    return Recording(given.tool, given.arguments, text, given.error, exact=False)


def _names_with_room(conn: Connection, agent: str) -> set[str]:
    stored_agents.require(conn, agent)
    names = set(conn.scalars(select(cases.c.name).filter_by(agent=agent)))
    if len(names) >= MOST_CASES:
        raise Conflict("too_many_cases", f"An agent may have {MOST_CASES:,} cases.")
    return names


def _check_judge(conn: Connection, expect: Expectations) -> None:
    if expect.judge and not resources.without_secrets(conn, Profile, expect.judge):
        raise Invalid("invalid_request", f"expect.judge: there is no profile named {expect.judge!r}")

"""Which turns a replay takes, and what they are likely to cost."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from msgspec import Struct
from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import Connection, func, select

from engine.agents import Publisher, snapshots
from engine.base.config import Config, Name
from engine.base.text import tokens
from engine.errors import Invalid
from engine.messages.built_in_channels import TRIALS
from engine.models import Tokens
from engine.replay import cases
from engine.replay.cases import MOST_CASES
from engine.store.tables import replay as tables
from engine.store.tables.replay_shapes import ERASED
from engine.store.tables.sessions import sessions, turns
from engine.turns.context import size

MOST_TURNS = 2000

_REPLY_TOKENS = 200
"""Assumed for each step of a turn for which no usage was reported."""
_JUDGE_TOKENS = 600


class Choice(Config):
    recent_sessions: int = Field(0, ge=0, le=MOST_TURNS)
    """So many of the sessions in which contacts wrote last."""
    sessions: list[Annotated[str, StringConstraints(max_length=200)]] = Field([], max_length=MOST_TURNS)
    """Sessions by their ids."""
    turns_per_session: int = Field(10, ge=1, le=MOST_TURNS)
    """How many of each session's latest turns."""
    cases: Annotated[list[Name], Field(max_length=MOST_CASES)] | Literal["all"] = Field([])
    """Cases by their names. Their expectations are checked."""

    @model_validator(mode="after")
    def _chooses_something(self) -> Self:
        if not (self.recent_sessions or self.sessions or self.cases):
            raise ValueError("give recent_sessions, sessions or cases")
        return self


class Chosen(Struct):
    case_name: str | None
    source_session: str | None
    source_message: str | None
    prompt_tokens: int
    completion_tokens: int


class Estimate(Struct):
    turns: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    """At the prices of the draft's profile, if it has any."""


def choose(conn: Connection, publisher: Publisher, agent: str, choice: Choice) -> list[Chosen]:
    persona = tokens(publisher.runnable(conn, agent).draft["persona"])
    chosen = list(_cases(conn, agent, choice, persona))
    cases.require_sessions(conn, agent, choice.sessions)
    for session_id in dict.fromkeys([*choice.sessions, *_recent(conn, agent, choice)]):
        chosen += _turns(conn, session_id, choice.turns_per_session, persona)
        if len(chosen) > MOST_TURNS:
            raise Invalid("too_many_turns", f"A replay takes {MOST_TURNS:,} turns. Choose fewer sessions or turns.")
    return chosen


def estimate(conn: Connection, publisher: Publisher, agent: str, choice: Choice) -> Estimate:
    chosen = choose(conn, publisher, agent, choice)
    profile = next(iter(publisher.runnable(conn, agent).profiles.values()))
    prompt, completion = sum(each.prompt_tokens for each in chosen), sum(each.completion_tokens for each in chosen)
    has_prices = profile.input_price is not None or profile.output_price is not None
    cost = sum(profile.cost(Tokens(each.prompt_tokens, each.completion_tokens)) for each in chosen)
    return Estimate(len(chosen), prompt, completion, cost if has_prices else None)


def _cases(conn: Connection, agent: str, choice: Choice, persona: int) -> Iterator[Chosen]:
    query = select(tables.cases).filter_by(agent=agent).order_by(tables.cases.c.name)
    unknown = set() if choice.cases == "all" else set(choice.cases)
    for row in conn.execute(query if choice.cases == "all" else query.where(tables.cases.c.name.in_(unknown))):
        unknown.discard(row.name)
        if row.revision == ERASED:
            continue
        scene, _ = cases.scene_of(row)
        steps, context = 1 + len(scene.recordings), size([*scene.earlier, *scene.input]) + tokens(scene.summary)
        prompt = steps * (persona + context) + sum(tokens(each.result) for each in scene.recordings)
        prompt += (context + _JUDGE_TOKENS) * bool(cases.settings_of(row).expect.rubric)
        yield Chosen(row.name, row.source_session, row.source_message, prompt, steps * _REPLY_TOKENS)
    if unknown:
        raise cases.missing(agent, min(unknown))


def _recent(conn: Connection, agent: str, choice: Choice) -> list[str]:
    query = select(sessions.c.id).where(sessions.c.channel.not_in(TRIALS), sessions.c.fence > 0).filter_by(agent=agent)
    return list(conn.scalars(query.order_by(sessions.c.updated_at.desc()).limit(choice.recent_sessions)))


def _turns(conn: Connection, session_id: str, most: int, persona: int) -> Iterator[Chosen]:
    """Each turn is taken to use the tokens that it used then, with the new persona in place of the old."""
    prompt = (turns.c.prompt_tokens + turns.c.unreported_tokens).label("prompt")
    steps = func.coalesce(func.nullif(turns.c.steps, 0), 1).label("steps")
    query = select(turns.c.reply_id, turns.c.snapshot_id, turns.c.completion_tokens, prompt, steps)
    query = query.filter_by(session_id=session_id, kind="reply").where(
        turns.c.status.not_in(("running", "interrupted"))
    )
    for row in conn.execute(query.order_by(turns.c.fence.desc()).limit(most)).all()[::-1]:
        old_persona = tokens(snapshots.load(conn, row.snapshot_id).draft.persona)
        rest = max(row.prompt - row.steps * old_persona, 0)
        completion = row.completion_tokens or row.steps * _REPLY_TOKENS
        yield Chosen(None, session_id, row.reply_id, rest + row.steps * persona, completion)

"""A snapshot is a draft made immutable, together with all that it needs to run."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from pydantic import Field
from sqlalchemy import Connection, select

from engine import abilities, notices, resources
from engine.abilities import Freezer
from engine.config import Config
from engine.draft import Draft, draft_model
from engine.errors import Invalid
from engine.ids import digest
from engine.profiles import REHEARSAL, REHEARSAL_NAME, Profile
from engine.resources import Use
from engine.store import upsert
from engine.store.query import Query
from engine.tables import NOW
from engine.tables.config import snapshots
from engine.text import tokens


class Body(Config):
    """A snapshot as it is stored. It holds no secret."""

    draft: dict[str, Any]
    profiles: dict[str, Profile]
    """By name: the first choice, then the fallback."""
    uses: list[Use]
    frozen: dict[str, Any]
    """What each ability copied at publish, by the ability's name."""
    owner: str = resources.ORGANISATION
    """Whose profiles and servers the names refer to."""
    account: str | None = None
    """Whose chat it runs. An agent's has none."""
    rights: list[str] = Field(default_factory=list)
    """Those of whoever wrote the chat's latest message. Its tools may do no more."""
    remembers: bool = True
    """Whether earlier turns are part of the context."""


@dataclass(frozen=True)
class Snapshot:
    id: str
    agent: str | None
    version: int | None
    body: Body = field(repr=False)

    @cached_property
    def draft(self) -> Draft:
        return draft_model().parse(self.body.draft)

    @cached_property
    def context_window(self) -> int:
        return min(profile.context_window for profile in self.body.profiles.values())

    @cached_property
    def input_tokens(self) -> int:
        """What a request may hold, whichever profile answers it."""
        return min(profile.input_tokens for profile in self.body.profiles.values())

    @cached_property
    def room(self) -> int:
        """What the persona leaves of it."""
        return self.input_tokens - tokens(self.draft.persona)

    @cached_property
    def transcriber(self) -> Profile | None:
        frozen = self.body.frozen.get("transcription")
        return Profile.parse(frozen) if frozen else None

    def notice(self, key: str, language: str | None) -> str:
        return notices.notice(key, language, self.draft.language, self.draft.notices)


def freeze(conn: Connection, agent: str, draft: Draft) -> tuple[Body, list[str]]:
    """Copy what the draft refers to. Also gives every problem that keeps it from running."""
    freezer = Freezer(conn, agent)
    profiles = {}
    for setting, name in (("profile", draft.profile), ("fallback_profile", draft.fallback_profile)):
        if name == REHEARSAL_NAME:
            profiles[name] = REHEARSAL
        elif name and (profile := freezer.use(setting, Profile, name)):
            profiles[name] = profile
    if draft.fallback_profile == draft.profile:
        freezer.problems.append("fallback_profile: it is the same as profile")
    for name, profile in profiles.items():
        if (size := tokens(draft.persona)) > profile.input_tokens * 0.75:
            freezer.problems.append(
                f"persona: its {size:,} tokens leave too little of the {profile.context_window:,} "
                f"that the profile {name!r} takes"
            )
    frozen = {ability.name: ability.freeze(freezer, draft) for ability in abilities.installed()}
    if draft.transcription_profile:
        transcriber = freezer.use("transcription_profile", Profile, draft.transcription_profile)
        frozen["transcription"] = transcriber and transcriber.public()
    body = Body(
        draft=draft.model_dump(mode="json"),
        profiles=profiles,
        uses=freezer.uses,
        frozen={name: value for name, value in frozen.items() if value},
    )
    return body, freezer.problems


def refuse_problems(problems: list[str], what: str) -> None:
    if problems:
        raise Invalid("invalid_draft", f"{what}: {'; '.join(problems)}.", problems=problems)


_ADD_UNPUBLISHED = Query(lambda conn: upsert(conn, snapshots).values(created_at=NOW).on_conflict_do_nothing())


def save_unpublished(conn: Connection, agent: str | None, body: Body) -> str:
    """Store a snapshot without a version, for a session to be pinned to. Equal ones share a row."""
    text = body.model_dump_json()
    snapshot_id = f"draft_{digest(f'{agent}/{text}')[:32]}"
    _ADD_UNPUBLISHED(conn, {"id": snapshot_id, "agent": agent, "body": text, "note": "", "author": body.account or ""})
    return snapshot_id


@cached(LRUCache(64), key=lambda conn, snapshot_id: snapshot_id, lock=Lock())
def load(conn: Connection, snapshot_id: str) -> Snapshot:
    """An id never names other content, so it can be kept."""
    row = conn.execute(select(snapshots).where(snapshots.c.id == snapshot_id)).one()
    return Snapshot(row.id, row.agent, row.version, Body.model_validate_json(row.body))

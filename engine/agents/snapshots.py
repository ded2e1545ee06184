"""A snapshot is a draft made immutable, together with all that it needs to run."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any

import msgspec
from cachetools import LRUCache, cached
from pydantic import Field
from sqlalchemy import Connection, select

from engine.agents.draft import Draft
from engine.base.config import Config
from engine.base.ids import digest
from engine.base.text import tokens
from engine.messages import notices
from engine.models import PRICES, Lineup, Profile
from engine.store import Query, Use, resources, upsert
from engine.store.tables import NOW
from engine.store.tables.config import snapshots

_UNGUARDED = {"masking": {"cards": False}, "persona_guard": False}


class Body(Config):
    """A snapshot as it is stored. It holds no secret."""

    draft: dict[str, Any]
    profiles: dict[str, Profile]
    """The profiles by name: the first choice, then the fallback."""
    uses: list[Use]
    frozen: dict[str, Any]
    """What each ability copied at publish, by the ability's name."""
    owner: str = resources.ORGANISATION
    """Whose profiles and servers the names refer to."""
    account: str | None = None
    """The account whose chat the snapshot runs. An agent's snapshot has none."""
    rights: list[str] = Field(default_factory=list)
    """The rights of whoever wrote the chat's latest message. The chat's tools may do no more."""
    remembers: bool = True
    """Whether earlier turns are part of the context."""

    def settings(self) -> Draft:
        """The draft as it runs. A guard that did not exist when it was frozen is off, whatever its default."""
        return Draft.parse(_UNGUARDED | self.draft)

    def fingerprint(self) -> str:
        """Covers all that publishing freezes: the profiles, HTTP tools and private skills too, but not prices."""
        frozen = self.model_dump(
            mode="json", exclude={"profiles": {"__all__": PRICES}, "frozen": {"transcription": PRICES}}
        )
        return digest(msgspec.json.encode(frozen, order="sorted"))


@dataclass(frozen=True)
class Snapshot:
    id: str
    agent: str | None
    version: int | None
    body: Body = field(repr=False)

    @cached_property
    def draft(self) -> Draft:
        return self.body.settings()

    @cached_property
    def lineup(self) -> Lineup:
        return Lineup(self.body.profiles, self.body.owner, self.body.account, self.version)

    @property
    def is_attended(self) -> bool:
        """Whether its turns run for a member of the team, who hears the causes of faults and decides what goes on."""
        return bool(self.body.account)

    @cached_property
    def context_window(self) -> int:
        return min(profile.context_window for profile in self.body.profiles.values())

    @cached_property
    def input_tokens(self) -> int:
        """The tokens that a request may hold, whichever profile answers it."""
        return min(profile.input_tokens for profile in self.body.profiles.values())

    @cached_property
    def room(self) -> int:
        """The tokens of a request that the persona leaves for the conversation."""
        return self.input_tokens - tokens(self.draft.persona)

    @cached_property
    def transcriber(self) -> Profile | None:
        frozen = self.body.frozen.get("transcription")
        return Profile.parse(frozen) if frozen else None

    def notice(self, key: str, language: str | None) -> str:
        return notices.notice(key, language, self.draft.language, self.draft.notices)


_ADD_UNPUBLISHED = Query(lambda conn: upsert(conn, snapshots).values(created_at=NOW).on_conflict_do_nothing())


def save_unpublished(conn: Connection, agent: str | None, body: Body) -> str:
    """Store a snapshot without a version, for a session to be pinned to. Equal ones share a row."""
    text = body.model_dump_json()
    snapshot_id = f"draft_{digest(f'{agent}/{text}')[:32]}"
    _ADD_UNPUBLISHED(conn, {"id": snapshot_id, "agent": agent, "body": text, "note": "", "author": body.account or ""})
    return snapshot_id


@cached(LRUCache(64), key=lambda conn, snapshot_id: snapshot_id, lock=Lock())
def load(conn: Connection, snapshot_id: str) -> Snapshot:
    """A snapshot never changes, so it can be cached by its id."""
    row = conn.execute(select(snapshots).where(snapshots.c.id == snapshot_id)).one()
    return Snapshot(row.id, row.agent, row.version, Body.model_validate_json(row.body))

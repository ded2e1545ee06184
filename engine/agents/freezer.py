"""Making a snapshot's body from a draft: copying what it refers to, and finding what is wrong with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from sqlalchemy import Connection

from engine.agents.draft import Draft
from engine.agents.snapshots import Body
from engine.base.text import tokens
from engine.errors import Invalid
from engine.models import REHEARSAL, REHEARSAL_NAME, Profile
from engine.store import Use, resources
from engine.store.resources import R


@dataclass
class Freezer:
    """Collects what a draft depends on, and what is wrong with it."""

    conn: Connection
    agent: str
    uses: list[Use] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def use(self, setting: str, model: type[R], name: str) -> R | None:
        """The named resource without its secrets. It cannot be deleted while the snapshot is live."""
        if resource := resources.without_secrets(self.conn, model, name):
            self.uses.append(Use(kind=model.resource_kind, name=name, url=resource.endpoint))
        else:
            self.problems.append(f"{setting}: there is no {model.resource_kind} named {name!r}")
        return resource


class Freezable(Protocol):
    """What publishing asks of an ability."""

    name: ClassVar[str]
    title: ClassVar[str]
    is_private: ClassVar[bool]

    def freeze(self, freezer: Freezer, draft: Draft) -> Any: ...

    def comparable(self, conn: Connection, was: Any, now: Any) -> tuple[Any, Any]: ...

    def restore(self, conn: Connection, agent: str, draft: Draft, frozen: Any) -> None: ...

    def keeps(self, conn: Connection, use: Use) -> bool: ...


def freeze(conn: Connection, agent: str, draft: Draft, abilities: Sequence[Freezable]) -> tuple[Body, list[str]]:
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
    frozen = {ability.name: ability.freeze(freezer, draft) for ability in abilities}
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

"""A knowledge base and its settings. Each function is one transaction."""

from contextlib import suppress
from typing import Any, Self

from msgspec import Struct
from pydantic import Field, model_validator
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from engine.base.config import Name
from engine.errors import Conflict, Invalid, NotFound
from engine.knowledge import costs, states
from engine.models import Profile
from engine.store import Resource, Vault, resources
from engine.store.tables.knowledge import IS_LIVE, bases, documents, sources


class KnowledgeBase(Resource):
    """A base's settings. Like its documents, they take effect at once."""

    resource_kind = "knowledge base"

    description: str = Field("", max_length=500)
    """What it holds. The model is told this."""
    embedding_profile: Name | None = None
    """Adds search by meaning, through this profile's `/embeddings`."""
    local_embeddings: bool = False
    """Adds search by meaning, through the server's own ONNX model."""
    min_similarity: float = Field(0.3, ge=-1, le=1)
    """The cosine below which a passage is not found by meaning."""
    vision_profile: Name | None = None
    """Reads the scanned pages of PDFs. Its `inputs` must include `image`."""

    @model_validator(mode="after")
    def _one_model(self) -> Self:
        if self.embedding_profile and self.local_embeddings:
            raise ValueError("give embedding_profile or local_embeddings, not both")
        return self

    @property
    def endpoint(self) -> str:
        return ""

    def completed(self, conn: Connection) -> Self:
        if self.embedding_profile and not resources.without_secrets(conn, Profile, self.embedding_profile):
            raise Invalid("invalid_request", f"embedding_profile: there is no profile named {self.embedding_profile!r}")
        if name := self.vision_profile:
            profile = resources.without_secrets(conn, Profile, name)
            if not (profile and "image" in profile.inputs):
                raise Invalid("invalid_request", f"vision_profile: there is no profile {name!r} with the input `image`")
        return self


class Base(Struct, frozen=True):
    id: int
    name: str
    settings: KnowledgeBase
    profile: Profile | None
    """The embedding profile as it is today."""
    updated_at: float
    """When its settings were saved."""


class Size(Struct):
    documents: int
    passages: int
    spent: list[costs.KnowledgeCost]
    """What has been spent under its name so far."""
    without_vectors: int
    """Documents that wait to be embedded. Until then they are found by keyword."""
    embedding_problem: str | None
    languages: list[str]
    """The ISO 639-1 codes of the languages that its documents are in."""
    outdated: int
    """Uploads that an earlier release read less well. Upload them again."""


def put(conn: Connection, vault: Vault, name: str, settings: KnowledgeBase) -> Base:
    resources.put(conn, vault, name, settings)
    if not conn.execute(update(bases).where(bases.c.name == name).values(embedding_problem=None)).rowcount:
        conn.execute(insert(bases).values(name=name, revision=0, passages=0, languages={}))
    base = get(conn, name)
    # An embedding that has failed is tried again at once.
    conn.execute(update(documents).where(documents.c.base_id == base.id, IS_LIVE).values(lease_until=0))
    return base


def ensure(conn: Connection, vault: Vault, name: str) -> Base:
    return find(conn, name) or put(conn, vault, name, KnowledgeBase())


def find(conn: Connection, name: str) -> Base | None:
    # Read first, so that it is never newer than the settings.
    updated_at = resources.updated_at(conn, KnowledgeBase.resource_kind, name)
    if not (settings := resources.without_secrets(conn, KnowledgeBase, name)):
        return None
    profile = settings.embedding_profile and resources.without_secrets(conn, Profile, settings.embedding_profile)
    return Base(
        conn.execute(select(bases.c.id).where(bases.c.name == name)).scalar_one(),
        name,
        settings,
        profile or None,
        updated_at,
    )


def get(conn: Connection, name: str) -> Base:
    if base := find(conn, name):
        return base
    raise NotFound("not_found", f"There is no knowledge base named {name!r}.")


def find_all(conn: Connection) -> list[Base]:
    return [get(conn, name) for name in conn.scalars(select(bases.c.name).order_by(bases.c.name)).all()]


def lock(conn: Connection, base: Base) -> Row[Any]:
    """Whatever changes a base's content takes this lock first, so that such changes commit in order."""
    if row := conn.execute(select(bases).where(bases.c.id == base.id).with_for_update()).first():
        return row
    raise NotFound("not_found", f"The knowledge base {base.name!r} was deleted.")


def size(conn: Connection, base: Base, space: str | None) -> Size:
    row = conn.execute(select(bases).where(bases.c.id == base.id)).first()
    by_space = select(documents.c.space, func.count()).where(documents.c.base_id == base.id, IS_LIVE)
    counts = dict(conn.execute(by_space.group_by(documents.c.space)).all())
    total = sum(counts.values())
    waiting = total - counts.get(space, 0) if space else 0
    uploads = (documents.c.base_id == base.id) & (documents.c.source == "")
    outdated = conn.execute(select(func.count()).where(uploads, IS_LIVE, documents.c.outdated)).scalar_one()
    problem = row.embedding_problem if row and space else None
    spent = costs.of_base(conn, base.name)
    return Size(
        total,
        row.passages if row else 0,
        spent,
        waiting,
        problem,
        states.languages(states.of(conn, [base.id])),
        outdated,
    )


def note_embedding_problem(conn: Connection, base: Base, problem: str | None) -> None:
    conn.execute(update(bases).where(bases.c.id == base.id).values(embedding_problem=problem))


def remove(conn: Connection, name: str) -> None:
    """Delete a base, unless a live snapshot uses it. Its documents are left to the sweep."""
    resources.remove(conn, KnowledgeBase.resource_kind, name)
    base_id = conn.execute(delete(bases).where(bases.c.name == name).returning(bases.c.id)).scalar_one()
    conn.execute(update(documents).where(documents.c.base_id == base_id, IS_LIVE).values(state="dropped"))


def remove_if_untouched(conn: Connection, name: str) -> None:
    """A refused file leaves no base behind that it alone created."""
    if (base := find(conn, name)) and base.settings.public() == KnowledgeBase().public():
        lock(conn, base)
        held = select(documents.c.id).where(documents.c.base_id == base.id, documents.c.state != "dropped")
        if not conn.scalar(held.union_all(select(sources.c.base_id).where(sources.c.base_id == base.id)).limit(1)):
            with suppress(Conflict):
                remove(conn, name)

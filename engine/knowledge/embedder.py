"""Gives passages and queries their vectors, from a profile or from the local model."""

import asyncio
import logging
from functools import partial

import msgspec
import numpy as np

from engine.base.redaction import redact
from engine.base.text import storable, tokens
from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid, TooLarge
from engine.guard import Guard
from engine.knowledge import bases, costs, vectors
from engine.knowledge.bases import Base
from engine.knowledge.bulk import Bulk
from engine.knowledge.vectors import Floats
from engine.models import ModelError, Models, Patience, Tokens, post
from engine.usage import Progress

log = logging.getLogger(__name__)

QUERY_SECONDS = 8
"""If a query has no vector after so long, the search goes by keywords alone."""
RATE_LIMIT_SECONDS = 60
"""How long a document waits for a provider that asks for a pause. Any other fault shows on its base at once."""


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None


class _Answer(msgspec.Struct):
    data: list[_Item]
    usage: _Usage | None = None


class Embedder:
    def __init__(
        self, guard: Guard, models: Models, bulk: Bulk, local_model: str, for_passages: Workers, for_queries: Workers
    ) -> None:
        self._guard = guard
        self._models = models
        self._local_model = local_model
        self._bulk = bulk
        self._for_passages = for_passages
        self._for_queries = for_queries

    async def of_query(self, base: Base, query: str, progress: Progress) -> Floats:
        # Not cancelled with the search: a local model that is still loading will serve the next one.
        task = asyncio.ensure_future(self._embed(base, [query], self._for_queries, progress))
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        try:
            vector: Floats = (await asyncio.wait_for(asyncio.shield(task), QUERY_SECONDS))[0]
        except TimeoutError:
            raise ModelError("passing", f"No embedding came within {QUERY_SECONDS} seconds.") from None
        return vector

    async def fill(self, base: Base, space: str, document: int) -> bool:
        """Embed a live document. A failure is noted on the base, and gives False; it is tried again later."""
        store, after = self._bulk.store, -1
        if not await store.write(vectors.claim, document, space):
            return True
        try:
            while rows := await store.read(vectors.lacking, document, space, after):
                texts = ["\n".join(filter(None, (row.heading or row.title, row.text))) for row in rows]
                values = await self._of_passages(base, texts)
                await self._bulk.write(vectors.add, base, document, space, [row.id for row in rows], values)
                after = rows[-1].position
        except ModelError as error:
            log.warning("Embedding failed in the knowledge base %s: %s", base.name, error)
            await store.write(bases.note_embedding_problem, base, redact(storable(str(error)))[:1000])
            return False
        await store.write(vectors.finish, base, document, space)
        return True

    async def _of_passages(self, base: Base, texts: list[str]) -> Floats:
        spent = Progress()
        embed = partial(self._embed, base, texts, self._for_passages, spent)
        if base.settings.local_embeddings or not (base.settings.embedding_profile and base.profile):
            return await embed()
        patience = Patience(hurried=True, for_rate_limits=RATE_LIMIT_SECONDS)
        values = await self._models.insist(base.settings.embedding_profile, base.profile, embed, patience)
        await self._bulk.store.write(costs.add, base.name, "embeddings", spent)
        return values

    async def _embed(self, base: Base, texts: list[str], workers: Workers, progress: Progress) -> Floats:
        try:
            if base.settings.local_embeddings:
                answer = await workers.ask(jobs.Embed(self._local_model, texts), jobs.Vectors)
                return np.frombuffer(answer.values, np.float32).reshape(len(texts), -1)
            return await self._request(base, texts, progress)
        except (Invalid, TooLarge) as error:
            raise ModelError("final", error.message) from None

    async def _request(self, base: Base, texts: list[str], progress: Progress) -> Floats:
        name, profile = base.settings.embedding_profile, base.profile
        if not (name and profile):
            raise ModelError("final", f"There is no profile named {name!r}.")
        profile = await self._models.current(name, profile)
        parameters = {field: value for field, value in profile.parameters.items() if value is not None}
        request = {**parameters, "model": profile.model, "input": texts}
        body = await post(self._guard, profile, "embeddings", json=request)
        try:
            answer = msgspec.json.decode(body, type=_Answer)
            items = sorted(answer.data, key=lambda item: item.index)
            values = np.array([item.embedding for item in items], np.float32)
            if len(values) != len(texts) or not values.size:
                raise ValueError(f"{len(texts)} were asked for")
        except (msgspec.DecodeError, ValueError) as error:
            raise ModelError("final", f"The answer does not hold the embeddings: {error}") from None
        reported = answer.usage.prompt_tokens if answer.usage else None
        progress.spend(profile, Tokens(reported or sum(map(tokens, texts))), reported=bool(reported))
        return values

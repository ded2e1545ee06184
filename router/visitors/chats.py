"""Putting a visitor's chat in order before it is shown."""

import logging
from contextlib import suppress

from engine.engine import Engine
from engine.errors import Conflict, NotFound
from engine.visitors import ChatPage, Place, places, sign_in, visitor_chat

log = logging.getLogger(__name__)


async def page(engine: Engine, place: Place, limit: int, before: str | None) -> ChatPage:
    """The latest page has every answer that the visitor has yet to see, wherever it was written."""
    found = await engine.store.read(visitor_chat.page, place, limit, before)
    if before or found.is_in_order:
        return found
    await _restore_answers(engine, place)
    await engine.store.write(places.arrange, place)
    return await engine.store.read(visitor_chat.page, place, limit, before)


async def carry_over(engine: Engine, anonymous: Place, user: Place, name: str | None) -> None:
    await _restore_answers(engine, anonymous)
    if await engine.store.read(sign_in.has_something_to_carry, anonymous, user):
        await engine.store.write(sign_in.carry_over, anonymous, user, name)


async def _restore_answers(engine: Engine, place: Place) -> None:
    for archive_id, answer_waits in (await engine.store.read(places.own_archives, place)).items():
        try:
            if answer_waits:
                with suppress(NotFound):  # Another tab was quicker.
                    await engine.archiver.restore(archive_id)
        except Conflict as problem:
            log.warning("The answer in the archive %s cannot be shown to its visitor. %s", archive_id, problem)

"""Rounds of catching up on the channel "line"."""

from sqlalchemy import select

from engine.store.tables import NOW
from engine.store.tables.channels import catch_ups
from tests.site import until


async def a_round(site):
    """Asks for one, as the end of an interval would, and waits until it is complete."""
    store, channel = site.app.engine.store, await site.app.channels.require("line")
    now = await store.read(lambda conn: conn.scalar(select(NOW)))

    async def has_begun():
        return channel._catch_up

    async def is_complete():
        return await store.read(lambda conn: conn.scalar(select(catch_ups).where(catch_ups.c.caught_up_to >= now)))

    (await until(has_begun)).ask()
    await until(is_complete)

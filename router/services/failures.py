"""Works off the failed sessions that the team has queued to be answered again."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from channels import api
from channels.config import Channel
from engine import built_in_channels, keys, resources
from engine.desk import failures
from engine.errors import NotFound, Unavailable
from engine.messages import Origin
from engine.sessions.work import Session
from engine.waiting import wait_for_news
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application

LOOK_SECONDS = 5
AT_ONCE = 8
"""Few, so that a provider which has just come back, and the contacts who are writing now, are not swamped."""
_BATCH = 200


class AnswerQueue(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self.news = asyncio.Event()

    async def start(self) -> None:
        self.engine.tasks.every(0, self._round)

    async def _round(self) -> None:
        await self.app.pause.wait()
        await wait_for_news(self.news, LOOK_SECONDS)
        with suppress(Unavailable):
            while not self.engine.runner.leaving and (
                ids := await self.engine.store.read(failures.next_queued, _BATCH)
            ):
                if not all(await asyncio.gather(*(self._work_off(ids) for _ in range(AT_ONCE)))):
                    return

    async def _work_off(self, ids: list[str]) -> bool:
        """Tells whether it got to the end. Without the database, the rest waits for the next round."""
        runner = self.engine.runner
        try:
            while ids and not runner.leaving:
                with suppress(NotFound):
                    work = (await self.engine.transact(failures.answer_queued, ids.pop(0), origin_of)).begun
                    if work and (running := runner.held.get((work.session.id, work.fence))):
                        await asyncio.wait([running[1]])
        except Unavailable:
            return False
        return True


def origin_of(conn: Connection, session: Session) -> Origin | None:
    assert session.agent
    if built_in_channels.is_built_in(session.channel):
        paying = (key for key in keys.of_agent(conn, session.agent) if key.id == session.budget)
        return next(map(api.origin, paying), Origin(session.agent, session.channel))
    channel = resources.without_secrets(conn, Channel, session.channel)
    return channel.origin(session.channel) if channel and channel.agent == session.agent else None


SERVICE = AnswerQueue

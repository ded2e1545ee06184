"""Works off the failed sessions that the team has queued to be answered again."""

import asyncio
from contextlib import suppress

from engine.base.retries import wait_for_news
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.desk import failures
from engine.errors import NotFound, Unavailable
from engine.sessions import RestorePause, Transact
from engine.store import Store
from engine.turns import Runner
from router.routing.origins import origin_of

LOOK_SECONDS = 30
"""For what a dead replica or an outage has left. The process that queues sessions begins at once."""
AT_ONCE = 8
"""Few sessions are answered at once, to spare a provider that has just come back and those who are writing now."""
_BATCH = 200


class AnswerQueue(Service):
    def __init__(self, store: Store, transact: Transact, runner: Runner, pause: RestorePause) -> None:
        self._store = store
        self._transact = transact
        self._runner = runner
        self._pause = pause
        self.news = asyncio.Event()

    async def start(self, tasks: Tasks) -> None:
        self.news.set()  # The last process may have left some.
        tasks.every(0, self._round)

    async def _round(self) -> None:
        await self._pause.wait()
        await wait_for_news(self.news, LOOK_SECONDS)
        with suppress(Unavailable):
            while not self._runner.leaving and (ids := await self._store.read(failures.next_queued, _BATCH)):
                if not all(await asyncio.gather(*(self._work_off(ids) for _ in range(AT_ONCE)))):
                    return

    async def _work_off(self, ids: list[str]) -> bool:
        """Tells whether it got to the end. Without the database, the rest waits for the next round."""
        runner = self._runner
        try:
            while ids and not runner.leaving:
                with suppress(NotFound):
                    work = (await self._transact(failures.answer_queued, ids.pop(0), origin_of)).begun
                    if work:
                        await runner.finished(work.session.id, work.fence)
        except Unavailable:
            return False
        return True

"""Holds the archives, and deletes the files of those that are gone."""

from contextlib import suppress
from typing import TYPE_CHECKING

from engine.archives.shelf import Shelf
from engine.errors import Unavailable
from router.services import Service
from router.services.privacy import Privacy

if TYPE_CHECKING:
    from router.application import Application

SWEEP_EVERY_SECONDS = 60


class Archiving(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self.archives = Shelf(self.engine.store, app.settings.data_dir)

    async def start(self) -> None:
        self.app.service(Privacy).sweeps.append(self.archives.sweep)
        self.engine.tasks.every(SWEEP_EVERY_SECONDS, self._sweep)

    async def _sweep(self) -> None:
        with suppress(Unavailable):
            await self.archives.sweep()


SERVICE = Archiving

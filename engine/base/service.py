"""A part that works in the background, or holds something that must be released."""

from engine.base.tasks import Tasks


class Service:
    async def start(self, tasks: Tasks) -> None:
        """Work that is started on `tasks` ends at shutdown, once the turns have."""

    async def close(self) -> None:
        """Called at shutdown, once the tasks have ended, in the opposite order of the starts."""

"""Background parts of the application. Each module or folder here names its class `SERVICE`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from router.application import Application


class Service:
    """Services start in the order of their names, after the engine, and close in the opposite one."""

    def __init__(self, app: "Application") -> None:
        self.app = app
        self.engine = app.engine

    async def start(self) -> None:
        pass

    async def drain(self) -> None:
        """The process is shutting down: fetch no more work. Running turns have yet to finish."""

    async def close(self) -> None:
        pass

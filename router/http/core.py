"""What the handling of any request needs of the application. `router.api.services` adds what only routes need."""

from typing import Protocol

from engine.engine import Engine
from router.settings import Settings


class Core(Protocol):
    settings: Settings
    engine: Engine
    owner_token: str

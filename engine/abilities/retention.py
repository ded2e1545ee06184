"""How long an agent's sessions are kept. It gives a turn nothing: `engine.privacy.retention` acts on it."""

from typing import Any

from pydantic import Field

from engine.abilities import Ability
from engine.config import Config


class Retention(Ability):
    name = "retention"

    class Settings(Config):
        retention_days: int | None = Field(None, ge=1, le=36_500)
        """Once published, sessions that have been idle for so long are deleted for good. By default all are kept."""

    @staticmethod
    def is_on(draft: Any) -> bool:
        return False


ABILITY = Retention

"""Whom a request may go to, and who pays for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from engine.models.answers import Tokens
from engine.models.profiles import Profile
from engine.store.resources import ORGANISATION


@dataclass(frozen=True)
class Lineup:
    profiles: Mapping[str, Profile]
    """The profiles by name: the first choice, then the fallback."""
    owner: str = ORGANISATION
    """Whose profiles the names refer to."""
    account: str | None = None
    """The member of the team who asks, if it is not an agent."""
    version: int | None = None
    """The agent's published version, if that asks."""


class Bill(Protocol):
    def spend(self, profile: Profile, used: Tokens, *, reported: bool) -> None:
        """Count one request. Tokens that its server has not `reported` are our estimate."""

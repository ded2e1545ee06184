"""Who is who. Names are a courtesy: nothing waits long for one, or fails without it."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass

from cachetools import LRUCache

from channels.slack.web_api import Fault, WebApi
from engine.base.tasks import Tasks

MOST_PEOPLE = 10_000
FRESH_SECONDS = 3_600
RETRY_SECONDS = 60


@dataclass
class _Person:
    ask_at: float = 0
    lookup: asyncio.Task[None] | None = None
    name: str | None = None
    language: str | None = None


class People:
    def __init__(self, api: WebApi, tasks: Tasks) -> None:
        self._api = api
        self._tasks = tasks
        self._known = LRUCache[str, _Person](MOST_PEOPLE)

    async def names(self, users: Iterable[str], patience: float) -> dict[str, str]:
        """The names that are known within `patience` seconds. A slower lookup goes on, for the next time."""
        people = {user: self._person(user) for user in users}
        if patience > 0 and (lookups := [person.lookup for person in people.values() if person.lookup]):
            await asyncio.wait(lookups, timeout=patience)
        return {user: person.name for user, person in people.items() if person.name}

    def language(self, user: str) -> str | None:
        return person.language if (person := self._known.get(user)) else None

    def _person(self, user: str) -> _Person:
        person = self._known.setdefault(user, _Person())
        if time.monotonic() >= person.ask_at and self._api.offers("users.info"):
            person.ask_at = time.monotonic() + FRESH_SECONDS
            person.lookup = self._tasks.start(self._look_up(user, person))
        return person

    async def _look_up(self, user: str, person: _Person) -> None:
        try:
            found = (await self._api.users_info(user=user, include_locale=True))["user"] or {}
            profile = found.get("profile") or {}
            person.name = profile.get("display_name") or found.get("real_name") or found.get("name")
            person.language = found.get("locale")
        except Fault as fault:
            if not fault.is_final:
                person.ask_at = time.monotonic() + RETRY_SECONDS
        finally:
            person.lookup = None

"""Finding out that a server cuts long prompts without a word, as Ollama does.

A low count of prompt tokens is only a suspicion: our estimate can be three times the truth, and some servers leave
cached tokens out. So the server is then sent filler whose least count is certain, and which no cache can hold.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable
from weakref import WeakValueDictionary

from cachetools import TTLCache
from yarl import URL

from engine.base.units import DAY
from engine.messages import Entry
from engine.models import traits
from engine.models.answers import ModelError, Prompt
from engine.models.profiles import Profile
from engine.store import Store, alerts

log = logging.getLogger(__name__)

Count = Callable[[Prompt], Awaitable[int]]
"""Sends a prompt, and gives the tokens that the server reports for it, or 0."""

SMALLEST = 1_024
"""No server cuts a prompt down to less."""

_FAR_SHORTER = 0.55
"""Whole English prose comes to about 0.7 of our estimate."""
_PAUSE_AFTER_FAILURE = 600
_HIGHEST_SECONDS = 3600


class Windows:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._measuring = WeakValueDictionary[str, asyncio.Lock]()
        self._highest = TTLCache[str, int](1000, _HIGHEST_SECONDS)

    async def limit(self, profiles: Iterable[Profile]) -> int | None:
        """The tokens that a request may hold, if one of the profiles is known to cut longer ones."""
        limits = [
            profile.model_copy(update={"context_window": window}).input_tokens
            for profile in profiles
            if (window := (await traits.of(self._store, profile)).window)
        ]
        return min(limits, default=None)

    def looks_cut(self, profile: Profile, sent: int, reported: int) -> bool:
        """A count at a round size betrays a cut that took only a little, unless a higher one came of late."""
        if reported > (highest := self._highest.get(profile.provider, 0)):
            self._highest[profile.provider] = reported
        is_at_an_edge = (reported + 4) % SMALLEST <= 8 and reported + 8 >= highest
        return SMALLEST <= reported < sent and (reported < sent * _FAR_SHORTER or is_at_an_edge)

    async def refuse_if_cut(self, profile: Profile, sent: int, reported: int, count: Count, *, of_team: bool) -> None:
        """Refuse a request that `looks_cut`, if measuring confirms it.

        The team is alerted only if the profile is `of_team`.
        """
        async with self._measuring.setdefault(profile.provider, asyncio.Lock()):
            known = await traits.of(self._store, profile)
            window = known.window
            if not window and (sent > known.takes or time.time() > known.takes_until):
                window = await self.measure(profile, sent * 3 // 2, count)
        if window and of_team:
            alert = alerts.Alert("channel", describe(profile, window), "/profiles")
            await self._store.write(alerts.sound, f"window:{profile.provider}:{window}", alert, DAY)
        if window and sent > window:
            raise ModelError("cut", f"It read {reported:,} of about {sent:,} tokens. {describe(profile, window)}")

    async def measure(self, profile: Profile, size: int, count: Count) -> int | None:
        """Gives the window, if the server cuts a prompt of `size` tokens."""
        size = min(size, profile.input_tokens)
        try:
            window = await _window(size, count)
        except ModelError as error:
            log.warning("The window of %s could not be measured: %s", profile.model, error)
            await traits.learn(self._store, profile, takes=size, takes_until=time.time() + _PAUSE_AFTER_FAILURE)
            return (await traits.of(self._store, profile)).window
        takes = 0 if window else size
        await traits.learn(self._store, profile, window=window, takes=takes, takes_until=time.time() + DAY)
        return window


def describe(profile: Profile, window: int) -> str:
    host = URL(profile.base_url).host_port_subcomponent
    return (
        f"The server of {profile.model} at {host} silently cuts prompts of over about "
        f"{window:,} tokens, though the profile says {profile.context_window:,}. Requests are now kept below that. "
        "Raise the server's context length (OLLAMA_CONTEXT_LENGTH in Ollama), and then test the profile."
    )


async def _window(size: int, count: Count) -> int | None:
    if not (kept := await _kept_of(size, count)):
        return None
    between = kept * 3 // 2  # Newer Ollama keeps only half of its window of a prompt that is too long.
    return kept if between >= size or await _kept_of(between, count) else min(2 * kept - 8, size)


async def _kept_of(size: int, count: Count) -> int | None:
    """How many tokens the server kept of filler, or None if it cut nothing. Each word is at least one token."""
    text = secrets.token_hex(8) + " house water" * (size // 2) + "\n\nAnswer with the one word: ready"
    try:
        reported = await count(Prompt("", [Entry("user", text)], [], size))
    except ModelError as error:
        if error.kind in ("overflow", "invalid"):  # A server that refuses does not cut.
            return None
        raise
    return reported if SMALLEST <= reported < size * 0.95 else None

"""Asking a model: with retries, then the fallback profile, and with every attempt metered."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import islice
from typing import TypeVar

from cachetools import LRUCache
from msgspec.structs import replace

from engine.base.text import tokens
from engine.guard import Guard
from engine.messages import Entry, reply_text
from engine.models import rehearsal, remedies, traits
from engine.models.answers import Answer, ModelError, Prompt, Tokens
from engine.models.backoff import Backoff
from engine.models.bodies import Bodies
from engine.models.client import Client
from engine.models.lineup import Bill, Lineup
from engine.models.profiles import Profile
from engine.models.retries import Choice, Patience, Retries
from engine.models.windows import Count, Windows
from engine.store import Store, Vault, resources, trust

log = logging.getLogger(__name__)

T = TypeVar("T")


class Models:
    def __init__(self, store: Store, vault: Vault, guard: Guard) -> None:
        self._store = store
        self._vault = vault
        self.bodies = Bodies(store)
        self._client = Client(store, guard, self.bodies)
        self.windows = Windows(store)
        self._backoffs = LRUCache[tuple[str, ...], Backoff](1000)

    async def ask(self, lineup: Lineup, prompt: Prompt, answer: Answer, bill: Bill, patience: Patience) -> Entry:
        trusted = not lineup.account or await self._store.lookup(trust.is_trusted, lineup.account)
        if not trusted and lineup.owner != lineup.account:
            raise ModelError("final", "Only owners and editors can chat on the organisation's profiles.")

        async def request(name: str, frozen: Profile, refusals: list[ModelError]) -> Entry:
            if not frozen.base_url:
                return await rehearsal.ask(lineup.version, prompt, answer)
            profile = await self.current(name, frozen, lineup.owner)
            return await self.attempt(profile, prompt, answer, bill, trusted=trusted, refusals=refusals)

        choices = [
            self._choice(lineup.owner, *named, partial(request, *named, [])) for named in lineup.profiles.items()
        ]
        return await Retries(choices, patience).answer()

    async def insist(
        self,
        name: str,
        profile: Profile,
        request: Callable[[], Awaitable[T]],
        patience: Patience,
        owner: str = resources.ORGANISATION,
    ) -> T:
        """Repeat any other request to a profile, such as for a transcript, while its failure may pass."""
        return await Retries([self._choice(owner, name, profile, request)], patience).answer()

    def _choice(self, owner: str, name: str, profile: Profile, request: Callable[[], Awaitable[T]]) -> Choice[T]:
        key = owner, name, profile.base_url, profile.model
        if not (backoff := self._backoffs.get(key)):
            backoff = self._backoffs[key] = Backoff()
        return Choice(name, profile, backoff, request)

    async def current(self, name: str, frozen: Profile, owner: str = resources.ORGANISATION) -> Profile:
        """The profile at today's prices, and with its secrets."""
        stored = await self._store.lookup(resources.find, self._vault, Profile, name, owner)
        return frozen.with_secrets_of(stored.value if stored else None)

    async def attempt(
        self,
        profile: Profile,
        prompt: Prompt,
        answer: Answer,
        bill: Bill | None,
        *,
        trusted: bool,
        refusals: list[ModelError] | None = None,
    ) -> Entry:
        """One request, and its other forms if it is refused.

        With the same `refusals`, the next attempt goes on with the form that a rate limit stopped.
        """
        refusals = [] if refusals is None else refusals
        for form, mark in islice(remedies.forms(profile, prompt), len(refusals), None):
            try:
                step = await self._request(profile, answer, bill, trusted, prompt, form)
            except ModelError as error:
                is_still_long = error.kind == "overflow" and (refusals or prompt.is_refitted)
                if is_still_long or error.kind in ("invalid", "roles"):
                    refusals.append(error)
                    continue
                if error.wait is None:  # The refusals may have been a part of this outage.
                    refusals.clear()
                raise
            if not mark:
                return step
            log.warning("%s took a request only in another form, %s: %s", profile.model, mark, refusals[0])
            return replace(step, provider=profile.provider, **mark)
        raise refusals[0]

    def counter(self, profile: Profile, bill: Bill | None, *, trusted: bool) -> Count:
        brief = profile.model_copy(update={"max_output_tokens": 16})

        async def count(prompt: Prompt) -> int:
            answer = Answer()
            try:
                await self._metered(brief, prompt, answer, bill, trusted)
            except ModelError:
                if not answer.usage:  # The answer itself does not matter.
                    raise
            return answer.usage.prompt if answer.usage else 0

        return count

    async def _request(
        self,
        profile: Profile,
        answer: Answer,
        bill: Bill | None,
        trusted: bool,
        original: Prompt,
        prompt: Prompt,
    ) -> Entry:
        """No text is shown for a prompt that is known to be at risk, until its count says that it came whole."""
        window = (await traits.of(self._store, profile)).window
        into = Answer() if window and prompt.tokens > window else answer
        try:
            step = await self._metered(profile, prompt, into, bill, trusted)
            if into.usage and self.windows.looks_cut(profile, prompt.tokens, into.usage.prompt):
                count = self.counter(profile, bill, trusted=trusted)
                await self.windows.refuse_if_cut(profile, prompt.tokens, into.usage.prompt, count, of_team=trusted)
            if not (step.text or step.calls or _has_spoken(original)):
                raise ModelError("empty", "The model's answer was empty.")
        except ModelError:
            answer.discard()
            raise
        if into is not answer:
            answer.write(into.text)
            answer.usage, answer.cut_by = into.usage, into.cut_by
        return step

    async def _metered(
        self, profile: Profile, prompt: Prompt, answer: Answer, bill: Bill | None, trusted: bool
    ) -> Entry:
        answer.accepted, answer.usage, answer.cut_by = False, None, None
        try:
            return await self._client.ask(profile, prompt, answer, trusted)
        finally:
            if bill:
                _meter(profile, prompt, answer, bill)


def _has_spoken(prompt: Prompt) -> bool:
    """A model that said its piece before calling a tool may have nothing to add."""
    last = next(entry for entry in reversed(prompt.entries) if entry.role != "briefing")
    return last.role == "tool" and bool(reply_text(prompt.entries, last.reply_id or ""))


def _meter(profile: Profile, prompt: Prompt, answer: Answer, bill: Bill) -> None:
    if answer.usage:
        bill.spend(profile, answer.usage, reported=True)
    elif answer.accepted:
        bill.spend(profile, Tokens(prompt.tokens, tokens(answer.text)), reported=False)

"""Asking a model: with retries, then the fallback profile, and with every attempt metered."""

import logging
from functools import partial

from engine import resources, trust
from engine.guard import Guard
from engine.history import Entry, reply_text
from engine.models import rehearsal
from engine.models.answers import Answer, ModelError, Prompt
from engine.models.client import Client
from engine.models.faults import with_retries
from engine.profiles import Profile
from engine.sessions.work import Progress
from engine.snapshots import Snapshot
from engine.store import Store
from engine.text import tokens
from engine.vault import Vault

log = logging.getLogger(__name__)

insist = with_retries


class Models:
    def __init__(self, store: Store, vault: Vault, guard: Guard) -> None:
        self._store = store
        self._vault = vault
        self._client = Client(guard)

    async def ask(self, snapshot: Snapshot, prompt: Prompt, answer: Answer, progress: Progress) -> Entry:
        body, errors = snapshot.body, {}
        trusted = not body.account or await self._store.lookup(trust.is_trusted, body.account)
        if not trusted and body.owner != body.account:
            raise ModelError("final", "Only owners and editors can chat on the organisation's profiles.")
        for name, frozen in body.profiles.items():
            today = await self._today(name, frozen, body.owner)
            profile, key = frozen.at_prices_of(today), today.api_key if today else None
            try:
                return await with_retries(
                    partial(self.attempt, profile, key, prompt, answer, progress, trusted=trusted)
                )
            except ModelError as error:
                log.warning("The profile %s failed: %s", name, error)
                errors[name] = error
        causes = " ".join(f"Profile {name!r}: {error}" for name, error in errors.items())
        raise ModelError(next(iter(errors.values())).kind, causes)

    async def key(self, name: str, profile: Profile, owner: str = resources.ORGANISATION) -> str | None:
        today = await self._today(name, profile, owner)
        return today.api_key if today else None

    async def _today(self, name: str, profile: Profile, owner: str) -> Profile | None:
        """The stored profile with its key, but only while it has the same URL."""
        if not profile.base_url:
            return None
        stored = await self._store.lookup(resources.find, self._vault, Profile, name, owner)
        return stored.value if stored and stored.value.base_url == profile.base_url else None

    async def attempt(
        self, profile: Profile, key: str | None, prompt: Prompt, answer: Answer, progress: Progress, *, trusted: bool
    ) -> Entry:
        answer.accepted, answer.usage = False, None
        try:
            if profile.base_url:
                step = await self._client.ask(profile, key, prompt, answer, trusted)
            else:
                step = await rehearsal.ask(prompt, answer)
            if not (step.text or step.calls or _has_spoken(prompt)):
                raise ModelError("passing", "The model's answer was empty.")
        except BaseException as error:
            _meter(profile, prompt, answer, progress)
            if isinstance(error, ModelError):
                answer.discard()
            raise
        _meter(profile, prompt, answer, progress)
        return step


def _has_spoken(prompt: Prompt) -> bool:
    """A model that said its piece before calling a tool may have nothing to add."""
    last = prompt.entries[-1]
    return last.role == "tool" and bool(reply_text(prompt.entries, last.reply_id or ""))


def _meter(profile: Profile, prompt: Prompt, answer: Answer, progress: Progress) -> None:
    if answer.usage:
        progress.prompt_tokens += answer.usage[0]
        progress.completion_tokens += answer.usage[1]
        progress.cost += profile.cost(*answer.usage)
    elif answer.accepted:
        progress.unreported_tokens += prompt.tokens + tokens(answer.text)
        progress.cost += profile.cost(prompt.tokens, tokens(answer.text))

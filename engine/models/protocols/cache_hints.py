"""What OpenAI and OpenRouter are told so that they reuse a prompt's beginning. Other providers refuse these fields."""

import re
from functools import lru_cache
from typing import NamedTuple

from yarl import URL

from engine.models.answers import Prompt
from engine.models.profiles import Profile
from engine.models.protocols.request import Json

_HOSTS = re.compile(r"(?:.+\.)?(?:api\.(openai)\.com|(openrouter)\.ai)")
_GPT = re.compile(r"(?:openai/)?gpt-(\d{1,2})(?:\.(\d+))?\b")
_FIRST_WITH_BREAKPOINTS = (5, 6)


class Hints(NamedTuple):
    fields: Json
    """For the request's body."""
    after_system: Json
    """For the system text's part. With it, all sessions share the tools and the system text."""


def of(profile: Profile, prompt: Prompt) -> Hints:
    provider = _provider_at(profile.base_url) if profile.cache_hints == "auto" else profile.cache_hints
    if provider == "none" or not prompt.cache_key:
        return Hints({}, {})
    fields: Json = {"prompt_cache_key" if provider == "openai" else "session_id": prompt.cache_key}
    is_claude = provider == "openrouter" and "claude" in profile.model
    if is_claude:  # It caches nothing unasked. This marks the request's end.
        fields["cache_control"] = {"type": "ephemeral"}
    gpt = _GPT.match(profile.model)
    takes_breakpoints = is_claude or (gpt and (int(gpt[1]), int(gpt[2] or 0)) >= _FIRST_WITH_BREAKPOINTS)
    return Hints(fields, {"prompt_cache_breakpoint": {"mode": "explicit"}} if takes_breakpoints else {})


@lru_cache(256)
def _provider_at(base_url: str) -> str:
    found = _HOSTS.fullmatch(URL(base_url).host or "")
    return found[1] or found[2] if found else "none"

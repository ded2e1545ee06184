"""A profile is a model endpoint."""

import math
import re
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.base.config import Config, HeaderName, HeaderValue, Url
from engine.base.ids import digest
from engine.messages import Category
from engine.models.answers import Tokens
from engine.store import Resource

REHEARSAL_NAME = "rehearsal"

PRICES = {"input_price", "output_price", "cache_read_price", "cache_write_price", "long_prompts"}
"""The settings that take effect at once, without publishing."""
SMALLEST_WINDOW, LARGEST_WINDOW = 8_192, 1_000_000

_CACHE_WRITE_FACTOR = 1.25
_OUR_FIELDS = {"model", "messages", "input", "instructions", "stream", "tools", "n"}
_OUR_HEADERS = {"host", "content-type", "content-length", "transfer-encoding", "connection", "accept-encoding"}
_DEEPEST_PARAMETER = 32


def _check_parameter(value: Any, depth: int = 0) -> None:
    """JSON readers take more than can be stored in a snapshot and read again."""
    if depth > _DEEPEST_PARAMETER:
        raise ValueError(f"must not be nested more than {_DEEPEST_PARAMETER} levels deep")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("numbers must be finite")
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_parameter(inner, depth + 1)


@lru_cache(256)
def _provider(base_url: str, model: str, protocol: str) -> str:
    return digest(f"{base_url} {model} {protocol}")[:12]


class LongPrompts(Config):
    above: int = Field(ge=1)
    """The tokens of a prompt from which the whole request costs more."""
    input_factor: float = Field(ge=0, le=1000)
    """What the input and cache prices are then multiplied by."""
    output_factor: float = Field(ge=0, le=1000)
    """The same for the output price."""


class Profile(Resource):
    resource_kind = "profile"
    secret_fields = ("api_key", "headers")

    base_url: Url
    """The API's root, such as `https://api.openai.com/v1`."""
    model: str = Field(min_length=1, max_length=200)
    """The model's id at that API."""
    api_key: HeaderValue | None = None
    """Sent as a bearer token. Left out, the stored key is kept unless the URL changes; null removes it."""
    headers: dict[HeaderName, HeaderValue] | None = Field(None, max_length=20)
    """More headers for each request, such as a gateway's key. They are secret, and kept as `api_key` is."""
    protocol: Literal["chat_completions", "responses", "messages"] = "chat_completions"
    """Most servers speak chat completions. Use `responses` for OpenAI, and `messages` for Anthropic."""
    context_window: int = Field(32_768, ge=SMALLEST_WINDOW, le=LARGEST_WINDOW)
    """How many tokens the model takes, its answer included. Left out, a known model's is filled in."""
    inputs: list[Category] = Field(default_factory=list)
    """The kinds of attachment that the model can read. Text files need none."""
    max_output_tokens: int | None = Field(None, ge=1, le=500_000)
    """The longest answer of one step. At most half of the window is kept free for it."""
    output_limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """The name under which the provider takes `max_output_tokens` in chat completions."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """More fields for each request, such as `temperature`. Null takes one out, such as `stream_options`."""
    cache_hints: Literal["auto", "openai", "openrouter", "none"] = "auto"
    """Whose fields for the prompt cache are sent. `auto` goes by the URL, so name the provider behind a gateway."""
    opens_with_thinking: bool = False
    """For a model that thinks aloud up to `</think>` without writing `<think>` first. Usually it is learnt."""
    timeout_seconds: float = Field(120, gt=0, le=3600)
    """How long the model may write no text, reasoning or tool call. Keep-alive signals do not count."""
    retry_seconds: float = Field(120, ge=0, le=3600)
    """How long a request is repeated after a failure that may pass, such as an outage or a rate limit."""
    input_price: float | None = Field(None, ge=0, le=1e9)
    """What a million prompt tokens cost. Prices need no publishing. Without any, a known model's are filled in."""
    output_price: float | None = Field(None, ge=0, le=1e9)
    """What a million completion tokens cost."""
    cache_read_price: float | None = Field(None, ge=0, le=1e9)
    """What a million prompt tokens from the provider's cache cost. By default `input_price`."""
    cache_write_price: float | None = Field(None, ge=0, le=1e9)
    """What a million prompt tokens cost that the provider reports as cached anew. By default 1.25 × `input_price`."""
    long_prompts: LongPrompts | None = None
    """For a model that charges more for a long prompt."""

    @field_validator("base_url")
    @classmethod
    def _root_only(cls, url: str) -> str:
        root, mark, query = url.partition("?")
        return re.sub(r"(/chat/completions|/responses|/messages|/)+$", "", root) + mark + query

    @field_validator("parameters")
    @classmethod
    def _not_ours(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := _OUR_FIELDS & parameters.keys():
            raise ValueError(f"Stellwerk sets {', '.join(sorted(taken))} itself")
        _check_parameter(parameters)
        return parameters

    @field_validator("headers")
    @classmethod
    def _no_header_of_ours(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        if taken := [name for name in headers or () if name.lower() in _OUR_HEADERS]:
            raise ValueError(f"Stellwerk sets {taken[0]} itself")
        return headers

    @model_validator(mode="after")
    def _protocol_takes_inputs(self) -> Self:
        if self.protocol != "chat_completions" and "audio" in self.inputs:
            raise ValueError(f"inputs: the {self.protocol.title()} protocol takes no audio")
        return self

    @property
    def provider(self) -> str:
        """Names the endpoint whose reasoning and signatures may go back to it."""
        return _provider(self.base_url, self.model, self.protocol)

    @property
    def endpoint(self) -> str:
        return self.base_url

    def cost(self, used: Tokens) -> float:
        price = self.input_price or 0
        read = price if self.cache_read_price is None else self.cache_read_price
        written = price * _CACHE_WRITE_FACTOR if self.cache_write_price is None else self.cache_write_price
        fresh = max(used.prompt - used.cache_read - used.cache_written, 0)
        prompt = fresh * price + used.cache_read * read + used.cache_written * written
        completion = used.completion * (self.output_price or 0)
        if (long := self.long_prompts) and used.prompt > long.above:
            prompt, completion = prompt * long.input_factor, completion * long.output_factor
        return (prompt + completion) / 1e6

    def at_prices_of(self, today: "Profile | None") -> "Profile":
        """A frozen profile follows the stored one's prices, unless those are for another model by now."""
        return self.model_copy(update=self._prices_of(today))

    def with_secrets_of(self, today: "Profile | None") -> "Profile":
        """A frozen profile as it is used: at today's prices, and with today's secrets while the URL is the same."""
        if not today or today.base_url != self.base_url:
            return self
        return self.model_copy(update=self._prices_of(today) | {"api_key": today.api_key, "headers": today.headers})

    def _prices_of(self, today: "Profile | None") -> dict[str, Any]:
        is_same = today and (today.base_url, today.model) == (self.base_url, self.model)
        return {name: getattr(today, name) for name in PRICES} if is_same else {}

    @property
    def input_tokens(self) -> int:
        """The part of the window that a request may fill."""
        answer = self.max_output_tokens or min(self.context_window // 8, 4096)
        return self.context_window - min(answer, self.context_window // 2)


REHEARSAL = Profile(base_url="", model="rehearsal (no language model)")
"""Built in, for trying Stellwerk without a key. It repeats what it was given."""

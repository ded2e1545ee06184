"""A profile is a model endpoint."""

import math
import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.base.config import HeaderValue, Url
from engine.base.ids import digest
from engine.messages import Category
from engine.store import Resource

REHEARSAL_NAME = "rehearsal"

_OUR_FIELDS = {"model", "messages", "input", "instructions", "stream", "tools", "n"}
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


class Profile(Resource):
    resource_kind = "profile"
    secret_fields = ("api_key",)

    base_url: Url
    """The API's root, such as `https://api.openai.com/v1`."""
    model: str = Field(min_length=1, max_length=200)
    """The model's id at that API."""
    api_key: HeaderValue | None = None
    """Sent as a bearer token. Left out, the stored key is kept unless the URL changes; null removes it."""
    protocol: Literal["chat_completions", "responses"] = "chat_completions"
    """Most servers speak chat completions. OpenAI's newest models take tools only through Responses."""
    context_window: int = Field(32_768, ge=8_192, le=1_000_000)
    """How many tokens the model takes, its answer included."""
    inputs: list[Category] = Field(default_factory=list)
    """The kinds of attachment that the model can read. Text files need none."""
    max_output_tokens: int | None = Field(None, ge=1, le=500_000)
    """The longest answer of one step. At most half of the window is kept free for it."""
    output_limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """The name under which the provider takes `max_output_tokens` in chat completions."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """More fields for each request, such as `temperature`. Null takes one out, such as `stream_options`."""
    opens_with_thinking: bool = False
    """For a model that thinks aloud up to `</think>` without writing `<think>` first. Usually it is learnt."""
    timeout_seconds: float = Field(120, gt=0, le=3600)
    """How long the model may write no text, reasoning or tool call. Keep-alive signals do not count."""
    retry_seconds: float = Field(120, ge=0, le=3600)
    """How long a request is repeated after a failure that may pass, such as an outage or a rate limit."""
    input_price: float | None = Field(None, ge=0, le=1e9)
    """What a million prompt tokens cost. Prices take effect at once, without publishing."""
    output_price: float | None = Field(None, ge=0, le=1e9)
    """What a million completion tokens cost."""

    @field_validator("base_url")
    @classmethod
    def _root_only(cls, url: str) -> str:
        root, mark, query = url.partition("?")
        return re.sub(r"(/chat/completions|/responses|/)+$", "", root) + mark + query

    @field_validator("parameters")
    @classmethod
    def _not_ours(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        if taken := _OUR_FIELDS & parameters.keys():
            raise ValueError(f"Stellwerk sets {', '.join(sorted(taken))} itself")
        _check_parameter(parameters)
        return parameters

    @model_validator(mode="after")
    def _protocol_takes_inputs(self) -> Self:
        if self.protocol == "responses" and "audio" in self.inputs:
            raise ValueError("inputs: the Responses protocol takes no audio")
        return self

    @property
    def provider(self) -> str:
        """Names the endpoint whose reasoning and signatures may go back to it."""
        return digest(f"{self.base_url} {self.model} {self.protocol}")[:12]

    @property
    def endpoint(self) -> str:
        return self.base_url

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * (self.input_price or 0) + completion_tokens * (self.output_price or 0)) / 1e6

    def at_prices_of(self, today: "Profile | None") -> "Profile":
        """A frozen profile follows the stored one's prices, unless those are for another model by now."""
        if not today or (today.base_url, today.model) != (self.base_url, self.model):
            return self
        if (today.input_price, today.output_price) == (self.input_price, self.output_price):
            return self
        return self.model_copy(update={"input_price": today.input_price, "output_price": today.output_price})

    @property
    def input_tokens(self) -> int:
        """The part of the window that a request may fill."""
        answer = self.max_output_tokens or min(self.context_window // 8, 4096)
        return self.context_window - min(answer, self.context_window // 2)


REHEARSAL = Profile(base_url="", model="rehearsal (no language model)")
"""Built in, for trying Stellwerk without a key. It repeats what it was given."""

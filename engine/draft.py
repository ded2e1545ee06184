"""An agent's configuration. All of it is frozen at publish."""

from functools import cache
from typing import Annotated, Any, Literal, cast

from pydantic import Field, StringConstraints, create_model, field_validator

from engine import abilities
from engine.config import Config, Name
from engine.messages import Category
from engine.notices import CATALOGUE

MOST_ATTACHMENT_BYTES = 25 * 2**20

Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]
NoticeText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Limits(Config):
    steps: int = Field(25, ge=1, le=1000)
    """Model requests in one turn."""
    tool_calls: int = Field(100, ge=1, le=10_000)
    """Tool calls in one turn."""
    tool_errors: int = Field(5, ge=1, le=1000)
    """Failed tool calls in a row."""
    seconds: float = Field(900, gt=0, le=86_400)
    """The length of one turn."""
    tool_seconds: float = Field(60, gt=0, le=86_400)
    """The length of one tool call."""
    message_characters: int = Field(100_000, ge=1, le=1_000_000)
    """The text of a message that starts a turn. One that has to wait may have 8,192."""
    waiting_messages: int = Field(100, ge=0, le=1000)
    """Messages that wait in one session."""
    attachments: int = Field(10, ge=0, le=50)
    """Attachments of one message."""
    attachment_bytes: int = Field(MOST_ATTACHMENT_BYTES, ge=1, le=MOST_ATTACHMENT_BYTES)
    """The size of one attachment."""


class Draft(Config):
    """The settings that every agent has. Each ability adds its own: see `draft_model`."""

    profile: Name
    """The model that answers."""
    fallback_profile: Name | None = None
    """The model that answers when the first one fails."""
    persona: str = Field(max_length=200_000)
    """The agent's instructions."""
    message_mode: Literal["QUEUE", "APPEND"] = "QUEUE"
    """Whether a message that arrives during a reply waits for the next turn, or joins this one."""
    quiet_seconds: float = Field(0, ge=0, le=30)
    """A turn asks the model only after so long a silence, and so gathers quick fragments into one reply."""
    limits: Limits = Field(default_factory=Limits)
    inputs: list[Category] = Field(default=["image", "audio", "file"])
    """The kinds of attachment that the agent accepts."""
    transcription_profile: Name | None = None
    """Transcribes voice that the model cannot hear, through `/audio/transcriptions`."""
    greeting: bool = True
    """Whether a new contact on a chat platform is first told that an AI answers: the notice `greeting`."""
    privacy_url: str | None = Field(None, pattern=r"^https?://[^\s<>]+$", max_length=2000)
    """The team's privacy policy. The greeting links to it."""
    language: Language = "en"
    """The language of notices where the contact's is not known."""
    notices: dict[str, dict[Language, NoticeText]] = Field(default_factory=dict)
    """The agent's own wording, by notice and language."""

    @field_validator("notices")
    @classmethod
    def _known_notices(cls, notices: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        if unknown := notices.keys() - CATALOGUE.keys():
            raise ValueError(f"there is no notice {min(unknown)!r}; the notices are {', '.join(CATALOGUE)}")
        return notices


@cache
def draft_model() -> type[Draft]:
    """`Draft` with the fields of every ability."""
    bases: Any = (*(ability.Settings for ability in reversed(abilities.installed())), Draft)
    return cast(type[Draft], create_model("Draft", __base__=bases, __doc__=__doc__))

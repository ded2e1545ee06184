"""The tools by which a person can prove in the chat who they are."""

from typing import Annotated

from pydantic import Field, StringConstraints

from engine.base.config import Config, ToolName, worded

VerifiedName = Annotated[
    str, StringConstraints(pattern=worded(r"^(user|attributes\..{1,100})$", "must be user or attributes.NAME"))
]


class Verifier(Config):
    claim: ToolName
    """The argument that says who the person claims to be, such as `email`. Attempts are counted by its value."""
    success: dict[ToolName, str | bool | int] = Field(max_length=20)
    """Fields that the answer must have, such as `{ok: true}`. Give `{}` only if a wrong proof is always an error."""
    sets: dict[VerifiedName, ToolName] = Field(min_length=1, max_length=20)
    """The answer's field for `user` or each `attributes.NAME`. A field inside another is written `customer.id`."""
    minutes: float = Field(60, gt=0, le=43_200)
    """How long the result lasts."""
    attempts: int = Field(5, ge=1, le=100)
    """Failed attempts in an hour, for one claim over all sessions, and for one contact over all claims."""
    attempts_in_all: int = Field(300, ge=1, le=1_000_000)
    """Failed attempts in an hour, of everyone together."""


SourceVerifiers = dict[ToolName, Verifier]

"""The query parameters that routes of several modules take."""

from pydantic import Field

from engine.base.config import Config
from engine.base.pages import Paged


class PageQuery(Config):
    limit: int = Field(50, ge=1, le=200)
    before: int | None = Field(None, ge=0, lt=2**31)
    """The `before` of the page after this one."""


class TurnQuery(PageQuery):
    limit: int = Field(200, ge=1, le=200)


class TitleQuery(Paged):
    q: str = Field("", max_length=200)
    """Words that must all be found."""

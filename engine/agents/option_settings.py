"""The settings of the choices and cards that an agent may show."""

from typing import Annotated

from pydantic import Field, StringConstraints

from engine.base.config import Config, worded

_HOST = worded(r"^(\*\.)?[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$", "must be a host such as shop.example or *.shop.example")

Host = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=253, pattern=_HOST)]
"""`*.shop.example` stands for all hosts below `shop.example`."""


def is_among(host: str, hosts: list[str]) -> bool:
    return any(host.endswith(each[1:]) if each.startswith("*") else host == each for each in hosts)


class OptionSettings(Config):
    picture_hosts: list[Host] = Field(default_factory=list, max_length=100)
    """The hosts from which a card's picture may come. Any other picture is left out."""

"""What all configuration models share."""

from typing import Annotated, Any, Self

import msgspec
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
NAME_RULE = "1 to 64 letters, digits, dots, hyphens or underscores, beginning with a letter or digit"

_RULES = {
    NAME_PATTERN: f"a name has {NAME_RULE}",
    r"\S": "must not be blank",
    r"^https?://[^\s<>]+$": "must be a URL that begins with https:// or http://, without spaces",
    r"^https?://[^/\s]+": "must be a URL that begins with https:// or http://",
    r"^[a-z]{2,3}$": "must be a language code in lower case, such as en",
}

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]

Url = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
"""A URL as people paste it. The guard checks its form."""


class Config(BaseModel):
    """A model in which an unknown field or a value of the wrong type is an error."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Any) -> Self:
        """Validate JSON values. Strict mode takes a list for a tuple, or a string for a date, only from JSON's text."""
        return cls.model_validate_json(msgspec.json.encode(values))


def worded(pattern: str, rule: str) -> str:
    """Gives the pattern back. A value that misses it is refused with the rule's words."""
    _RULES[pattern] = rule
    return pattern


def explain(error: ValidationError) -> str:
    """Name the wrong fields on one line. Values are left out, since they may be secrets."""
    lines = []
    for item in error.errors(include_url=False, include_input=False)[:10]:
        reason = item["msg"].removeprefix("Value error, ")
        if item["type"] == "extra_forbidden":
            reason = "unknown field"
        elif item["type"] == "string_pattern_mismatch":
            reason = _RULES.get(item["ctx"]["pattern"], reason)
        place = ".".join(" ".join(str(part)[:80].split()) for part in item["loc"])
        lines.append(f"{place}: {reason}" if place else reason)
    return "; ".join(lines)


def _header_safe(value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise ValueError("must be printable ASCII on one line")
    return value


TOKEN_PATTERN = r"^[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}$"
"""What HTTP allows as the name of a header or a cookie."""

HeaderName = Annotated[
    str, StringConstraints(pattern=worded(TOKEN_PATTERN, "must be a header's name, without a colon or spaces"))
]
HeaderValue = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8192), AfterValidator(_header_safe)]
"""A token as people paste it: a line break at its end is dropped."""

ToolName = Annotated[str, StringConstraints(min_length=1, max_length=200)]

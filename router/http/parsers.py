"""Reading a request's body, query and path, and refusing what is wrong with them."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from engine.base.config import NAME_PATTERN, NAME_RULE, explain
from engine.base.json_values import has_more_values
from engine.errors import Invalid, Malformed, TooLarge

LONGEST_PATH_VALUE = 200
MOST_JSON_VALUES = 50_000

M = TypeVar("M", bound=BaseModel)


def parse_body(model: type[M], raw: bytes) -> M:
    """An empty body counts as an empty object."""
    if has_more_values(raw, MOST_JSON_VALUES):  # Each wrong one costs 2 KB to report.
        raise TooLarge("body_too_large", f"The request's body holds over {MOST_JSON_VALUES:,} JSON values.")
    if b"\\u0000" in raw and b"\\u0000" in raw.replace(b"\\\\", b""):
        raise Invalid("invalid_request", "The body holds a NUL character, which cannot be stored.")
    try:
        return model.model_validate_json(raw.removeprefix(b"\xef\xbb\xbf") or b"{}")
    except ValidationError as error:
        raise invalid(error) from None


def invalid(error: ValidationError) -> Malformed | Invalid:
    if error.errors(include_input=False, include_url=False)[0]["type"] != "json_invalid":
        return Invalid("invalid_request", explain(error))
    lone = " (a lone surrogate?)" if "hex escape" in explain(error) else ""
    return Malformed("invalid_json", explain(error) + lone)


def path_value(name: str, value: Any) -> Any:
    if name == "name":
        return checked_name(value)
    if isinstance(value, int) and value >= 2**31:
        raise Invalid("invalid_request", f"{name}: the number is too large")
    return checked_id(name, value) if isinstance(value, str) else value


def checked_name(value: str) -> str:
    if not re.fullmatch(NAME_PATTERN, value):
        raise Invalid("invalid_request", f"A name has {NAME_RULE}.")
    return value


def checked_id(name: str, value: str) -> str:
    """Bytes that are not UTF-8 all decode to U+FFFD, which would make two callers' ids the same."""
    if not (0 < len(value) <= LONGEST_PATH_VALUE and value.isprintable() and "\ufffd" not in value):
        raise Invalid("invalid_request", f"{name}: must have 1 to {LONGEST_PATH_VALUE} printable characters in UTF-8")
    return value


def parse_query(model: type[M], request: Request) -> M:
    values = {name: value for name, value in request.query_params.items() if value}
    if any("\x00" in value for value in values.values()):
        raise Invalid("invalid_request", "The query holds a NUL character.")
    try:
        return model.model_validate_strings(values)
    except ValidationError as error:
        raise invalid(error) from None

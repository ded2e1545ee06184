"""The checked types of an account's email address, name and password."""

from typing import Annotated

from pydantic import AfterValidator, StringConstraints


def _email(value: str) -> str:
    local, _, domain = value.partition("@")
    if not (local and domain and value.isprintable()) or " " in value or "/" in value or "@" in domain:
        raise ValueError("must be an email address, such as ada@example.com")
    return value


Email = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=200), AfterValidator(_email)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Password = Annotated[str, StringConstraints(max_length=1000)]
NewPassword = Annotated[str, StringConstraints(min_length=10, max_length=1000)]

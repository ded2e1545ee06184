"""Logging that holds no secret and nothing that people wrote, at any level.

An error's text may quote the data that caused it. So callers log the error itself, and `described` words it.
"""

import logging
import re
import sqlite3
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec
from sqlalchemy.exc import DBAPIError

from engine.base.log_context import working_for
from engine.base.redaction import redact_all
from engine.errors import Problem, StartError
from engine.models import ModelError

_OURS = ("router", "channels", "engine")

_WITHOUT_DATA = (
    Problem,
    StartError,
    OSError,
    sqlite3.OperationalError,
    AttributeError,
    ImportError,
    NameError,
)
"""Errors whose text is ours, the system's, or made of names in the code."""

_UP_TO_THE_BODY = re.compile(r".*?HTTP \d+(?=: )", re.DOTALL)
_PROVIDERS_CODE = re.compile(r'"(?:code|type)": ?"([a-z]+(?:_[a-z]+){1,6})"')
_FIRST_CLAUSE = re.compile(r"[^:({\['\"\n]*")


def described(error: BaseException) -> str:
    if isinstance(error, DBAPIError) and error.orig:
        return described(error.orig.__cause__ or error.orig)
    if isinstance(error, ModelError):  # A provider's body may repeat the request.
        status = _UP_TO_THE_BODY.match(str(error))
        return " ".join([status[0], *_PROVIDERS_CODE.findall(str(error))]) if status else str(error)
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, _WITHOUT_DATA) and str(error) else name


def configure(level: str, style: str = "text") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if style == "json" else _Text())
    ours = logging.getLevelNamesMapping()[level.upper()]
    # The debug and info lines of libraries hold URLs with tokens, or what people wrote.
    logging.basicConfig(level=max(ours, logging.WARNING), handlers=[handler], force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(ours)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        ids = "".join(f" {name}={value}" for name, value in _ids().items())
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}{ids}"
        return "\n".join([line, *_traceback(record).values()])


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": _message(record)}
        return msgspec.json.encode(fields | _ids() | _traceback(record)).decode()


def _ids() -> dict[str, str]:
    return {name: value for name, value in zip(("session", "turn"), working_for.get() or (), strict=False) if value}


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] not in _OURS:  # Libraries append the payload that they could not handle.
        clause = _FIRST_CLAUSE.match(redact_all(record.getMessage()))
        return f"{clause[0].strip() if clause else ''} ({record.filename}, line {record.lineno})"
    values = record.args
    if isinstance(values, tuple):
        values = tuple(described(value) if isinstance(value, BaseException) else value for value in values)
    text = str(record.msg) % values if values else str(record.msg)
    return " ".join(redact_all(text).encode(errors="backslashreplace").decode().split())


def _traceback(record: logging.LogRecord) -> dict[str, str]:
    error = record.exc_info[1] if record.exc_info else None
    return {"traceback": redact_all("\n".join(_with_causes(error, set())))} if error else {}


def _with_causes(error: BaseException, seen: set[int]) -> Iterator[str]:
    """The deepest cause first, as Python prints them."""
    seen.add(id(error))
    context = None if error.__suppress_context__ else error.__context__
    for cause in (error.__cause__ or context, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if cause and id(cause) not in seen:
            yield from _with_causes(cause, seen)
    yield f"Traceback (most recent call last):\n{''.join(traceback.format_tb(error.__traceback__))}{described(error)}"

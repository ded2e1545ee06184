"""Logging that holds no secret, at any level."""

import logging

from engine.redaction import redact

# Their debug and info lines hold URLs with tokens, or what people wrote.
_TALKATIVE = (
    "httpx",
    "httpx2",
    "httpcore",
    "telegram",
    "slack_bolt",
    "slack_sdk",
    "mcp",
    "alembic",
    "asyncio",
    "uvicorn",
    "markdown_it",
    "filelock",
)


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))

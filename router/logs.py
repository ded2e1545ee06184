"""Logging that holds no secret, at any level."""

import logging

from engine.redaction import redact

_OURS = ("router", "channels", "engine")


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    ours = logging.getLevelNamesMapping()[level.upper()]
    # The debug and info lines of libraries hold URLs with tokens, or what people wrote.
    logging.basicConfig(level=max(ours, logging.WARNING), handlers=[handler], force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(ours)

"""Identifiers and the tokens that we hand out."""

import hashlib
import hmac
import os
import secrets
import time

CLOSED_MARK = "#closed_"


def new_id(prefix: str) -> str:
    """An id that sorts by the time of its making, so that indexes grow at one end."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{os.urandom(7).hex()}"


def closed_key(key: str) -> str:
    """The key for a session that gives up its place on the channel to a newer one."""
    return f"{key}#{new_id('closed')}"


def key_before_closing(key: str) -> str:
    return key.partition(CLOSED_MARK)[0]


def new_token(prefix: str) -> str:
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest(value: str | bytes) -> str:
    """The stored form of a token, or the fingerprint of some content."""
    return hashlib.sha256(value.encode() if isinstance(value, str) else value).hexdigest()


def same_secret(given: str, expected: str) -> bool:
    """Compare two secrets in a time that tells nothing of either."""
    return hmac.compare_digest(digest(given), digest(expected))

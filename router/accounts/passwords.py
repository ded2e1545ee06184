"""Argon2id hashes of passwords."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argon2 import PasswordHasher

# One at a time, so that a flood of sign-ins costs one core and 46 MB at most.
_thread = ThreadPoolExecutor(1, "passwords")


async def hashed(password: str) -> str:
    return await asyncio.wrap_future(_thread.submit(_hasher().hash, _normal(password)))


async def matches(password: str, stored: str | None) -> bool:
    """Takes as long without a stored hash, so that the time does not tell who has an account."""
    from argon2.exceptions import VerifyMismatchError

    if stored is None:
        await hashed(password)
        return False
    try:
        return await asyncio.wrap_future(_thread.submit(_hasher().verify, stored, _normal(password)))
    except VerifyMismatchError:
        return False


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    # Over 32 MB, since glibc keeps a smaller block for itself once it is freed.
    return PasswordHasher(time_cost=1, memory_cost=46 * 1024, parallelism=1)


def _normal(password: str) -> str:
    """Keyboards differ in how they compose letters such as ü."""
    return unicodedata.normalize("NFKC", password)

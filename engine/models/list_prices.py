"""A known model's list prices and context window, from the table of `genai-prices`.

Loading the table takes a second and much memory, so a process of its own does it when a profile is saved.
"""

import asyncio
import ipaddress
import json
import logging
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from cachetools import TTLCache
from yarl import URL

from engine.base.units import DAY
from engine.models.profiles import LARGEST_WINDOW, PRICES, SMALLEST_WINDOW, Profile

log = logging.getLogger(__name__)

SECONDS = 30

_SOLD_ONLY_BY_ITS_MAKER = re.compile(r"gpt-\d|o\d\b|claude-|gemini-|text-embedding-(3|ada)")
"""Such a model costs much the same behind any gateway. What an open one costs depends on who serves it."""
_SCRIPT = Path(__file__).with_name("price_table.py")

_found = TTLCache[tuple[str, str], dict[str, Any]](256, DAY)


async def filled_in(profile: Profile, currency: str) -> Profile:
    """The profile with the window that it leaves out, and with the prices if it has none. The table's are in USD."""
    wanted = set() if "context_window" in profile.model_fields_set else {"context_window"}
    if currency == "USD" and all(getattr(profile, name) is None for name in PRICES):
        wanted |= set(PRICES)
    by_name = bool(_SOLD_ONLY_BY_ITS_MAKER.match(profile.model))
    if not wanted or not (by_name or _may_be_a_provider(profile.base_url)):
        return profile
    found = dict(await _look_up(profile.base_url, profile.model, by_name))
    if window := found.get("context_window"):
        found["context_window"] = min(max(window, SMALLEST_WINDOW), LARGEST_WINDOW)
    given = profile.model_dump(exclude_unset=True)
    return Profile.parse(given | {name: value for name, value in found.items() if name in wanted and value is not None})


def _may_be_a_provider(base_url: str) -> bool:
    host = URL(base_url).host or ""
    with suppress(ValueError):
        return not ipaddress.ip_address(host)
    return "." in host


async def _look_up(base_url: str, model: str, by_name: bool) -> dict[str, Any]:
    if (known := _found.get((base_url, model))) is not None:
        return known
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", _SCRIPT, stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE
    )
    try:
        async with asyncio.timeout(SECONDS):
            answer, _ = await process.communicate(json.dumps([base_url, model, by_name]).encode())
        found: dict[str, Any] = json.loads(answer)
    except (TimeoutError, ValueError) as error:
        log.warning("The prices of %s could not be looked up: %r", model, error)
        return {}
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    _found[base_url, model] = found
    return found

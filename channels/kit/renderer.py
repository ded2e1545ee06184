"""Rendering a reply without holding up the event loop."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from channels.contract import Part

SHORT = 2000
"""A text of up to so many characters is rendered in about the time that a hand-over to a thread takes."""

_THREAD = ThreadPoolExecutor(1, "renderer")  # More threads would only take the interpreter from the loop more often.


async def parts_of(render: Callable[[str], Sequence[Part]], markdown: str) -> Sequence[Part]:
    if len(markdown) <= SHORT:
        return render(markdown)
    return await asyncio.get_running_loop().run_in_executor(_THREAD, render, markdown)

"""Rendering a message, without holding up the event loop."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from channels.contract import Adapter, Part
from engine.messages import Address, Attachment, Outgoing, parts_as_text

SHORT = 2000
"""A text of up to so many characters is rendered in about the time that a hand-over to a thread takes."""

_THREAD = ThreadPoolExecutor(1, "renderer")  # More threads would only take the interpreter from the loop more often.


async def parts_of(render: Callable[[str], Sequence[Part]], markdown: str) -> Sequence[Part]:
    if len(markdown) <= SHORT:
        return render(markdown)
    return await asyncio.get_running_loop().run_in_executor(_THREAD, render, markdown)


async def lay_out(adapter: Adapter[Part], outgoing: Outgoing, address: Address) -> Sequence[Part | Attachment]:
    """All that is sent of a message, in order. Cards and choices that the platform cannot show join the text."""
    cards, choices = outgoing.cards, outgoing.choices
    if adapter.takes_whole or not (cards or choices or outgoing.attachments):
        return await parts_of(adapter.render, outgoing.text)
    shows = adapter.shows(address)
    markdown = parts_as_text.after(outgoing.text, () if shows.cards else cards, () if shows.choices else choices)
    parts = await parts_of(adapter.render, markdown)
    cards, choices = cards if shows.cards else (), choices if shows.choices else ()
    return [*(adapter.arrange(parts, cards, choices) if cards or choices else parts), *outgoing.attachments]

"""The start and the end of a text file, which is all of a long one that fits into a request."""

from engine.base import allocator
from engine.base.text import BYTES_PER_TOKEN, shorten, storable
from engine.documents.document import decode
from engine.documents.jobs import Excerpt

LARGEST_EXCERPT = 1_000_000
"""The most bytes of UTF-8 in an excerpt."""

_HEAD_BYTES, _TAIL_BYTES = 4 * LARGEST_EXCERPT, 2 * LARGEST_EXCERPT
"""Enough for an excerpt even in UTF-32. The rest is never decoded."""

allocator.return_large_blocks()


def excerpt(content: bytes) -> Excerpt:
    if len(content) > 2 * _HEAD_BYTES:
        content = content[: _boundary(content, _HEAD_BYTES)] + content[_boundary(content, len(content) - _TAIL_BYTES) :]
    return Excerpt(storable(shorten(decode(content), LARGEST_EXCERPT // BYTES_PER_TOKEN)))


def _boundary(content: bytes, near: int) -> int:
    """A place between two characters: in any encoding after a byte as low as a space, or else by UTF-8's rule."""
    places = range(near - near % 4, near + 100_000, 4)
    after_a_space = (place for place in places if content[place - 1] <= 0x20)
    return next(after_a_space, 0) or next((place for place in range(near, near + 4) if content[place] >> 6 != 2), near)

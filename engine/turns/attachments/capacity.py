"""Which attachments one request has room for."""

from collections.abc import Iterator
from itertools import groupby

from engine.messages import Entry, Media
from engine.models import REQUEST_BYTES


def without_room(history: list[Entry], first_seq: int, tokens: int) -> Iterator[tuple[Entry, Media]]:
    """One `Media` of each file that must be left out.

    The person's new files come first, in their order, and then all others, the latest first. `tokens` bounds only
    the person's, since the context makes room among tool results by itself.
    """
    files = [(entry, list(pieces)) for entry in history for _, pieces in groupby(entry.media, lambda m: m.file_id)]
    new = [(entry, pieces) for entry, pieces in files if entry.role == "user" and entry.seq > first_seq]
    others = [(entry, pieces) for entry, pieces in files if entry.role != "user" or entry.seq <= first_seq]
    space = REQUEST_BYTES
    for entry, pieces in new + others[::-1]:
        size = sum(piece.size for piece in pieces)
        cost = sum(piece.tokens for piece in pieces) if entry.role == "user" else 0
        if size > space or cost > tokens:
            yield entry, pieces[0]
        else:
            space, tokens = space - size, tokens - cost

"""Who owns a conversation. Webhooks come in any order or never, so the state in each is compared with the last."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cachetools import LRUCache

from channels.helpdesk.desk import Owner
from channels.helpdesk.payloads import Conversation, seconds
from engine.messages import Signal

MOST_CONVERSATIONS = 10_000


class Ownership:
    def __init__(self) -> None:
        self._latest = LRUCache[int, tuple[float, Owner]](MOST_CONVERSATIONS)
        """By conversation, the time of its last known change and its owner since then."""

    def of(self, conversation: int) -> Owner | None:
        """The conversation's owner, or None if this process has heard nothing of it."""
        latest = self._latest.get(conversation)
        return latest[1] if latest else None

    @contextmanager
    def undone_on_failure(self, conversation: int) -> Iterator[None]:
        """Forgets what was observed in the block if that fails, so that the redelivery gives the signal again."""
        before = self._latest.get(conversation)
        try:
            yield
        except BaseException:
            self._latest.pop(conversation, None)
            if before:
                self._latest[conversation] = before
            raise

    def observe(self, conversation: Conversation, owner: Owner, *, announced: bool = False) -> Sequence[Signal]:
        """The signal that this state calls for. One that the desk has `announced` as a change counts in any case."""
        seen_at, before = self._latest.get(conversation.id) or (0, None)
        if (updated_at := seconds(conversation.updated_at)) < seen_at:
            return ()
        self._latest[conversation.id] = (updated_at, owner)
        if (owner == before and not announced) or (owner == "nobody" and before != "staff"):
            return ()
        return [conversation.signal("takeover" if owner == "staff" else "handback")]

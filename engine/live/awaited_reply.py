"""The reply that a caller waits for, through whatever turn takes their message."""

from collections.abc import AsyncIterator

from engine.errors import Unavailable
from engine.live.feed import Feed
from engine.messages import (
    OPEN_STATUSES,
    Activity,
    Event,
    Failure,
    Message,
    Pause,
    Receipt,
    Reply,
    Resumed,
    Text,
    ended_reply,
    parts_as_text,
)


class AppendOnly:
    """A reply for a stream that cannot take text back: after superseded text it goes on below a blank line.

    It ends with the reply's cards and choices as text.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._gap = False

    def addition(self, event: Event) -> str:
        """What the stream must add for a `delta`, a `reset` or the `reply`."""
        if event.name not in ("delta", "reset", "reply"):
            return ""
        text: str = event.data.text
        if event.name == "delta":
            self._pieces.append(text)
        else:
            shown, self._pieces = "".join(self._pieces), [text]
            if text.startswith(shown):
                text = text[len(shown) :]
            else:
                self._gap, text = True, "" if shown.startswith(text) else text
        if self._gap and text:
            self._gap, text = False, "\n\n" + text.lstrip("\n")
        if isinstance(reply := event.data, Reply):
            text += parts_as_text.of_reply(reply).removeprefix(reply.text)
        return text


class AwaitedReply:
    """The reply to one message. Its `outcome` is known once it is `done`, and is None if the staff have the message."""

    def __init__(self, feed: Feed, receipt: Receipt) -> None:
        self.feed = feed
        feed.has_caller = True
        self.receipt = receipt
        self.outcome: Reply | Failure | None = None
        self.done = False
        self._shown: list[str] = []

    async def batches(self) -> AsyncIterator[list[Event]]:
        """The events that concern the message. Ends early only if the server shuts down."""
        try:
            async for batch in self.feed.batches():
                mine = [picked for event in batch if not self.done for picked in self._pick(event)]
                if mine or not batch:
                    yield mine
                if self.done:
                    return
        finally:
            self.feed.close()

    async def wait(self) -> None:
        async for _ in self.batches():
            pass
        if not self.done:
            raise self.unfinished()

    def unfinished(self) -> Unavailable:
        message = "The server is restarting. The message is stored, and its reply will be in the history."
        return Unavailable("restarting", message, receipt=self.receipt)

    def _pick(self, event: Event) -> tuple[Event, ...]:
        data, reply_id = event.data, self.receipt.reply_id
        if isinstance(data, Text):
            if data.reply_id == reply_id and (data.text or self._shown):
                if event.name == "reset":
                    self._shown = []
                if data.text:
                    self._shown.append(data.text)
                return (event,)
        elif isinstance(data, Receipt) and data.id == self.receipt.id:
            self.receipt = data
            self.done = data.status not in OPEN_STATUSES and not data.reply_id
            if self._shown and reply_id and data.reply_id != reply_id:  # The text so far answers others.
                self._shown = []
                return Event("reset", Text(reply_id, "")), event
            return (event,)
        elif isinstance(data, Activity | Pause | Resumed | Message) and reply_id and data.reply_id == reply_id:
            self.feed.has_caller = not isinstance(data, Pause)
            return (event,)
        elif reply_id and ended_reply(event) == reply_id and self.receipt.status not in OPEN_STATUSES:
            self.outcome, self.done = data, True
            return (*self._rest_of(data), event) if isinstance(data, Reply) else (event,)
        return ()

    def _rest_of(self, reply: Reply) -> tuple[Event, ...]:
        """What makes the pieces add up to the reply: a footer, a notice, or text that was missed."""
        shown = "".join(self._shown)
        if not reply.text.startswith(shown):
            return (Event("reset", Text(reply.id, reply.text)),)
        rest = reply.text[len(shown) :]
        return (Event("delta", Text(reply.id, rest)),) if rest else ()

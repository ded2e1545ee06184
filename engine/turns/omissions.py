"""What a provider may have refused a request for. It is given up only once a request has succeeded without it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from msgspec.structs import replace

from engine.messages import Entry, refused
from engine.models import not_read


@dataclass(frozen=True)
class Omission:
    """What to leave out of a request, as places in the history."""

    media: set[int] = field(default_factory=set)
    """Entries that go without their media."""
    input: set[int] = field(default_factory=set)
    """Messages that leave the context, and tools' results that lose their text."""

    def left_out_of(self, history: list[Entry]) -> list[Entry]:
        kept = []
        for entry in history:
            if entry.seq in self.media:
                kept.append(replace(entry, text="\n\n".join([entry.text, *map(not_read, entry.media)]), media=()))
            elif entry.seq not in self.input:
                kept.append(entry)
            elif rest := refused(entry):
                kept.append(rest)
        return kept


def in_order(history: list[Entry], first_seq: int) -> Iterator[Omission]:
    """This turn's media, then all media, then the input of earlier turns that no model has answered."""
    with_media = {entry.seq for entry in history if entry.media}
    if new := {seq for seq in with_media if seq > first_seq}:
        yield Omission(media=new)
    if with_media != new:
        yield Omission(media=with_media)
    earlier = (entry for entry in reversed(history) if entry.seq <= first_seq)
    since_last_step = takewhile(lambda entry: entry.role != "assistant", earlier)
    if unanswered := {entry.seq for entry in since_last_step if entry.role != "staff" and entry.reply_id}:
        yield Omission(input=unanswered)

"""Masking what a contact has written, before it is stored or sent on."""

import logging
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from time import thread_time
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from engine.agents import MaskingSettings, Snapshot, snapshots
from engine.base import card_numbers
from engine.base.ids import digest
from engine.messages import Inbound, Page

log = logging.getLogger(__name__)

SECONDS = 0.1
SECONDS_PER_CHARACTER = 0.25e-6
"""The CPU time for the team's patterns: so much for a message, and more for each character that each one reads."""

UNCHECKED = "[masked: the rest could not be checked]"

_MASKED = "masked by "
_Span = tuple[int, int, str]


class Masker:
    """For one message or file, all of whose texts share the time for the team's patterns."""

    def __init__(self, snapshot: Snapshot | None) -> None:
        """An agent that has not been published masks as a new draft does."""
        self._settings = snapshot.draft.masking if snapshot else MaskingSettings()
        self._seconds = SECONDS
        self.has_masked = False

    def text(self, text: str) -> str:
        settings = self._settings
        cards = card_numbers.find(text) if settings.cards else ()
        spans = [(start, end, f"[card ending {digits}]") for start, end, digits in cards]
        for name, pattern in settings.patterns.items():
            spans += self._matches(name, pattern, text)
        if spans and settings.exempt:
            spans = self._not_exempt(spans, text)
        if not spans:
            return text
        self.has_masked = True
        pieces: list[str] = []
        place = 0
        for start, end, mask in sorted(spans):
            if start >= place or mask == UNCHECKED:
                pieces += text[place:start], mask
            place = max(place, end)
        return "".join(pieces) + text[place:]

    def message(self, inbound: Inbound) -> Inbound:
        """All of it that the contact may have worded. Ids stay, since sessions and contacts are found by them."""
        page = inbound.page
        return replace(
            inbound,
            text=self.text(inbound.text),
            attachments=tuple(replace(each, name=self.text(each.name)) for each in inbound.attachments),
            user_name=inbound.user_name and self.text(inbound.user_name),
            earlier=tuple((role, self.text(text)) for role, text in inbound.earlier),
            page=page and Page(self.text(page.url), self.text(page.title)),
            context=inbound.context and self._value(inbound.context),
        )

    def _value(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case dict():
                return {self.text(key): self._value(each) for key, each in value.items()}
            case list():
                return [self._value(each) for each in value]
            case int() | float() if (masked := self.text(str(value))) != str(value):
                return masked
        return value

    def _matches(self, name: str, pattern: str, text: str) -> Iterator[_Span]:
        """If the time runs out, the last one is all that the pattern has not passed."""
        import regex

        compiled, mask, place = regex.compile(pattern), f"[masked {name}]", 0
        self._seconds = max(self._seconds, 0) + len(text) * SECONDS_PER_CHARACTER
        began = thread_time()
        try:
            for found in compiled.finditer(text, concurrent=False, timeout=self._seconds):
                if found[0]:
                    place = found.end()
                    yield found.start(), place, mask
        except TimeoutError:
            log.warning("The masking pattern %r ran out of time on a text of %d characters", name, len(text))
            if text[place:]:
                yield place, len(text), UNCHECKED
        self._seconds -= thread_time() - began

    def _not_exempt(self, spans: list[_Span], text: str) -> list[_Span]:
        found = (span for name, pattern in self._settings.exempt.items() for span in self._matches(name, pattern, text))
        exempt = [(-1, 0), *sorted((start, end) for start, end, mask in found if mask != UNCHECKED)]
        starts, reach = [start for start, _ in exempt], list(accumulate((end for _, end in exempt), max))
        return [span for span in spans if reach[bisect_right(starts, span[0]) - 1] < span[1]]


def masked(snapshot: Snapshot | None, inbound: Inbound) -> Inbound:
    """The message as it may be stored.

    A digest of the request would give a masked number away to whoever tries them all. So the fingerprint is then
    that of the masked message, and names the snapshot, whose settings a retry must be masked with.
    """
    masker = Masker(snapshot)
    safe = masker.message(inbound)
    if not (masker.has_masked and safe.fingerprint):
        return safe
    files = [(each.name, each.media_type, each.size) for each in safe.attachments]
    said = safe.text, safe.earlier, safe.context, safe.user_id, safe.user_name, safe.language, safe.choice, files
    return replace(safe, fingerprint=f"{_MASKED}{snapshot.id if snapshot else ''}:{digest(msgspec.json.encode(said))}")


def is_same_request(conn: Connection, fingerprint: str | None, inbound: Inbound) -> bool:
    """Whether a message that is not masked yet is the one that was stored with this fingerprint."""
    if not (fingerprint and fingerprint.startswith(_MASKED)):
        return fingerprint == inbound.fingerprint
    snapshot_id = fingerprint.removeprefix(_MASKED).partition(":")[0]
    return fingerprint == masked(snapshots.load(conn, snapshot_id) if snapshot_id else None, inbound).fingerprint

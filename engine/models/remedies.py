"""Other forms of a request, for a provider that has refused it in words that we do not know.

The step that such a form brings is marked, so that the session's next requests are not refused first.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from engine.messages import Entry, record_line
from engine.models.answers import Prompt
from engine.models.profiles import Profile

REMEMBERED_ENTRIES = 100
"""A mark counts while it is among this many of the latest entries. Its cause may have passed by then."""

_HEAD = (
    "[A record of the conversation so far, with one JSON object for each message. You are the assistant. "
    "The tool calls in it have been made: do not repeat them.]"
)
_END = "[End of the record. Go on as the assistant, with ordinary text or a tool call, and not in the record's form.]"


def forms(profile: Profile, prompt: Prompt) -> Iterator[tuple[Prompt, dict[str, Any]]]:
    """The forms of a prompt to try, each with the mark for its step. The one that loses least comes first."""
    first = _first_form(profile, prompt)
    yield first, {}
    own = [entry for entry in first.entries if entry.provider == profile.provider]
    was_plain = len(first.entries) < len(prompt.entries)
    if not was_plain and any(entry.reasoning or any(call.extra for call in entry.calls) for entry in own):
        yield _bare(prompt, len(prompt.entries)), {"form": "bare"}
    if len(first.entries) > 1:
        yield _plain(prompt, len(prompt.entries)), {"form": "plain"}
    for shorter in prompt.shorter():
        yield _plain(shorter, len(shorter.entries)), {"limit": shorter.tokens}


def _first_form(profile: Profile, prompt: Prompt) -> Prompt:
    """After one mark, the running turn's new steps still go as they are, since models follow those best."""
    entries = prompt.entries
    recent = range(max(len(entries) - REMEMBERED_ENTRIES, 0), len(entries))
    marks = [place for place in recent if entries[place].form and entries[place].provider == profile.provider]
    if not marks:
        return prompt
    turn = next(place for place, entry in enumerate(entries) if entry.reply_id == entries[-1].reply_id)
    count = len(entries) if len(marks) > 1 else max(turn, marks[0])
    return (_plain if entries[marks[-1]].form == "plain" else _bare)(prompt, count)


def limit_of(entries: list[Entry], profiles: dict[str, Profile]) -> int | None:
    """The tokens that a request of this session had to be cut down to."""
    for entry in reversed(entries[-REMEMBERED_ENTRIES:]):
        if entry.limit and any(entry.provider == profile.provider for profile in profiles.values()):
            return entry.limit
    return None


def _bare(prompt: Prompt, count: int) -> Prompt:
    """The first `count` entries go as if another provider had written them, and so without reasoning."""
    foreign = [msgspec.structs.replace(entry, provider=None) for entry in prompt.entries[:count]]
    return replace(prompt, entries=foreign + prompt.entries[count:])


def _plain(prompt: Prompt, count: int) -> Prompt:
    """The first `count` entries become one user message. That has no reasoning, signature or call id that could be
    wrong or missing, and no order of roles."""
    told, rest = prompt.entries[:count], prompt.entries[count:]
    if not told or len(prompt.entries) == 1:
        return prompt
    text = "\n".join([_HEAD, *map(record_line, told), _END])
    return replace(prompt, entries=[Entry("user", text, media=tuple(m for e in told for m in e.media)), *rest])

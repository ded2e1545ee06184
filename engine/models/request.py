"""What the requests of all protocols share."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from engine.messages import Entry, Media
from engine.models.profiles import Profile

Json = dict[str, Any]

STAFF = "[A member of staff, not you, wrote the next message to the person.]"
"""A message of its own before the staff's. Models copy a label in the assistant's text into their replies."""
_TOOL_IMAGES = "[The images of the tool results above, in order. They are not from the person.]"


def with_parameters(profile: Profile, body: Json) -> Json:
    if not profile.parameters:
        return body
    return {name: value for name, value in (body | profile.parameters).items() if value is not None}


def with_tool_images(entries: list[Entry]) -> Iterator[Entry]:
    """A result can hold only text, so its images follow the whole group of results, as a message."""
    for are_results, run in groupby(entries, lambda entry: entry.role == "tool"):
        group = list(run)
        yield from group
        if are_results and (media := tuple(each for entry in group for each in entry.media)):
            yield Entry("user", _TOOL_IMAGES, media=media)


def user_text(entry: Entry) -> str:
    text = f"{entry.speaker}: {entry.text}" if entry.speaker else entry.text
    return text if text or entry.media else "(an empty message)"


def not_read(media: Media) -> str:
    """What stands in for media that a profile cannot take. The fallback profile may take less than the first."""
    return f"[The attachment {media.name!r} was not read. Tell the person so.]"


def data_uri(media: Media) -> str:
    return f"data:{media.media_type};base64,{media.placeholder}"

"""A prompt as the body of a request in OpenAI's Responses protocol. Nothing is left stored at the provider."""

from collections.abc import Iterator

from engine.messages import Entry, Media
from engine.models.answers import Prompt
from engine.models.profiles import Profile
from engine.models.protocols import cache_hints
from engine.models.protocols.request import (
    STAFF,
    Json,
    data_uri,
    is_input,
    not_read,
    result_text,
    sendable,
    user_text,
    with_parameters,
)


def request_body(profile: Profile, prompt: Prompt, alternating: bool = False) -> Json:
    """This protocol takes roles in any order."""
    hints = cache_hints.of(profile, prompt)
    # The field `instructions` takes no breakpoint, and some models never cache it.
    system = _message("system", [{"type": "input_text", "text": prompt.system, **hints.after_system}])
    items = [system] if prompt.system else []
    items += [item for entry in sendable(prompt.entries) for item in _items(profile, entry)]
    body: Json = {"model": profile.model, "input": items, "stream": True, "store": False, **hints.fields}
    if prompt.tools:  # Left strict, which is the default here, every optional argument would become required.
        body["tools"] = [{"type": "function", **tool, "strict": False} for tool in prompt.tools]
    if profile.max_output_tokens:
        body["max_output_tokens"] = profile.max_output_tokens
    return with_parameters(profile, body)


def _items(profile: Profile, entry: Entry) -> Iterator[Json]:
    if is_input(entry):
        text = user_text(entry)
        parts = [{"type": "input_text", "text": text}] if text else []
        yield _message("user", parts + [_part(profile, media) for media in entry.media] if entry.media else text)
    elif entry.role == "tool":
        yield {"type": "function_call_output", "call_id": entry.call_id, "output": result_text(entry)}
    elif entry.role == "staff":
        yield _message("user", STAFF)
        yield _message("assistant", entry.text)
    else:
        own = entry.reasoning if entry.reasoning and entry.provider == profile.provider else {}
        yield from own.get("items", ())
        if entry.text:
            yield _message("assistant", entry.text) | ({"phase": own["phase"]} if "phase" in own else {})
        for call in entry.calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}


def _message(role: str, content: str | list[Json]) -> Json:
    return {"type": "message", "role": role, "content": content}


def _part(profile: Profile, media: Media) -> Json:
    if media.category not in profile.inputs:
        return {"type": "input_text", "text": not_read(media)}
    if media.category == "image":
        return {"type": "input_image", "image_url": data_uri(media), "detail": "auto"}
    return {"type": "input_file", "filename": media.name, "file_data": data_uri(media)}

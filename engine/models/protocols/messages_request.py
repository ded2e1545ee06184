"""A prompt as the body of a request to Anthropic's Messages API."""

import re
from collections.abc import Iterator

import msgspec

from engine.base.ids import digest
from engine.messages import Call, Entry, Media
from engine.models.answers import Prompt
from engine.models.profiles import Profile
from engine.models.protocols.request import (
    GOES_ON,
    STAFF,
    Json,
    is_input,
    not_read,
    result_text,
    sendable,
    user_text,
    with_parameters,
)

HEADERS = {"anthropic-version": "2026-10-21"}

_OUTPUT_TOKENS = 16_384
"""The API requires a limit, and thinking counts towards it."""
_CALL_ID = re.compile(r"[A-Za-z0-9_-]+")
_CACHED = {"cache_control": {"type": "ephemeral"}}


def request_body(profile: Profile, prompt: Prompt, alternating: bool = False) -> Json:
    """Roles always alternate here."""
    messages: list[Json] = []
    for entry in sendable(prompt.entries):
        for role, blocks in _turns(profile, entry):
            if not messages and role == "assistant":
                messages.append({"role": "user", "content": _text(GOES_ON)})
            if messages and messages[-1]["role"] == role:
                messages[-1]["content"] += blocks
            elif blocks:
                messages.append({"role": role, "content": blocks})
    system = _text(prompt.system)
    if prompt.cache_key and profile.cache_hints != "none":
        _mark_for_cache(system, messages)
    most = profile.max_output_tokens or min(_OUTPUT_TOKENS, profile.context_window // 2)
    body: Json = {"model": profile.model, "max_tokens": most, "messages": messages, "stream": True}
    if system:
        body["system"] = system
    if prompt.tools:
        body["tools"] = list(map(_tool, prompt.tools))
    return with_parameters(profile, body)


def _mark_for_cache(system: list[Json], messages: list[Json]) -> None:
    """Mark what all sessions share, and the request's end.

    The end of the request before it is marked too, because the provider looks only 20 blocks back from a mark.
    """
    for blocks in (system, *[message["content"] for message in messages if message["role"] == "user"][-2:]):
        if blocks:
            blocks[-1] |= _CACHED


def _turns(profile: Profile, entry: Entry) -> Iterator[tuple[str, list[Json]]]:
    if is_input(entry):
        yield "user", _text(user_text(entry)) + [_media(profile, media) for media in entry.media] or _text("…")
    elif entry.role == "tool":
        result = {"type": "tool_result", "tool_use_id": _call_id(entry.call_id or ""), "content": result_text(entry)}
        yield "user", [result | {"is_error": True} if entry.error else result]
    elif entry.role == "staff":
        yield "user", _text(STAFF)
        yield "assistant", _text(entry.text)
    elif entry.reasoning and entry.provider == profile.provider:
        # Thinking is signed for its place, so the blocks go back in their order. Only a call's place is stored.
        calls = map(_call, entry.calls)
        blocks = (next(calls, None) if each["type"] == "tool_use" else each for each in entry.reasoning["blocks"])
        yield "assistant", list(filter(None, blocks))
    else:
        yield "assistant", _text(entry.text) + list(map(_call, entry.calls))


def _text(text: str) -> list[Json]:
    """A blank block would be refused."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _call(call: Call) -> Json:
    return {"type": "tool_use", "id": _call_id(call.id), "name": call.name, "input": msgspec.Raw(call.arguments)}


def _call_id(given: str) -> str:
    """Another provider's ids may hold characters that this one refuses."""
    return given if _CALL_ID.fullmatch(given) else digest(given)[:24]


def _media(profile: Profile, media: Media) -> Json:
    if media.category not in profile.inputs or not (media.category == "image" or media.media_type == "application/pdf"):
        return {"type": "text", "text": not_read(media)}
    source = {"type": "base64", "media_type": media.media_type, "data": media.placeholder}
    return {"type": "image" if media.category == "image" else "document", "source": source}


def _tool(tool: Json) -> Json:
    """The API takes no choice of schemas at the top of a tool's. The toolbox still holds the arguments against it."""
    schema = {key: value for key, value in tool["parameters"].items() if key not in ("oneOf", "anyOf", "allOf")}
    for key in ("oneOf", "anyOf", "allOf"):
        for branch in tool["parameters"].get(key, ()):
            if isinstance(branch, dict):
                schema["properties"] = branch.get("properties", {}) | schema.get("properties", {})
    return {"name": tool["name"], "description": tool["description"], "input_schema": schema | {"type": "object"}}

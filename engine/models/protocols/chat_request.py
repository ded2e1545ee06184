"""A prompt as the body of a chat completions request."""

from typing import Any

from engine.base.ids import digest
from engine.messages import AUDIO_FORMATS, Call, Entry, Media
from engine.models.answers import Prompt
from engine.models.profiles import Profile
from engine.models.protocols import cache_hints
from engine.models.protocols.request import (
    GOES_ON,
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

_FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def request_body(profile: Profile, prompt: Prompt, alternating: bool = False) -> Json:
    hints = cache_hints.of(profile, prompt)
    system = [{"type": "text", "text": prompt.system, **hints.after_system}] if hints.after_system else prompt.system
    messages: list[Json] = [{"role": "system", "content": system}] if prompt.system else []
    messages += _conversation(profile, prompt.entries)
    body: Json = {
        "model": profile.model,
        "messages": _alternating(messages) if alternating else messages,
        "stream": True,
        "stream_options": {"include_usage": True},
        **hints.fields,
    }
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in prompt.tools]
    if profile.max_output_tokens:
        body[profile.output_limit_field] = profile.max_output_tokens
    return with_parameters(profile, body)


def _conversation(profile: Profile, entries: list[Entry]) -> list[Json]:
    ours = profile.provider
    thinks = any(e.provider == ours and "reasoning_content" in e.reasoning for e in entries if e.reasoning)
    messages = []
    for entry in sendable(entries):
        message: Json
        if is_input(entry):
            message = {"role": "user", "content": _user_content(profile, entry)}
        elif entry.role == "tool":
            message = {"role": "tool", "tool_call_id": entry.call_id, "content": result_text(entry)}
        elif entry.role == "staff":
            messages.append({"role": "user", "content": STAFF})
            message = {"role": "assistant", "content": entry.text}
        else:
            message = {"role": "assistant", "content": entry.text or None}
            if entry.calls:
                message["tool_calls"] = [_call(profile, call, entry.provider == ours) for call in entry.calls]
            if entry.reasoning and entry.provider == ours:
                message |= entry.reasoning
        if thinks and message["role"] == "assistant":
            message.setdefault("reasoning_content", "")  # A provider that sends the field wants it on each of these.
        messages.append(message)
    return messages


def _user_content(profile: Profile, entry: Entry) -> str | list[Json]:
    text = user_text(entry)
    return _as_parts(text) + [_media_part(profile, media) for media in entry.media] if entry.media else text


def _as_parts(content: str | list[Json]) -> list[Json]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _media_part(profile: Profile, media: Media) -> Json:
    if media.category not in profile.inputs:
        return {"type": "text", "text": not_read(media)}
    if media.category == "audio":
        audio = {"data": media.placeholder, "format": AUDIO_FORMATS[media.media_type]}
        return {"type": "input_audio", "input_audio": audio}
    if media.category == "image":
        return {"type": "image_url", "image_url": {"url": data_uri(media)}}
    return {"type": "file", "file": {"filename": media.name, "file_data": data_uri(media)}}


def _call(profile: Profile, call: Call, own: bool) -> Json:
    wire: Json = {
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments},
    }
    if own and call.extra:
        wire["extra_content"] = call.extra
    elif not own and ".googleapis.com/" in profile.base_url:
        wire["extra_content"] = _FOREIGN_SIGNATURE
    return wire


def _alternating(messages: list[Json]) -> list[Json]:
    """The form that the strictest providers take: roles alternate, and call ids have nine characters."""
    result: list[Json] = []
    for message in messages:
        role, last = message["role"], result[-1]["role"] if result else "system"
        for call in message.get("tool_calls", ()):
            call["id"] = digest(call["id"])[:9]
        if role == "tool":
            message["tool_call_id"] = digest(message["tool_call_id"])[:9]
        elif role == last != "system":
            message["content"] = _merged(result.pop()["content"], message["content"])
        elif (last, role) == ("tool", "user"):
            result.append({"role": "assistant", "content": "(I have the tool results.)"})
        elif (last, role) == ("system", "assistant"):
            result.append({"role": "user", "content": GOES_ON})
        result.append(message)
    return result


def _merged(first: Any, second: Any) -> str | list[Json]:
    if isinstance(first, list) or isinstance(second, list):
        return _as_parts(first) + _as_parts(second)
    return "\n\n".join(filter(None, (first, second)))

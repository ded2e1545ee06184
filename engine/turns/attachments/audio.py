"""Voice: converted for a model that can hear, transcribed for one that cannot."""

import io
import mimetypes

import aiohttp
import msgspec

from engine.base.text import storable, tokens
from engine.guard import Guard
from engine.messages import AUDIO_FORMATS
from engine.models import ModelError, Profile, post
from engine.usage import Progress

LONGEST_SECONDS = 1200
BYTES_PER_TOKEN = 400
"""For a server that reports no tokens. A voice note has about 4,000 bytes a second."""

# Transcription endpoints go by the file name's ending, and know fewer than `mimetypes` gives.
_ENDINGS = {
    **AUDIO_FORMATS,
    "audio/ogg": "ogg",
    "audio/opus": "ogg",
    "audio/mp4": "m4a",
    "audio/webm": "webm",
    "audio/x-flac": "flac",
}


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None


class _Transcript(msgspec.Struct):
    text: str
    usage: _Usage | None = None


def to_mp3(content: bytes) -> bytes | None:
    """None if it cannot be decoded or is too long. Takes a while, so call it in a thread."""
    import soundfile

    result = io.BytesIO()
    try:
        with soundfile.SoundFile(io.BytesIO(content)) as source:
            if source.frames > source.samplerate * LONGEST_SECONDS:
                return None
            with soundfile.SoundFile(result, "w", source.samplerate, 1, format="MP3") as target:
                for block in source.blocks(65_536, always_2d=True):
                    target.write(block.mean(axis=1))
    except soundfile.SoundFileError:
        return None
    return result.getvalue()


async def transcribe(
    guard: Guard, profile: Profile, key: str | None, content: bytes, media_type: str, progress: Progress
) -> str:
    ending = _ENDINGS.get(media_type) or (mimetypes.guess_extension(media_type) or ".m4a")[1:]
    form = aiohttp.FormData({"model": profile.model})
    form.add_field("file", io.BytesIO(content), filename=f"voice.{ending}", content_type=media_type)
    answer = await post(guard, profile, key, "audio/transcriptions", data=form)
    try:
        transcript = msgspec.json.decode(answer, type=_Transcript)
    except msgspec.DecodeError as error:
        raise ModelError("final", str(error)) from None
    if (usage := transcript.usage) and usage.input_tokens:
        progress.spend(profile, usage.input_tokens, usage.output_tokens or 0, reported=True)
    else:
        progress.spend(profile, len(content) // BYTES_PER_TOKEN, tokens(transcript.text), reported=False)
    return storable(transcript.text).strip()

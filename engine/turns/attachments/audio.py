"""Voice: converted for a model that can hear, transcribed for one that cannot."""

import asyncio
import io
import logging
import mimetypes

import aiohttp
import msgspec

from engine.base.text import storable, tokens
from engine.guard import Guard
from engine.messages import AUDIO_FORMATS, Media
from engine.models import ModelError, Models, Patience, Profile, Tokens, post
from engine.sessions import Masker, Work
from engine.store import File, Spools, Store, file_pieces, files
from engine.turns.attachments.copies import Content, Unread, original
from engine.usage import Progress

log = logging.getLogger(__name__)

NOT_TRANSCRIBED_YET = "the transcription service failed"
LONGEST_SECONDS = 1200
BYTES_PER_TOKEN = 400
"""Estimates the tokens where a server reports none. A voice note has about 4,000 bytes a second."""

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


class Audio:
    def __init__(self, store: Store, spools: Spools, models: Models, guard: Guard) -> None:
        self._store = store
        self._spools = spools
        self._models = models
        self._guard = guard

    async def as_media(self, file: File, size: int, mp3_size: int | None) -> Content | None:
        """The file in a format that models hear, or None if it cannot be converted. An MP3 copy is made only once."""
        if file.media_type in AUDIO_FORMATS:
            return Content(media=(Media(file.id, file.name, "audio", file.media_type, size),))
        if mp3_size is None:
            async with self._spools.in_memory(size, "audio"):
                mp3 = await asyncio.to_thread(_to_mp3, await original(self._store, file)) or b""
                await self._store.write(file_pieces.write, file.id, mp3, converted=True)
                mp3_size = len(mp3)
                del mp3
        if not mp3_size:
            return None
        return Content(media=(Media(file.id, file.name, "audio", "audio/mpeg", mp3_size, copy_from=0),))

    async def transcribe(self, file: File, work: Work, patience: Patience) -> Content:
        """The transcript is stored with the file, and so is the reason if there is none."""
        try:
            if transcript := Masker(work.snapshot).text(await self._transcript(file, work, patience)):
                await self._store.write(files.note, file.id, transcript=transcript, problem=None)
                return transcribed(transcript)
            reason = "no speech could be made out in it"
        except ModelError as error:
            log.warning("%s could not be transcribed: %s", file.id, error)
            is_the_service = error.kind in ("passing", "final")
            reason = NOT_TRANSCRIBED_YET if is_the_service else "the transcription service refused it"
        await self._store.write(files.note, file.id, problem=reason)
        raise Unread(reason)

    async def _transcript(self, file: File, work: Work, patience: Patience) -> str:
        name, owner = work.snapshot.draft.transcription_profile, work.snapshot.body.owner
        if not (name and work.snapshot.transcriber):
            return ""
        profile = await self._models.current(name, work.snapshot.transcriber, owner)

        async def request() -> str:
            async with self._spools.in_memory(file.size, "audio"):
                content = await original(self._store, file)
                return await _request_transcript(self._guard, profile, content, file.media_type, work.progress)

        return await self._models.insist(name, profile, request, patience, owner)


def transcribed(transcript: str) -> Content:
    return Content(f"[Voice message, transcribed]\n{transcript}")


def _to_mp3(content: bytes) -> bytes | None:
    """None if the audio cannot be decoded or is too long. This takes a while, so call it in a thread."""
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


async def _request_transcript(
    guard: Guard, profile: Profile, content: bytes, media_type: str, progress: Progress
) -> str:
    ending = _ENDINGS.get(media_type) or (mimetypes.guess_extension(media_type) or ".m4a")[1:]
    form = aiohttp.FormData({"model": profile.model})
    form.add_field("file", io.BytesIO(content), filename=f"voice.{ending}", content_type=media_type)
    answer = await post(guard, profile, "audio/transcriptions", data=form)
    try:
        transcript = msgspec.json.decode(answer, type=_Transcript)
    except msgspec.DecodeError as error:
        raise ModelError("final", str(error)) from None
    if (usage := transcript.usage) and usage.input_tokens:
        progress.spend(profile, Tokens(usage.input_tokens, usage.output_tokens or 0), reported=True)
    else:
        progress.spend(profile, Tokens(len(content) // BYTES_PER_TOKEN, tokens(transcript.text)), reported=False)
    return storable(transcript.text).strip()

"""Turns attachments into what the model gets: media, text, or a plain word that one was not read."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from engine import files
from engine.attachments import audio
from engine.attachments.downloads import NOT_FETCHED_YET
from engine.errors import Invalid
from engine.files import File
from engine.history import AUDIO_FORMATS, Entry, Media
from engine.messages import BACKGROUND, Attachment
from engine.models.answers import ModelError
from engine.models.retries import Patience
from engine.sessions.work import Work
from engine.text import shorten, storable

if TYPE_CHECKING:
    from engine.engine import Engine

log = logging.getLogger(__name__)

EARLIER_IN_VIEW = 4
"""How many of the person's attachments of earlier turns the model is sent again."""

RETRY_SECONDS = 10
"""How long a turn waits for an attachment that failed in an earlier one."""

_NOT_TRANSCRIBED_YET = "the transcription service failed"
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEXTS = ("text/", "application/json", "application/xml", "application/yaml", "application/x-yaml", "message/")
_UNSUPPORTED = "attachments of this kind cannot be read here"


class _Unread(Exception):
    pass


class Reader:
    """Replaces the entries in a turn's history that have attachments by ones that are ready for the model."""

    def __init__(self, engine: "Engine", work: Work, patience: Patience) -> None:
        self._engine = engine
        self._patience = patience
        self._work = work
        self._draft = work.snapshot.draft
        self._model_inputs = next(iter(work.snapshot.body.profiles.values())).inputs

    async def read(self) -> None:
        work = self._work
        waiting = [entry for entry in work.history if entry.attachments]
        if not waiting:
            return
        ids = {each.id or "": entry for entry in waiting for each in entry.attachments}
        stored = await self._engine.store.read(files.of_session, work.session.id, ids)
        earlier = [file_id for file_id, entry in ids.items() if entry.seq <= work.first_seq]
        hidden = set(earlier) - set([each for each in earlier if ids[each].role == "user"][-EARLIER_IN_VIEW:])
        async with asyncio.TaskGroup() as group:
            done = {entry.seq: group.create_task(self._entry(entry, stored, hidden)) for entry in waiting}
        work.history = [done[entry.seq].result() if entry.seq in done else entry for entry in work.history]

    async def give_up_media(self) -> bool:
        """For a request that the provider refused: go on without its media. Tells whether there were any."""
        work, reason = self._work, "the model refused it"
        with_media = [entry for entry in work.history if entry.media]
        for entry in [entry for entry in with_media if entry.seq > work.first_seq] or with_media:
            for media in entry.media:
                entry.text += "\n\n" + self._not_read(entry, media.name, reason)
                await self._engine.store.write(files.note, media.file_id, problem=reason)
            entry.media = ()
        return bool(with_media)

    async def _entry(self, entry: Entry, stored: dict[str, File], hidden: set[str]) -> Entry:
        texts, media = [entry.text], []
        text_limit = self._work.snapshot.input_tokens // (3 * len(entry.attachments))
        for place, attachment in enumerate(entry.attachments):
            try:
                if place >= self._draft.limits.attachments and attachment.media_type != BACKGROUND:
                    raise _Unread(f"a message may have {self._draft.limits.attachments} attachments")
                file = stored.get(attachment.id or "")
                result = await self._attachment(attachment, file, in_view=attachment.id not in hidden)
            except _Unread as reason:
                result = (
                    "" if attachment.media_type == BACKGROUND else self._not_read(entry, attachment.name, str(reason))
                )
            if isinstance(result, Media):
                media.append(result)
            else:
                texts.insert(0 if attachment.media_type == BACKGROUND else len(texts), shorten(result, text_limit))
        return replace(entry, text="\n\n".join(filter(None, texts)), attachments=(), media=tuple(media))

    async def _attachment(self, attachment: Attachment, file: File | None, *, in_view: bool) -> Media | str:
        if file and file.transcript:
            return f"[Voice message, transcribed]\n{file.transcript}"
        if attachment.media_type != BACKGROUND:
            self._check(attachment.media_type)
            if not in_view:
                return f"[The attachment {attachment.name!r} is no longer in view.]"
        if not (in_view and file and file.problem in (NOT_FETCHED_YET, _NOT_TRANSCRIBED_YET)):
            return await self._open(attachment, file)
        with suppress(TimeoutError):
            async with asyncio.timeout(RETRY_SECONDS):
                downloaded = None if file.problem == NOT_FETCHED_YET else replace(file, problem=None)
                return await self._open(attachment, downloaded)
        raise _Unread(file.problem)

    async def _open(self, attachment: Attachment, file: File | None) -> Media | str:
        largest = self._draft.limits.attachment_bytes
        file = file or await self._engine.downloads.fetch(self._work.session, attachment, largest)
        if file.problem:
            raise _Unread(file.problem)
        if file.media_type == BACKGROUND:
            return storable((await self._content(file)).decode(errors="replace"))
        self._check(file.media_type)  # The content may have shown another kind.
        match files.category(file.media_type):
            case "audio":
                return await self._audio(file)
            case "image" if file.media_type not in _IMAGES:
                raise _Unread("an image must be a PNG, JPEG, GIF or WebP")
            case "file" if file.media_type.startswith(_TEXTS):
                return f"[Attached file {file.name!r}]\n{await asyncio.to_thread(_decode, await self._content(file))}"
            case category:
                return Media(file.id, file.name, category, file.media_type, await self._content(file))

    def _check(self, media_type: str) -> None:
        category = files.category(media_type)
        transcribed = category == "audio" and self._work.snapshot.transcriber
        if category not in self._draft.inputs or not (category in self._model_inputs or transcribed):
            raise _Unread(_UNSUPPORTED)

    async def _audio(self, file: File) -> Media | str:
        store = self._engine.store
        if "audio" in self._model_inputs:
            if file.media_type in AUDIO_FORMATS:
                return Media(file.id, file.name, "audio", file.media_type, await self._content(file))
            if mp3 := await store.read(files.content, file.id, converted=True):
                return Media(file.id, file.name, "audio", "audio/mpeg", mp3)
            if mp3 := await asyncio.to_thread(audio.to_mp3, await self._content(file)):
                await store.write(files.note, file.id, converted=mp3)
                return Media(file.id, file.name, "audio", "audio/mpeg", mp3)
        try:
            if transcript := await self._transcript(file):
                await store.write(files.note, file.id, transcript=transcript, problem=None)
                return f"[Voice message, transcribed]\n{transcript}"
            reason = "no speech could be made out in it"
        except ModelError as error:
            log.warning("%s could not be transcribed: %s", file.id, error)
            is_the_service = error.kind in ("passing", "final")
            reason = _NOT_TRANSCRIBED_YET if is_the_service else "the transcription service refused it"
        await store.write(files.note, file.id, problem=reason)
        raise _Unread(reason)

    async def _transcript(self, file: File) -> str:
        engine, work, name = self._engine, self._work, self._draft.transcription_profile
        if not (name and work.snapshot.transcriber):
            return ""
        profile, key = await engine.models.current(name, work.snapshot.transcriber, work.snapshot.body.owner)
        content = await self._content(file)
        request = partial(audio.transcribe, engine.guard, profile, key, content, file.media_type, work.progress)
        return await engine.models.insist(name, profile, request, self._patience, work.snapshot.body.owner)

    async def _content(self, file: File) -> bytes:
        if content := await self._engine.store.read(files.content, file.id):
            return content
        raise _Unread("it is empty")

    def _not_read(self, entry: Entry, name: str, reason: str) -> str:
        if entry.role == "user" and entry.seq > self._work.first_seq:
            self._work.unread.append(name)
        return f"[The attachment {name!r} was not read: {reason}. Do not guess at its content.]"


def _decode(content: bytes) -> str:
    from engine.documents.document import decode

    try:
        return storable(decode(content))
    except Invalid:
        raise _Unread("it is not text in a known encoding") from None

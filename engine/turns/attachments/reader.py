"""Turns attachments into what the model gets: media, text, or a remark that one was not read."""

import asyncio
import re
from contextlib import suppress

from msgspec.structs import replace

from engine.base.tasks import together
from engine.base.text import shorten, storable
from engine.messages import BACKGROUND, Attachment, Entry, Media
from engine.models import Patience
from engine.sessions import Masker, Work
from engine.store import File, Store, files
from engine.turns.attachments import copies
from engine.turns.attachments.audio import NOT_TRANSCRIBED_YET, Audio, transcribed
from engine.turns.attachments.capacity import without_room
from engine.turns.attachments.copies import Content, Copies, Unread
from engine.turns.attachments.downloads import NOT_FETCHED_YET, Downloads

EARLIER_IN_VIEW = 4
"""How many of the person's attachments of earlier turns the model is sent again."""

RETRY_SECONDS = 10
"""How long a turn waits for an attachment that failed in an earlier one."""

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_UNKNOWN = "application/octet-stream"
_TEXT = re.compile(r"(text|message)/.*|application/(.*[+-])?(json|ndjson|xml|yaml|toml|sql|javascript|sh)")
_UNSUPPORTED = "attachments of this kind cannot be read here"


class Reader:
    """Replaces the entries in a turn's history that have attachments by ones that are ready for the model."""

    def __init__(
        self, work: Work, patience: Patience, store: Store, downloads: Downloads, copies: Copies, audio: Audio
    ) -> None:
        self._store = store
        self._downloads = downloads
        self._copies = copies
        self._audio = audio
        self._patience = patience
        self._work = work
        self._draft = work.snapshot.draft
        self._model_inputs = next(iter(work.snapshot.body.profiles.values())).inputs
        self._one_copy = asyncio.Lock()
        """A turn asks for one copy at a time, so that sessions take turns at the worker."""

    async def read(self) -> None:
        work = self._work
        waiting = [entry for entry in work.history if entry.attachments]
        if not waiting:
            return
        ids = {each.id or "": entry for entry in waiting for each in entry.attachments}
        stored = await self._store.read(files.of_session, work.session.id, ids)
        earlier = [file_id for file_id, entry in ids.items() if entry.seq <= work.first_seq]
        hidden = set(earlier) - set([each for each in earlier if ids[each].role == "user"][-EARLIER_IN_VIEW:])
        done = {entry.seq: entry for entry in await together(self._entry(e, stored, hidden) for e in waiting)}
        work.history = [done.get(entry.seq, entry) for entry in work.history]
        for entry, media in list(without_room(work.history, work.first_seq, work.snapshot.input_tokens * 3 // 4)):
            if self._is_new(entry):
                _leave_out(entry, media, self._not_read(entry, media.name, "there is no room for it in the request"))
            else:
                _leave_out(entry, media, f"[The attachment {media.name!r} is not in view, for lack of room.]")

    async def give_up_media(self) -> bool:
        """Go on without the media of a request that the provider refused. Tells whether there were any."""
        work, reason = self._work, "the model refused it"
        with_media = [entry for entry in work.history if entry.media]
        for entry in [entry for entry in with_media if entry.seq > work.first_seq] or with_media:
            for media in {media.file_id: media for media in entry.media}.values():
                _leave_out(entry, media, self._not_read(entry, media.name, reason))
                await self._store.write(files.note, media.file_id, problem=reason)
        return bool(with_media)

    async def _entry(self, entry: Entry, stored: dict[str, File], hidden: set[str]) -> Entry:
        texts, media = [entry.text], list[Media]()
        limit = self._work.snapshot.input_tokens // (3 * len(entry.attachments))
        for place, attachment in enumerate(entry.attachments):
            is_background = attachment.media_type == BACKGROUND
            try:
                if place >= self._draft.limits.attachments and not is_background:
                    raise Unread(f"a message may have {self._draft.limits.attachments} attachments")
                file = stored.get(attachment.id or "")
                content = await self._attachment(attachment, file, limit, in_view=attachment.id not in hidden)
            except Unread as reason:
                texts.append("" if is_background else self._not_read(entry, attachment.name, str(reason)))
                continue
            text = shorten(content.text, limit)
            if (content.partial or text != content.text) and self._is_new(entry) and not is_background:
                self._work.partly_read.append(attachment.name)
            texts.insert(0 if is_background else len(texts), text)
            media += content.media
        return replace(entry, text="\n\n".join(filter(None, texts)), attachments=(), media=tuple(media))

    async def _attachment(self, attachment: Attachment, file: File | None, limit: int, *, in_view: bool) -> Content:
        if file and file.transcript:
            return transcribed(file.transcript)
        if attachment.media_type != BACKGROUND:
            self._check(attachment.media_type)
            if not in_view:
                return Content(f"[The attachment {attachment.name!r} is no longer in view.]")
        if not (in_view and file and file.problem in (NOT_FETCHED_YET, NOT_TRANSCRIBED_YET)):
            return await self._open(attachment, file, limit)
        with suppress(TimeoutError):
            async with asyncio.timeout(RETRY_SECONDS):
                if file.problem != NOT_FETCHED_YET:
                    return await self._open(attachment, replace(file, problem=None), limit)
                return await self._open(attachment, await self._fetch(attachment, again=True), limit)
        raise Unread(file.problem)

    async def _open(self, attachment: Attachment, file: File | None, limit: int) -> Content:
        store = self._store
        file = file or await self._fetch(attachment)
        if file.problem:
            raise Unread(file.problem)
        if file.media_type == BACKGROUND:
            return Content(storable((await copies.original(store, file)).decode(errors="replace")))
        self._check(file.media_type)  # The content may have shown another kind.
        size, copy_size = await store.read(copies.sizes, file.id)
        if not size:
            raise Unread("it is empty")
        match files.category(file.media_type):
            case "audio":
                heard = await self._audio.as_media(file, size, copy_size) if "audio" in self._model_inputs else None
                return heard or await self._audio.transcribe(file, self._work, self._patience)
            case "image" if file.media_type not in _IMAGES:
                raise Unread("an image must be a PNG, JPEG, GIF or WebP")
            case "image" if await self._has_copy(file, copy_size):
                return await store.read(copies.image, file)
            case "image":
                raise Unread("it is damaged or too large")
            case _ if _may_be_text(file.media_type) and await self._has_copy(file, copy_size):
                return await store.read(copies.text, file, limit)
            case _ if "file" in self._model_inputs and not _TEXT.fullmatch(file.media_type):
                return Content(media=(Media(file.id, file.name, "file", file.media_type, size),))
            case _:
                raise Unread("it is not text in a known encoding")

    async def _fetch(self, attachment: Attachment, *, again: bool = False) -> File:
        work, largest = self._work, self._draft.limits.attachment_bytes
        masker = Masker(work.snapshot) if attachment.media_type == BACKGROUND else None
        return await self._downloads.fetch(work.session, attachment, largest, again=again, masker=masker)

    def _check(self, media_type: str) -> None:
        category = files.category(media_type)
        as_text = self._work.snapshot.transcriber if category == "audio" else _may_be_text(media_type)
        if category not in self._draft.inputs or not (category in self._model_inputs or as_text):
            raise Unread(_UNSUPPORTED)

    async def _has_copy(self, file: File, copy_size: int | None) -> bool:
        if copy_size is not None:
            return copy_size > 0
        async with self._one_copy:
            return await self._copies.make(file, Masker(self._work.snapshot))

    def _is_new(self, entry: Entry) -> bool:
        return entry.role == "user" and entry.seq > self._work.first_seq

    def _not_read(self, entry: Entry, name: str, reason: str) -> str:
        if self._is_new(entry):
            self._work.unread.append(name)
        return f"[The attachment {name!r} was not read: {reason}. Do not guess at its content.]"


def _may_be_text(media_type: str) -> bool:
    return media_type == _UNKNOWN or bool(_TEXT.fullmatch(media_type))


def _leave_out(entry: Entry, media: Media, word: str) -> None:
    entry.text = f"{entry.text}\n\n{word}".lstrip()
    entry.media = tuple(each for each in entry.media if each.file_id != media.file_id)

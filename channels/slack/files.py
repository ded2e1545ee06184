"""Files that people share. The bot token goes only to Slack's own hosts."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

import msgspec
from yarl import URL

from channels import downloads
from channels.slack.payloads import File
from channels.slack.web_api import Fault, WebApi
from engine.errors import Upstream
from engine.guard import Guard
from engine.messages import BACKGROUND, Attachment

SLACK_HOSTS = ("slack.com", "slack-gov.com")


async def attachment(api: WebApi, file: File, patience: float) -> Attachment:
    """Asks Slack for the details of a file that came as a stub. If Slack is slow, the download asks again."""
    if not file.url:
        with suppress(Fault, TimeoutError, msgspec.ValidationError):
            file = await asyncio.wait_for(_look_up(api, file.id), patience)
    media_type = file.mimetype or "application/octet-stream"
    if file.subtype == "slack_audio":  # A voice clip may be labelled as video.
        media_type = media_type.replace("video/", "audio/")
    elif media_type == BACKGROUND:
        media_type = "text/plain"
    source = f"url {file.url}" if file.url else f"stub {file.id}"
    return Attachment(file.name or file.id or "file", media_type, file.size, source=source)


async def download(api: WebApi, guard: Guard, wanted: Attachment) -> AsyncGenerator[bytes, None]:
    kind, _, source = (wanted.source or "").partition(" ")
    file = await _look_up(api, source) if kind == "stub" else File(url_private=source, size=wanted.size)
    host = URL(api.base_url).host
    start, size = b"", 0
    async for chunk in downloads.fetch(
        guard,
        file.url or "",
        configured=api.base_url,
        credentials={"Authorization": f"Bearer {api.token}"},
        credentials_for=[api.base_url, f"https://files.{host}"] if host in SLACK_HOSTS else [api.base_url],
    ):
        start, size = start + chunk[: 100 - len(start)], size + len(chunk)
        yield chunk
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")) and size != file.size:
        raise Upstream("download_failed", "A sign-in page came instead. Does the app have the scope files:read?")


async def _look_up(api: WebApi, file_id: str) -> File:
    return msgspec.convert((await api.files_info(file=file_id))["file"], File)

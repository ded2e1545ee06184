"""The adapter for Slack."""

import asyncio
import hmac
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any

import msgspec
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from channels.catch_up import Reading
from channels.contract import Adapter, Envelope, Frame, Host, Json, Rate, Received, Shown, Shows, Webhook
from channels.slack import blocks, files, history, presses, uploads
from channels.slack.blocks import Blocks, Part
from channels.slack.bolt_app import bolt_app
from channels.slack.config import SlackConfig
from channels.slack.events import PATIENCE_SECONDS, Events
from channels.slack.missed_messages import Missed
from channels.slack.payloads import Callback
from channels.slack.people import People
from channels.slack.previews import Previews
from channels.slack.render import render
from channels.slack.socket_mode import SocketMode
from channels.slack.web_api import Fault, WebApi
from engine.base.retries import wait_until_set
from engine.base.tasks import Tasks
from engine.base.units import MEGABYTE
from engine.errors import Unauthorized, Unavailable, Upstream
from engine.messages import Address, Attachment, Card, Choice
from engine.outcomes import Outcome, Rejected, Sent
from engine.sessions.catch_ups import Gap

SHOWS = Shows(choices=True, cards=True, file_bytes=1000 * MEGABYTE)

USEFUL_SCOPES = {
    "im:history": "direct messages",
    "im:read": "catching up on first direct messages",
    "app_mentions:read": "mentions",
    "channels:history": "threads in public channels",
    "groups:history": "threads in private channels",
    "mpim:history": "threads in group messages",
    "channels:read": "catching up on mentions",
    "groups:read": "catching up on mentions",
    "mpim:read": "catching up on mentions",
    "files:read": "files",
    "files:write": "the staff's files",
    "users:read": "names and languages",
    "reactions:write": "the sign of work outside threads",
    "assistant:write": "the agent status and Stop",
}


class _Verifier(SignatureVerifier):
    def generate_signature(self, *, timestamp: str, body: str | bytes) -> str:
        """Signs the bytes as they came. The SDK decodes them first, and takes what is not UTF-8 for a forgery."""
        assert isinstance(body, bytes)
        return "v0=" + hmac.digest(self.signing_secret.encode(), f"v0:{timestamp}:".encode() + body, "sha256").hex()


class Slack(Adapter[Part]):
    catch_up_seconds = 900

    def __init__(self, config: SlackConfig, host: Host) -> None:
        self._config = config
        self._host = host
        self._tasks = Tasks()
        self._api = api = WebApi(host.guard, config.api_url, config.bot_token)
        self._people = People(api, self._tasks)
        self._previews = Previews(api, self._own_user)
        self._verifier = _Verifier(config.signing_secret) if config.signing_secret else None
        self._socket = SocketMode(host, api, config.app_token, self._take) if config.app_token else None
        self._events = Events(host, api, self._people, self._stopped, direct_threads=config.direct_threads)
        self._app = bolt_app(self._events.listeners)
        self._bot: str | None = None
        """The id of the bot's own user."""
        self._has_asked = asyncio.Event()

    async def run(self) -> None:
        try:
            self._bot = (await self._api.auth_test())["user_id"]
        except Fault as fault:
            if fault.error != "unknown_method":
                raise
        finally:
            self._has_asked.set()
        if self._socket:
            await self._socket.listen()
        elif self._bot:
            self._host.listening()

    def missed(self, gap: Gap) -> AsyncIterator[Reading]:
        return Missed(self._host, self._api, self._events, gap).readings()

    async def check(self) -> str:
        identity = await self._api.auth_test()
        report = [f"Signed in to {identity['team']} as {identity['user']}."]
        if granted := identity.headers.get("X-OAuth-Scopes"):
            scopes = granted.replace(",", " ").split()
            if "chat:write" not in scopes:
                raise Upstream("slack_failed", "The app lacks the scope chat:write. Add it, and install the app again.")
            report += [f"The scope {s} is missing, for {use}." for s, use in USEFUL_SCOPES.items() if s not in scopes]
        if self._socket:
            await self._socket.ticket()
            report.append("The app token is good for Socket Mode.")
        else:
            url = self._host.webhook_url or "this channel's /hooks/ address, under a public HTTPS URL"
            report.append(f"The Request URL under Event Subscriptions and under Interactivity must be {url}")
        return " ".join(report)

    async def close(self) -> None:
        await self._tasks.cancel()

    async def receive(self, webhook: Webhook) -> Received:
        timestamp, signature = (webhook.headers.get(f"x-slack-{name}") for name in ("request-timestamp", "signature"))
        is_readable = len(timestamp or "") < 20  # A longer number would overflow in the SDK.
        if not (self._verifier and is_readable and self._verifier.is_valid(webhook.body, timestamp, signature)):
            raise Unauthorized("unauthorized", "Slack's signature is missing, wrong or more than five minutes old.")
        parse = presses.payload_of if webhook.body.startswith(b"payload=") else json.loads
        try:
            payload = parse(webhook.body)  # msgspec would refuse half an emoji, and lose the message.
        except (ValueError, RecursionError):
            return Received()
        if isinstance(payload, dict) and payload.get("type") == "url_verification":
            return Received(answer={"challenge": payload.get("challenge")})
        await self._take(payload)
        return Received()

    def render(self, markdown: str) -> list[str]:
        return render(markdown)

    def shows(self, address: Address) -> Shows:
        return SHOWS

    def arrange(self, texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> list[Part]:
        return blocks.arrange(texts, cards, choices)

    def rates(self, address: Address) -> list[Rate]:
        return [Rate(address["to"], seconds=1, burst=5)]

    def address_of(self, chat: str) -> Address | None:
        return {"to": chat, "channel": chat} if re.fullmatch(r"[CDGUW][A-Z0-9]{1,30}", chat) else None

    async def invitation(self, code: str) -> str:
        return f"!link {code}"

    async def send(self, envelope: Envelope, part: Part) -> Outcome:
        try:
            if isinstance(part, Blocks):
                await self._post(envelope, part.text, part.blocks)
            elif not await self._previews.replace(envelope, part):
                await self._post(envelope, part)
        except Fault as fault:
            if isinstance(part, Blocks) and fault.error == "invalid_blocks":  # As for a picture that Slack cannot get.
                return await self.send(envelope, part.text)
            return fault.outcome
        return Sent()

    async def send_file(self, envelope: Envelope, file: Attachment, content: bytes) -> Outcome:
        return await uploads.send(self._api, self._host.guard, envelope.address, file.name, content)

    async def find(self, envelope: Envelope) -> bool | None:
        return await history.find(self._api, envelope)

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        kind, _, source = (attachment.source or "").partition(" ")
        try:
            if kind == "thread":
                yield await history.background(self._api, self._people, *source.split(" "))
                return
            async with aclosing(files.download(self._api, self._host.guard, attachment)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except Fault as fault:
            if fault.is_final or isinstance(fault.outcome, Rejected):
                raise
            raise Unavailable("download_failed", fault.message) from None

    async def preview(self, frame: Frame) -> Shown:
        return await self._previews.show(frame)

    async def end_preview(self, frame: Frame, *, replaced: bool) -> None:
        await self._previews.end(frame, replaced=replaced)

    async def _post(self, envelope: Envelope, text: str, with_blocks: list[Json] | None = None) -> None:
        await self._api.chat_postMessage(
            channel=envelope.address["channel"],
            thread_ts=envelope.address.get("thread"),
            text=text,
            blocks=with_blocks,
            metadata=history.metadata(envelope),
            unfurl_links=False,
            unfurl_media=False,
        )

    async def _take(self, payload: Any) -> None:
        """Returns once what the event or press means is on disk."""
        if isinstance(payload, dict) and payload.get("type") == "block_actions":
            await self._take_press(payload)
        else:
            await self._take_event(payload)

    async def _take_press(self, payload: Json) -> None:
        try:
            press = msgspec.convert(payload, presses.Press)
        except msgspec.ValidationError:
            return
        if label := await self._events.press(press):
            self._tasks.start(presses.leave_trace(self._api, press, label))

    async def _take_event(self, payload: Any) -> None:
        try:
            callback = msgspec.convert(payload, Callback)
            request = AsyncBoltRequest(body={**payload, "type": "event_callback"}, mode="socket_mode")
        except (msgspec.ValidationError, AttributeError, KeyError, TypeError):  # Bolt trusts a payload's shape.
            return
        if callback.event.type in self._events.listeners:
            request.context.update(callback=callback, bot=self._bot or await self._bot_of(callback))
            await self._app.async_dispatch(request)

    async def _bot_of(self, callback: Callback) -> str | None:
        """The bot's user id as the event names it, for an event that comes before Slack has said who we are."""
        for authorization in callback.authorizations or ():
            if authorization.is_bot:
                return authorization.user_id
        await wait_until_set(self._has_asked, PATIENCE_SECONDS)
        return self._bot

    async def _own_user(self) -> str | None:
        return self._bot or (await self._api.auth_test())["user_id"]

    def _stopped(self, channel: str, thread: str | None) -> None:
        """Stop must clear the status even if no turn is running."""
        self._tasks.start(self._previews.rest(channel, thread))

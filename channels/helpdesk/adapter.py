"""The help-desk adapter. A session is a conversation."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from channels import downloads
from channels.catch_up import Reading, Record, Reply, Said
from channels.contract import Adapter, Envelope, Frame, Host, Rate, Received, Shown, Shows, Webhook
from channels.helpdesk import interactive, markdown
from channels.helpdesk.config import DeskConfig
from channels.helpdesk.desk import Desk
from channels.helpdesk.interactive import Part
from channels.helpdesk.ownership import Ownership
from channels.helpdesk.payloads import MARKER, Conversation, Message, Party
from channels.kit.rest import Failed, Upload, outcome_of, read
from engine.messages import Address, Attachment, Card, Choice, Inbound, Signal
from engine.outcomes import Outcome, Rejected
from engine.sessions.catch_ups import Gap

MOST_PARTS = 10_000
OPENING_SECONDS = 2
"""Chatwoot waits five seconds for a webhook's answer."""
TYPING_SECONDS = 10

_MESSAGE_EVENTS = ("message_created", "message_updated")
_STATUS_EVENTS = ("conversation_opened", "conversation_resolved", "conversation_status_changed")


class _Event(Struct):
    event: str
    account: Party | None = None


class HelpDesk(Adapter[Part]):
    busy_status = 500  # Chatwoot would not try again after 503.

    def __init__(self, config: DeskConfig, host: Host, desk: Desk) -> None:
        self._config = config
        self._host = host
        self._desk = desk
        self.catch_up_seconds = desk.catch_up_seconds
        self._ownership = Ownership()
        self._posted = LRUCache[int, str](MOST_PARTS)
        """Our parts' markers by `_fingerprint`. A desk that `posts_as_person` may echo a part without its marker."""
        self._echoed = LRUCache[str, bool](MOST_PARTS)
        """The markers of our parts whose webhook has come, and which have therefore arrived."""

    async def run(self) -> None:
        await self._desk.set_up()
        self._host.listening()

    async def missed(self, gap: Gap) -> AsyncIterator[Reading]:
        async for conversation, its_gap in self._desk.waiting(gap):
            yield partial(self._read, conversation, its_gap)

    async def check(self) -> str:
        if works := await self._desk.set_up():
            return works
        await self._desk.try_credentials()
        return f"{self._desk.name} accepts the credentials. Write to the inbox to try the webhook."

    async def remove(self) -> None:
        await self._desk.remove()

    async def close(self) -> None:
        await self._desk.close()

    async def receive(self, webhook: Webhook) -> Received:
        await self._desk.verify(webhook)
        head = read(webhook.body, _Event)
        if head is None or not self._desk.serves(head.account):
            return Received()
        if head.event in _MESSAGE_EVENTS and (message := read(webhook.body, Message)) and message.conversation:
            understand = self._on_message if head.event == "message_created" else self._on_update
            with self._ownership.undone_on_failure(message.conversation.id):
                await self._host.accept(await understand(message, message.conversation))
        elif head.event in (*_STATUS_EVENTS, "conversation_updated") and (changed := read(webhook.body, Conversation)):
            await self._on_change(changed, announced=head.event in _STATUS_EVENTS)
        return Received()

    def render(self, text: str) -> list[Part]:
        return list(map(Part, markdown.render(text, self._config.message_characters)))

    def shows(self, address: Address) -> Shows:
        return self._desk.shows(address)

    def arrange(self, texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> list[Part]:
        return interactive.arrange(texts, cards, choices, self._config.message_characters)

    def rates(self, address: Address) -> Sequence[Rate]:
        return [Rate(str(address["to"]), seconds=1 / 3, burst=15)]  # Under 200 a minute.

    async def send(self, envelope: Envelope, part: Part) -> Outcome:
        conversation = envelope.address["to"]
        if envelope.outgoing.role == "assistant" and await self._was_taken_unheard(conversation):
            return Rejected("A person has taken the conversation over.")
        if self._desk.posts_as_person:
            self._posted[_fingerprint(conversation, part.content)] = envelope.marker
        attributes = {MARKER: envelope.marker}
        body = {"content": part.content, "private": False, "content_attributes": attributes}
        if part.items:
            body |= {"content_type": part.content_type, "content_attributes": {**attributes, "items": part.items}}
        return await outcome_of(self._desk.post(conversation, "messages", body))

    async def send_file(self, envelope: Envelope, file: Attachment, content: bytes) -> Outcome:
        upload = Upload("attachments[]", file, content, {"content_attributes": json.dumps({MARKER: envelope.marker})})
        return await outcome_of(self._desk.post(envelope.address["to"], "messages", upload))

    async def find(self, envelope: Envelope) -> bool | None:
        if envelope.marker in self._echoed:
            return True
        with suppress(Failed):
            if (messages := await self._desk.messages(envelope.address["to"])) is not None:
                return any(message.marker == envelope.marker for message in messages)
        return None

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        source = attachment.source or ""
        return downloads.fetch(self._host.guard, source, configured=self._config.api_url, announced_early=True)

    async def preview(self, frame: Frame) -> Shown:
        if await self._desk.show_typing(frame.address["to"], True):
            return Shown({"typing": True}, TYPING_SECONDS)
        return Shown(frame.state, pause=3600)

    async def end_preview(self, frame: Frame, *, replaced: bool) -> None:
        if frame.state:
            await self._desk.show_typing(frame.address["to"], False)

    async def transfer(self, address: Address, *, to_staff: bool) -> Outcome:
        async def calls() -> None:
            await self._set_status(address["to"], "open" if to_staff else "pending")
            if to_staff:
                await self._desk.alert_staff(address["to"])

        return await outcome_of(calls())

    async def _on_message(self, message: Message, conversation: Conversation) -> Sequence[Inbound | Signal]:
        if message.type == "outgoing" and (marker := message.marker or self._marker_by_text(message, conversation)):
            self._echoed[marker] = True
            return ()
        if message.is_from_staff:
            if await self._was_posted_elsewhere(message, conversation):
                return ()
            self._observe(conversation)
            await self._open_for_staff(conversation)
            return [message.as_takeover(conversation)]
        return self._from_contact(message.as_inbound(conversation), conversation)

    async def _on_update(self, message: Message, conversation: Conversation) -> Sequence[Inbound | Signal]:
        return self._from_contact(message.as_press(conversation), conversation)

    def _from_contact(self, inbound: Inbound | None, conversation: Conversation) -> Sequence[Inbound | Signal]:
        if inbound is None:
            return ()
        inbound, signals = self._identified(inbound, conversation), self._observe(conversation)
        match self._ownership.of(conversation.id):
            case "staff":
                return [conversation.signal("takeover", dedupe=f"{inbound.dedupe}:owned"), inbound]
            case "resolved" if self._desk.owner(conversation) == "resolved":
                return signals  # Only a blocked contact's message leaves a conversation resolved.
        return [*signals, inbound]

    def _identified(self, inbound: Inbound, conversation: Conversation) -> Inbound:
        is_its_contact = inbound.user_id == conversation.contact_id
        return replace(inbound, platform_user=self._desk.verified_user(conversation)) if is_its_contact else inbound

    async def _on_change(self, conversation: Conversation, *, announced: bool = False) -> None:
        with self._ownership.undone_on_failure(conversation.id):
            signals = self._observe(conversation, announced=announced)
            if signals and await self._host.knows(conversation.key):
                await self._host.accept(signals)

    async def _read(self, conversation: Conversation, gap: Gap) -> list[Record]:
        record: list[Said] = []
        with_staff = False
        for message in await self._desk.messages_in(conversation.id, gap):
            if message.is_from_staff:
                record.append(message.as_takeover(conversation))
                with_staff = True
            elif message.type == "activity":  # An activity message is the only trace that a change of status leaves.
                with_staff = False
            elif message.marker:
                record.append(Reply(message.marker))
            if inbound := message.as_inbound(conversation) or message.as_press(conversation):
                record.append(self._identified(inbound, conversation))
        self._observe(conversation)
        if with_staff:
            await self._open_for_staff(conversation)
        with_staff |= self._ownership.of(conversation.id) == "staff"
        owner = conversation.signal("takeover" if with_staff else "handback")
        return [Record(conversation.key, record, owner)]

    async def _was_posted_elsewhere(self, message: Message, conversation: Conversation) -> bool:
        """Whether the message is one that another replica has posted, or this one before a restart."""
        if not (self._desk.posts_as_person and message.content):
            return False
        parts = (part.content for text in await self._host.last_sent(conversation.key) for part in self.render(text))
        return message.content.strip() in map(str.strip, parts)

    async def _was_taken_unheard(self, conversation_id: int) -> bool:
        """Whether a person has taken over without our hearing of it, as when the webhook was lost in a restart."""
        if self._ownership.of(conversation_id) is None:
            with suppress(Failed):
                if conversation := await self._desk.conversation(conversation_id):
                    await self._on_change(conversation)
                    return self._ownership.of(conversation_id) == "staff"
        return False

    async def _open_for_staff(self, conversation: Conversation) -> None:
        """A person's answer leaves a conversation pending, where the team would not see the contact's next message."""
        if self._desk.owner(conversation) == "bot":
            with suppress(Failed, TimeoutError):
                await asyncio.wait_for(self._set_status(conversation.id, "open"), OPENING_SECONDS)

    async def _set_status(self, conversation: int, status: str) -> None:
        try:
            await self._desk.post(conversation, "toggle_status", {"status": status})
        except Failed as failure:
            may_be_open_already = status == "open" and failure.code == "invalid"  # LiveDesk checks each transition.
            if not may_be_open_already:
                raise

    def _observe(self, conversation: Conversation, *, announced: bool = False) -> Sequence[Signal]:
        return self._ownership.observe(conversation, self._desk.owner(conversation), announced=announced)

    def _marker_by_text(self, message: Message, conversation: Conversation) -> str | None:
        return self._posted.get(_fingerprint(conversation.id, message.content or ""))


def _fingerprint(conversation_id: int, text: str) -> int:
    return hash((conversation_id, text.strip()))

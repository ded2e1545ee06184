"""Posts replies to a key's webhook, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import time
from typing import Any

import aiohttp
import msgspec
from msgspec.structs import replace

from channels.contract import Adapter, Envelope
from engine.agents import keys
from engine.errors import Invalid
from engine.guard import Guard, never_sent
from engine.messages import Address, Outgoing, shown
from engine.net.retry_after import retry_after
from engine.outcomes import Outcome, Rejected, Retry, Sent, Unknown
from engine.store import Store, Vault

TIMEOUT = aiohttp.ClientTimeout(total=20, connect=10)


def signature(secret: str, webhook_id: str, timestamp: str, body: bytes) -> str:
    signed = hmac.digest(keys.signing_key(secret), f"{webhook_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + base64.b64encode(signed).decode()


class Webhooks(Adapter[str]):
    idempotent = takes_whole = True
    gone = "The key has been revoked."

    def __init__(self, store: Store, vault: Vault, guard: Guard) -> None:
        self._store = store
        self._vault = vault
        self._guard = guard

    def render(self, markdown: str) -> list[str]:
        return [markdown]

    async def receiver(self, address: Address) -> tuple[str, str] | None:
        """The webhook's URL and signing secret, or None if the key has no webhook any more."""
        return await self._store.lookup(keys.webhook, self._vault, address["to"])

    def payload(self, envelope: Envelope) -> dict[str, Any]:
        return _payload(envelope.outgoing)

    async def send(self, envelope: Envelope, part: str) -> Outcome:
        webhook = await self.receiver(envelope.address)
        if not webhook:
            return Rejected(self.gone)
        (url, secret), now = webhook, str(int(time.time()))
        body = msgspec.json.encode(self.payload(envelope))
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "Stellwerk",
            "Webhook-Id": envelope.outgoing.id,
            "Webhook-Timestamp": now,
            "Webhook-Signature": signature(secret, envelope.outgoing.id, now, body),
        }
        try:
            post = self._guard.session(url).post(
                url, data=body, headers=headers, timeout=TIMEOUT, allow_redirects=False
            )
            async with post as response:
                status, reason = response.status, f"The webhook answered HTTP {response.status}."
        except Invalid as error:
            return Rejected(error.message)
        except (aiohttp.ClientError, TimeoutError) as error:
            reason = f"The webhook could not be reached: {str(error) or 'it did not answer in time'}"
            return Retry(reason) if never_sent(error) else Unknown(reason)
        if status in (408, 409, 425, 429) or status >= 500:
            return Retry(reason, retry_after(response.headers))
        return Sent() if status < 300 else Rejected(reason)


def _payload(outgoing: Outgoing) -> dict[str, Any]:
    about = {"session_id": outgoing.session_key, "receipts": outgoing.receipts}
    if outgoing.reply:
        reply = replace(outgoing.reply, text=outgoing.text, choices=outgoing.choices, cards=outgoing.cards)
        return {"type": "reply", **about, "reply": reply}
    if outgoing.receipts:
        return {"type": "error", **about, "error": {"code": outgoing.reason, "message": outgoing.text}}
    files = {"attachments": shown(outgoing.attachments)} if outgoing.attachments else {}
    message = {"id": outgoing.id, "role": outgoing.role, "text": outgoing.text, **files}
    return {"type": "message", **about, "message": message}

"""Wording alerts for their targets, and putting them into the outbox."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection

from engine.messages import Address, built_in_channels
from engine.sessions import alert_sessions
from engine.store import Alert, alerts
from router.alerts.targets import AlertTarget


@dataclass(frozen=True)
class Recipient:
    name: str
    target: AlertTarget
    address: Address


def post_new(conn: Connection, recipients: Sequence[Recipient], public_url: str | None) -> None:
    new = alerts.claim_new(conn)
    for recipient in recipients:
        if wanted := [alert for alert in new if recipient.target.wants(alert)]:
            post(conn, recipient, wanted, public_url)


def post(conn: Connection, recipient: Recipient, news: Sequence[Alert], public_url: str | None) -> None:
    worded = []
    for alert in news:
        link = public_url and f"{public_url}/#{alert.page}"
        text = _as_markdown(alert.text, link) if recipient.target.channel else f"{alert.text} {link or ''}".strip()
        worded.append((text, {**recipient.address, "alert": {**msgspec.to_builtins(alert), "url": link}}))
    alert_sessions.send(conn, recipient.name, recipient.target.channel or built_in_channels.ALERTS, worded)


def _as_markdown(text: str, link: str | None) -> str:
    escaped = re.sub(r"([\\`*_\[\]<>~|&])", r"\\\1", text)
    return f"{escaped} [Open the console](<{link}>)" if link else escaped

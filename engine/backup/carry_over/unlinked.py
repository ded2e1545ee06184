"""Parts again the identities that were unlinked, so that a stranger does not get a customer's data back.

The audit log names the contact, and nothing of a person. Which identities still belong to it, the replaced data tells.
"""

from collections import defaultdict
from contextlib import suppress

from sqlalchemy import Connection, delete, select

from engine.archives import Archiver
from engine.backup.carry_over.comparison import Comparison, Findings
from engine.backup.carry_over.history import Records, targets
from engine.contacts import identities, links
from engine.errors import Conflict
from engine.privacy import erasure
from engine.store import Store, scrubs
from engine.store.tables.contacts import contacts, key_events
from engine.store.tables.contacts import identities as identity_rows
from engine.store.tables.erasures import erasures


def find(both: Comparison, later: Records) -> None:
    """An identity of such a contact stays with it only if it does so in the replaced data."""
    if not (named := {contact for contact, _ in targets(later, "unlink_identity", -2)}):
        return
    parts = defaultdict[str, set[str]](set)
    for part, whole in both.restored.execute(select(erasures.c.id, erasures.c.parent).filter_by(kind="linked")):
        parts[whole].add(part)
    for whole, record in targets(later, "link_contacts", -2):  # Of the first release, only the audit log tells.
        parts[whole].add(record.details.get("contact", whole))
    for contact in sorted(_with_parts(named, parts)):
        for identity in identities.of_contact(both.restored, contact):
            now = both.replaced.scalar(select(identity_rows.c.contact_id).where(identities.is_row(identity)))
            if not now or contact not in _with_parts({now}, parts):
                both.findings.unlinked.append((contact, identity, bool(now)))


async def set_apart(store: Store, archiver: Archiver, findings: Findings) -> list[str]:
    """Gives the new contacts of the identities that the replaced data lacks."""
    unknown = []
    for contact, identity, is_known in findings.unlinked:
        opened: list[str] = []
        for session_id in await store.read(links.archives_under, identity):
            with suppress(Conflict):  # A damaged archive names none.
                opened += await archiver.linked(session_id, key_events)
        new = await store.write(links.set_apart, contact, identity, opened)
        findings.repeated["unlinked identities"] += 1
        if not is_known:
            unknown.append(new)
    return unknown


def settle(conn: Connection, unknown: list[str], findings: Findings) -> None:
    """After the erasures. An unknown identity that has no session left was erased, and its new contact goes too."""
    for contact in unknown:
        if not (erasure.sessions_with(conn, contact) or erasure.archives_with(conn, contact)):
            conn.execute(delete(contacts).filter_by(id=contact))
            scrubs.ask_for_one(conn)
    for contact in sorted({contact for contact, _, _ in findings.unlinked}):
        if identities.hold(conn, contact) and not identities.of_contact(conn, contact):
            findings.warnings.append(
                f"It is not known which identity stayed with the contact {contact}. Link it again."
            )


def _with_parts(wholes: set[str], parts: dict[str, set[str]]) -> set[str]:
    """These contacts, and all that were linked into them."""
    found = new = wholes
    while new := {part for whole in new for part in parts[whole]} - found:
        found = found | new
    return found

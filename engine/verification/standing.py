"""Whom a session is verified as: by what is stored of its contact, by a tool in the chat, or by both."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from msgspec import structs
from sqlalchemy import Connection

from engine.agents import Draft
from engine.contacts import Stored, attributes, identities
from engine.messages import Verification, built_in_channels
from engine.sessions import Session

_PREFIX = "attributes."


@dataclass(frozen=True)
class Known:
    """What is known of the person in a session."""

    contact: str | None
    user: str | None
    attributes: Mapping[str, Stored]
    check: Literal["joined", "alone", "contradicted"] | None = None
    """How a verification stands to what is stored. If `alone`, it has displaced stored verified values."""

    @property
    def verified(self) -> dict[str, Any]:
        """The values that may fill pins. `user` is always there, and may be None."""
        values = {_PREFIX + name: each.value for name, each in self.attributes.items() if each.fills_pins}
        return {**values, "user": self.user}

    def bears_out(self, values: Mapping[str, Any]) -> bool:
        verified = self.verified
        return all(verified.get(name) == value for name, value in values.items())


def is_possible_in(session: Session) -> bool:
    return not (session.is_group or session.channel in built_in_channels.ONE_OFF)


def stored(conn: Connection, session: Session, draft: Draft) -> Known:
    """What is known without a verification in the chat."""
    if not (session.agent and (contact := identities.find(conn, session))):
        return Known(None, session.vouched_user, {})
    user, defined = session.vouched_user, draft.attributes
    if not user and (defined or draft.linked_users):
        user = identities.site_user(conn, contact, session.agent)
    values = attributes.stored(conn, contact).items()
    return Known(contact, user, {name: v for name, v in values if name in defined and defined[name].fits(v.value)})


def in_force(session: Session, draft: Draft, now: float) -> Verification | None:
    """A version that no longer trusts the tool with these values does not trust its earlier results."""
    if not ((found := session.verification) and now < found.until):
        return None
    verifier = draft.verifier(found.source, found.tool)
    if not (verifier and (values := {name: v for name, v in found.values.items() if name in verifier.sets})):
        return None
    fit = (name == "user" or draft.attributes[name.removeprefix(_PREFIX)].fits(v) for name, v in values.items())
    return structs.replace(found, values=values) if all(fit) else None


def with_verification(known: Known, verification: Verification | None, draft: Draft) -> Known:
    """Stored verified values count beside a verification only if both are known to be of one person."""
    if not verification:
        return known
    values, before = verification.values, known.verified
    person = {name: values[name] for name in identifying(values, draft)}
    if any(before.get(name) not in (None, value) for name, value in person.items()):
        return replace(known, check="contradicted")
    has_stored = known.user or any(each.verified for each in known.attributes.values())
    is_same = known.bears_out(person) or (verification.rests_on and known.bears_out(verification.rests_on))
    if has_stored and not is_same:
        known = Known(known.contact, None, {n: v for n, v in known.attributes.items() if not v.verified}, "alone")
    proven = {
        name.removeprefix(_PREFIX): Stored(value, "identity", verification.verified_at, True)
        for name, value in values.items()
        if name != "user"
    }
    user = str(values["user"]) if "user" in values else known.user
    return Known(known.contact, user, {**known.attributes, **proven}, known.check or "joined")


def identifying(names: Iterable[str], draft: Draft) -> list[str]:
    """Of a verification's values, those that say who the person is: `user`, or else the pinned ones, or else all."""
    names = list(names)
    return ["user"] if "user" in names else [name for name in names if name in draft.pinned_names] or names

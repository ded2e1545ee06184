"""What is known of the contact: in the prompt, in the persona's placeholders, and for pinned tool arguments."""

import re
import time
from typing import Any

import msgspec

from engine.agents import Definition, Draft, Freezer, Value
from engine.contacts import attributes, identities
from engine.contacts.attributes import Stored
from engine.errors import Invalid
from engine.sessions import Locked, Transact, Work
from engine.store import Store
from engine.tools import Tool
from engine.turns import Ability, Offer, fenced_tool
from engine.verification import standing

_PLACEHOLDER = re.compile(r"\{\{\s*attributes\.(\w+)\s*\}\}")
_HEAD = "The person has these attributes. A briefing gives the value of each that is known."
_JSON_TYPES = {"text": "string", "date": "string", "number": "number", "boolean": "boolean"}


class Attributes(Ability):
    name = "attributes"
    tool_names = ("set_attributes",)

    def __init__(self, store: Store, transact: Transact) -> None:
        self._store = store
        self._transact = transact

    def is_on(self, draft: Draft) -> bool:
        return bool(draft.attributes or draft.linked_users or draft.verification)

    def freeze(self, freezer: Freezer, draft: Draft) -> None:
        for name in dict.fromkeys(_PLACEHOLDER.findall(draft.persona)):
            if name not in draft.attributes:
                freezer.problems.append(f"persona: there is no attribute named {name!r}")
            elif draft.attributes[name].access == "none":
                freezer.problems.append(f"persona: the agent may not read the attribute {name!r}")

    async def offer(self, work: Work) -> Offer:
        draft = work.snapshot.draft
        defined: dict[str, Definition] = draft.attributes
        if work.session.is_group:
            return Offer(persona=_filled(draft.persona, defined, {}))
        stored = await self._store.read(standing.stored, work.session, draft)
        person = standing.with_verification(stored, standing.in_force(work.session, draft, time.time()), draft)
        contact, known = person.contact, dict(person.attributes)
        readable = {name: each for name, each in defined.items() if each.access != "none"}
        writable = {name: each for name, each in defined.items() if each.access == "write"}
        lines = [_description(name, each) for name, each in readable.items()]
        return Offer(
            "\n".join([_HEAD, *lines]) if lines else "",
            [self._tool(work, writable)] if writable else [],
            person.verified,
            persona=_filled(draft.persona, defined, known),
            facts={f"attribute {name} of {contact}": _fact(name, known[name]) for name in readable if name in known},
        )

    def _tool(self, work: Work, writable: dict[str, Definition]) -> Tool:
        def save(locked: Locked, values: dict[str, Any]) -> str:
            values = {name: value for name, value in values.items() if value is not None}
            for name, value in values.items():
                if not writable[name].fits(value):
                    raise Invalid("invalid_request", f"{name} must be {writable[name].expected}.")
            contact = identities.ensure(locked.conn, locked.session)
            attributes.write(locked.conn, contact, values, "agent", locked.session.agent)
            now = attributes.stored(locked.conn, contact)
            if kept := ", ".join(name for name, value in values.items() if now[name].value != value):
                return f"Not saved: {kept}. Only the team can change a verified value. Anything else was saved."
            return "Saved."

        fields = {name: _schema(each) for name, each in writable.items()}
        purpose = (
            "Remember what the person has told you about themselves, for later conversations. Give only what is new."
        )
        return fenced_tool(self._transact, work, "set_attributes", purpose, fields, [], save)


def _description(name: str, definition: Definition) -> str:
    default = "" if definition.default is None else f"(by default {msgspec.json.encode(definition.default).decode()})"
    return " ".join(filter(None, ("-", name, default, definition.description)))


def _fact(name: str, stored: Stored) -> str:
    trust = "verified" if stored.verified else "unverified"
    return f"Attribute {name} = {msgspec.json.encode(stored.value).decode()} ({trust})"


def _filled(persona: str, defined: dict[str, Definition], known: dict[str, Stored]) -> str:
    """The persona speaks for the team, so what the agent has only from the contact stays out of it."""
    values = {name: each.default for name, each in defined.items()}
    values |= {name: each.value for name, each in known.items() if each.verified}
    return _PLACEHOLDER.sub(lambda match: _plain(values[match[1]]), persona)


def _plain(value: Value | None) -> str:
    """The value on one line, so that it cannot pose as a new section of the persona."""
    if value is None:
        return ""
    return " ".join(value.split()) if isinstance(value, str) else msgspec.json.encode(value).decode()


def _schema(definition: Definition) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": _JSON_TYPES[definition.type]}
    schema["description"] = f"{definition.description} Must be {definition.expected}.".strip()
    return schema | ({"enum": definition.choices} if definition.choices else {})

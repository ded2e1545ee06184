"""Contacts: who they are on each channel, their attributes and their key events."""

from engine.contacts.directory import Contact
from engine.contacts.identities import Identity
from engine.contacts.key_events import KeyEvent

__all__ = [
    "Contact",
    "Identity",
    "KeyEvent",
    "attributes",
    "definitions",
    "directory",
    "identities",
    "key_events",
    "links",
]

"""Contacts: who they are on each channel, their attributes and their key events."""

from engine.contacts.attributes import Source, Stored
from engine.contacts.contact_book import ContactBook
from engine.contacts.directory import Contact, ListedContact
from engine.contacts.identities import Identity
from engine.contacts.key_events import KeyEvent, ListedKeyEvent

__all__ = [
    "Contact",
    "ContactBook",
    "Identity",
    "KeyEvent",
    "ListedContact",
    "ListedKeyEvent",
    "Source",
    "Stored",
    "attributes",
    "definitions",
    "directory",
    "identities",
    "key_events",
    "links",
    "told_facts",
    "traces",
]

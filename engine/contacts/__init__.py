"""Contacts: who they are on each channel, their attributes and their key events."""

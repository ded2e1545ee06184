"""Verification in the chat: what a tool's answer proves, how often a person may try, and whom a session then is."""

__all__ = ["answers", "attempts", "problems", "standing"]

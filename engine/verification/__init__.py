"""Verification in the chat: what a tool's answer proves, how often a person may try, and whom a session then is."""

from engine.verification.standing import Known

__all__ = ["Known", "answers", "attempts", "problems", "standing"]

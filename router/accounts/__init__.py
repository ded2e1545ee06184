"""The team: accounts and their rights, tokens and one-time links, and the audit log."""

__all__ = ["attempts", "audit", "fields", "links", "members", "owner_token", "sign_ins", "team", "tokens"]

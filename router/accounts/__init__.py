"""The team: accounts, their tokens and one-time links, and the audit log."""

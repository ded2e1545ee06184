"""Hosted chat: an account's own conversations, on the same turn loop as the agents."""

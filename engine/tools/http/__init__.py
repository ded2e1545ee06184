"""Calling a tool of an HTTP API."""

"""Declaring and answering HTTP routes: access, parsing, responses, streams, pages and the OpenAPI document."""

__all__ = [
    "access",
    "app",
    "bodies",
    "connections",
    "core",
    "endpoints",
    "in_process",
    "messages",
    "openapi",
    "pages",
    "parsing",
    "replies",
    "responses",
    "revisions",
    "spreadsheets",
    "standing",
    "uploads",
    "urls",
]

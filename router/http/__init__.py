"""Declaring and answering HTTP routes: access, parsing, responses, streams, pages and the OpenAPI document."""

__all__ = [
    "access",
    "app",
    "bodies",
    "connections",
    "core",
    "downloads",
    "endpoints",
    "in_process",
    "messages",
    "openapi",
    "pages",
    "parsing",
    "queries",
    "replies",
    "responses",
    "revisions",
    "spreadsheets",
    "standing",
    "uploads",
    "urls",
]

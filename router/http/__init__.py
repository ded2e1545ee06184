"""Declaring and answering HTTP routes: access, parsing, responses, streams, pages and the OpenAPI document."""

__all__ = [
    "access",
    "access_recheck",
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
    "parsers",
    "queries",
    "replies",
    "responses",
    "revisions",
    "spreadsheets",
    "uploads",
    "urls",
]

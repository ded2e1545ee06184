"""Knowledge bases: their documents and web sources, searching them, and citing what was found."""

from engine.knowledge.bases import Base, KnowledgeBase
from engine.knowledge.contents import Document, Hit
from engine.knowledge.file_import import File
from engine.knowledge.library import Library
from engine.knowledge.sources import WebSource

__all__ = [
    "Base",
    "Document",
    "File",
    "Hit",
    "KnowledgeBase",
    "Library",
    "WebSource",
    "bases",
    "citations",
    "contents",
    "first_search",
    "sources",
    "tools",
    "versions",
]

"""Knowledge bases: their documents and web sources, searching them, and citing what was found."""

from engine.knowledge.answers import SavedAnswer, Saving
from engine.knowledge.bases import Base, KnowledgeBase
from engine.knowledge.contents import Document, Hit, Import
from engine.knowledge.costs import KnowledgeCost
from engine.knowledge.editor import KnowledgeEditor
from engine.knowledge.file_import import File
from engine.knowledge.library import Library
from engine.knowledge.outlines import Outlines
from engine.knowledge.sources import SourceView, WebSource

__all__ = [
    "Base",
    "Document",
    "File",
    "Hit",
    "Import",
    "KnowledgeBase",
    "KnowledgeCost",
    "KnowledgeEditor",
    "Library",
    "Outlines",
    "SavedAnswer",
    "Saving",
    "SourceView",
    "WebSource",
    "bases",
    "citations",
    "costs",
    "first_search",
    "references",
    "table_list",
    "table_tool",
    "tools",
    "turn_passages",
]

"""Finding sessions, chats and people by their text, contact and state."""

from engine.search.indexer import Indexer

__all__ = ["Indexer", "chats", "index", "people", "session_search"]

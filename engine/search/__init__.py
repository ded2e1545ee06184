"""Finding sessions and chats by their text, contact and state."""

from engine.search.indexer import Indexer

__all__ = ["Indexer", "chats", "index", "session_search"]

"""Archives: a session or chat as one `.json.zst`, in place of its rows."""

from engine.archives.archiver import Archiver
from engine.archives.catalogue import Archive, Archives

__all__ = ["Archive", "Archiver", "Archives", "folder", "parts"]

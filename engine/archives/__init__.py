"""Archives: a session or chat as one `.json.zst`, in place of its rows."""

from engine.archives.archiver import Archiver
from engine.archives.listing import Archive

__all__ = ["Archive", "Archiver", "folder", "format", "listing", "parts"]

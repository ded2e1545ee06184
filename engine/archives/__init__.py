"""Archives: a session or chat as one `.json.zst`, in place of its rows."""

from engine.archives.archiver import Archiver
from engine.archives.catalogue import Archive

__all__ = ["Archive", "Archiver", "catalogue", "folder", "format", "parts"]

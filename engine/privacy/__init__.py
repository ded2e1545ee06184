"""Export and erasure of one contact, and retention."""

from engine.privacy.eraser import Eraser

__all__ = ["Eraser", "erasure", "export", "groups", "stores"]

"""Work on a whole installation: backup, restore, the move to PostgreSQL, and changing the encryption key."""

__all__ = ["backup", "restoration", "rotation", "scratch"]

"""Work on a whole installation: backup, restore, the move to PostgreSQL, and changing the encryption key."""

__all__ = ["backup", "data_folder", "restoration", "rotation", "scratch"]

"""Alembic migrations. They ship in the wheel, and the server applies them when it starts."""

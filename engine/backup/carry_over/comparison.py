"""The two databases of a restore, and what was found between them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Column, Connection, func, select

from engine.actions import Action
from engine.contacts import Identity
from engine.store import Vault
from engine.store.tables.accounts import audit_log
from engine.store.tables.archives import archives
from engine.store.tables.sessions import sessions


@dataclass
class Findings:
    compared: bool = True
    repeated: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    groups: set[tuple[str, str]] = field(default_factory=set)
    """Each is a group, and a sender who is yet to be erased from it."""
    unlinked: list[tuple[str, Identity, bool]] = field(default_factory=list)
    """Each is a contact, an identity that is yet to leave it, and whether the replaced data has that identity."""
    actions: dict[str, Action] = field(default_factory=dict)
    """The backup's open actions, as the replaced data has them."""

    def report(self) -> list[str]:
        if not self.compared:
            return self.warnings
        if counts := ", ".join(f"{what}: {count:,}" for what, count in self.repeated.items() if count):
            return [f"Repeated from the replaced data: {counts}.", *self.warnings]
        return ["The replaced data held no revocation or erasure to repeat.", *self.warnings]


def last_sign_of_life(conn: Connection) -> float:
    return max(
        conn.scalar(select(func.max(column))) or 0.0 for column in (audit_log.c.created_at, sessions.c.updated_at)
    )


class Comparison:
    def __init__(self, restored: Connection, replaced: Connection, vault: Vault, old_vault: Vault | None) -> None:
        self.restored = restored
        self.replaced = replaced
        self.vault = vault
        self.old_vault = old_vault
        """Opens the replaced data's secrets. None if no key at hand does."""
        self.findings = Findings()
        self.backed_up_at = last_sign_of_life(restored)

    def only_restored(self, column: Column[Any], *conditions: Any) -> set[Any]:
        """The values of the matching rows that the replaced data lacks."""
        return set(self.restored.scalars(select(column).where(*conditions))) - set(
            self.replaced.scalars(select(column))
        )

    @cached_property
    def kept_sessions(self) -> set[str]:
        """The sessions that the replaced data has, in use or archived."""
        return set(self.replaced.scalars(select(sessions.c.id).union_all(select(archives.c.id))))

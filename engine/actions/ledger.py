"""What counts towards thresholds and limits: the actions that are running, done or unknown, whatever their session."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, select

from engine.actions.arguments import amount
from engine.actions.records import Action
from engine.agents import ActionLimit, Rule, Threshold
from engine.base.ids import digest
from engine.base.units import DAY
from engine.sessions import Locked
from engine.store import Vault, one_at_a_time, upsert
from engine.store.tables import NOW
from engine.store.tables.actions import action_uses as uses
from engine.store.tables.actions import actions


def customer_key(vault: Vault, values: Mapping[str, Any]) -> str | None:
    """The same for the same verified values, whether a number came as text or an address in capitals.

    It outlasts an erasure, so it is keyed: the database alone cannot confirm a guess of the values.
    """
    plain = {name: str(value).strip().casefold().removesuffix(".0") for name, value in values.items()}
    text = msgspec.json.encode(plain, order="sorted").decode()
    return vault.derive_lasting(f"customer {text}")[:32] if plain else None


def lock(locked: Locked, *actions: Action) -> None:
    """Keep the customers' other sessions out until this transaction ends. One order for all prevents a deadlock."""
    for customer in sorted({action.customer for action in actions if action.customer}):
        one_at_a_time(locked.conn, f"actions of {customer}")


def over_limit(locked: Locked, action: Action, limit: ActionLimit | None) -> str | None:
    """Why the limit forbids the action, if it does."""
    if not limit:
        return None
    if not action.customer:
        return "This tool has a limit for each customer, and it is not verified who this person is."
    own = amount(action.arguments, limit.argument) if limit.argument else Decimal(1)
    if own is None:
        return f"This tool has a limit, and {limit.argument} is no amount of 0 or more."
    used = _sum(locked, action, limit.argument, limit.days, uses.c.customer == action.customer)
    if used + own <= Decimal(str(limit.at_most)):
        return None
    what, period = limit.argument or "calls", f"{limit.days:g} day{'' if limit.days == 1 else 's'}"
    return (
        f"It would pass this customer's limit of {limit.at_most:.15g} ({what}) in {period}, with {used:f} used so far."
    )


def needs_approval(locked: Locked, action: Action, approve: bool | Threshold) -> str | None:
    """Why the staff must approve the action, if they must."""
    if not isinstance(approve, Threshold):
        return "Every call of this tool needs approval." if approve else None
    if (own := amount(action.arguments, approve.argument)) is None:
        return f"{approve.argument} is no amount of 0 or more."
    theirs = uses.c.session == _session_key(action)
    theirs = theirs | (uses.c.customer == action.customer) if action.customer else theirs
    total = own + _sum(locked, action, approve.argument, 1, theirs)
    if total <= Decimal(str(approve.above)):
        return None
    return f"{approve.argument} comes to {total:f} within 24 hours, which is above {approve.above:.15g}."


def enter(locked: Locked, action: Action, rule: Rule) -> None:
    amounts = {name: str(each) for name in rule.amounts if (each := amount(action.arguments, name)) is not None}
    kept = max(rule.limit.days if rule.limit else 0, 1) * DAY
    row = {"action": action.id, "agent": locked.session.agent, "source": action.source, "tool": action.tool}
    whose = {"customer": action.customer, "session": _session_key(action)}
    when = {"used_at": locked.now, "kept_until": locked.now + kept}
    locked.conn.execute(
        upsert(locked.conn, uses).values(**row, **whose, **when, amounts=amounts).on_conflict_do_nothing()
    )


def strike(conn: Connection, action: Action) -> None:
    conn.execute(delete(uses).where(uses.c.action == action.id))


def drop_old(conn: Connection) -> None:
    conn.execute(delete(uses).where(uses.c.kept_until < NOW))


def _sum(locked: Locked, action: Action, argument: str | None, days: float, whose: ColumnElement[bool]) -> Decimal:
    its = select(uses.c.amounts, actions.c.arguments).outerjoin_from(uses, actions, actions.c.id == uses.c.action)
    its = its.where(uses.c.agent == locked.session.agent, uses.c.source == action.source, uses.c.tool == action.tool)
    found = locked.conn.execute(its.where(whose, uses.c.used_at > locked.now - days * DAY))
    return sum((_used(*each, argument) if argument else Decimal(1) for each in found), Decimal(0))


def _used(amounts: Mapping[str, str], arguments: dict[str, Any] | None, argument: str) -> Decimal:
    """An amount that no rule named at the time is known for as long as its action is stored."""
    return Decimal(amounts.get(argument) or amount(arguments or {}, argument) or 0)


def _session_key(action: Action) -> str:
    return digest(action.session_id)[:32]

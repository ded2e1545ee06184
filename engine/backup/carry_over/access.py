"""Repeats what took somebody's access away, as the audit log tells it."""

import base64
import os
import secrets
from contextlib import suppress
from typing import Any

from cryptography.exceptions import InvalidTag
from sqlalchemy import Row, delete, select, update

from engine.backup.carry_over.comparison import Comparison
from engine.backup.carry_over.history import Records, targets
from engine.privacy import erasure
from engine.store import upsert
from engine.store.tables.accounts import account_links, account_tokens, accounts
from engine.store.tables.config import api_keys, resources
from engine.store.tables.contacts import link_codes
from engine.store.tables.oauth import oauth_grants

_ACCOUNT = select(*accounts.c["id", "email", "name", "role", "password_hash", "created_at"])
_CHANNELS = select(*resources.c["name", "url", "config", "secrets"]).where(resources.c.kind == "channel")
_GRANT = oauth_grants.c["token_id", "code_digest", "refresh_digest", "access_digest", "issued_at"]


def revoke(both: Comparison, later: Records) -> None:
    conn, repeated = both.restored, both.findings.repeated
    for action, table, what in [
        ("revoke_key", api_keys, "revoked keys"),
        ("revoke_token", account_tokens, "revoked tokens"),
    ]:
        for row_id, _ in targets(later, action):
            repeated[what] += conn.execute(delete(table).where(table.c.id == row_id)).rowcount
    for agent, record in targets(later, "delete_agent"):
        its_keys = api_keys.c.agent == agent, api_keys.c.created_at < record.created_at
        repeated["revoked keys"] += conn.execute(delete(api_keys).where(*its_keys)).rowcount
    _end_sign_ins_and_links(both)
    _change_passwords(both, later)
    _change_team(both, later)
    _change_web_channels(both, later)


def _end_sign_ins_and_links(both: Comparison) -> None:
    """Sign-ins and links end in ways that no record tells, and are easy to get anew.

    So only those that still work are kept.
    """
    conn, tokens = both.restored, account_tokens.c
    is_brief = tokens.scopes.is_(None) | tokens.id.in_(select(oauth_grants.c.token_id))
    for table, conditions, what in [
        (account_tokens, [is_brief], "ended sign-ins"),
        (account_links, [], "revoked links"),
    ]:
        for row_id in both.only_restored(table.c.id, *conditions):
            both.findings.repeated[what] += conn.execute(delete(table).where(table.c.id == row_id)).rowcount
    for grant in both.replaced.execute(select(*_GRANT)):  # Each renewal has revoked the tokens before it.
        conn.execute(update(oauth_grants).filter_by(token_id=grant.token_id).values(grant._asdict()))
    conn.execute(delete(link_codes))


def _change_passwords(both: Comparison, later: Records) -> None:
    conn = both.restored
    resets = [record for record in later if record.action == "join" and record.details.get("purpose") == "reset"]
    for record in resets:
        before = account_tokens.c.account_id == record.actor_id, account_tokens.c.created_at < record.created_at
        both.findings.repeated["revoked tokens"] += conn.execute(delete(account_tokens).where(*before)).rowcount
    changed = {record.actor_id for record in later if record.action == "change_password" or record in resets}
    for account in conn.execute(_ACCOUNT.where(accounts.c.id.in_(changed))).all():
        if not (hashed := both.replaced.scalar(select(accounts.c.password_hash).filter_by(id=account.id))):
            unknown = base64.b64encode(os.urandom(32)).decode().rstrip("=")
            hashed = f"{account.password_hash.rpartition('$')[0]}${unknown}"
            if not any(record.details.get("email") == account.email for _, record in targets(later, "remove_account")):
                both.findings.warnings.append(f"The new password of {account.email} is not known. Make a reset link.")
        conn.execute(update(accounts).filter_by(id=account.id).values(password_hash=hashed))
        both.findings.repeated["changed passwords"] += 1


def _change_team(both: Comparison, later: Records) -> None:
    conn, repeated = both.restored, both.findings.repeated
    for record in later:
        if record.action not in ("set_role", "remove_account") or not (email := record.details.get("email")):
            continue
        meant = _ACCOUNT.where(accounts.c.email == email, accounts.c.created_at < record.created_at)
        if not (account := conn.execute(meant).first()):
            continue
        if record.action == "set_role":
            conn.execute(update(accounts).filter_by(id=account.id).values(role=record.details["role"]))
            repeated["changed roles"] += 1
        else:
            erasure.delete_chats(conn, account.id)
            conn.execute(delete(resources).filter_by(owner=account.id))
            conn.execute(delete(accounts).filter_by(id=account.id))
            repeated["removed accounts"] += 1
    owners = _ACCOUNT.where(accounts.c.role == "owner")
    if not conn.execute(owners).first():  # Without an owner, the link for the first one would work again.
        for owner in both.replaced.execute(owners):
            add = upsert(conn, accounts).values(owner._asdict())
            conn.execute(add.on_conflict_do_update(index_elements=["email"], set_={"role": "owner"}))


def _change_web_channels(both: Comparison, later: Records) -> None:
    """Take over the secrets that let outsiders in: a sharing page's link and password, and an identity secret."""
    conn = both.restored
    last = {name: action for action in ("put_channel", "delete_channel") for name, _ in targets(later, action)}
    theirs = {row.name: row for row in both.replaced.execute(_CHANNELS)}
    for row in conn.execute(_CHANNELS.where(resources.c.name.in_(last))).all():
        if (kind := row.config["kind"]) not in ("share", "widget"):
            continue
        this, binding = (resources.c.kind == "channel") & (resources.c.name == row.name), _binding(row)
        now = theirs[row.name] if row.name in theirs and theirs[row.name].config["kind"] == kind else None
        if not now and last[row.name] == "delete_channel":
            both.findings.repeated["revoked links"] += conn.execute(delete(resources).where(this)).rowcount
            continue
        old, new = both.vault.unseal(row.secrets, *binding), None
        if now and both.old_vault:
            with suppress(InvalidTag):
                new = both.old_vault.unseal(now.secrets, *_binding(now))
        if new is None:
            new = {**old, "link_secret": secrets.token_urlsafe()} if kind == "share" else old
            advice = "It has a new link. Check its password." if kind == "share" else "Check its identity_secret."
            both.findings.warnings.append(f"The later secrets of the channel {row.name} are not known. {advice}")
        expiry = {"expires_at": now.config.get("expires_at")} if now and kind == "share" else {}
        sealed = both.vault.seal(new, *binding)
        conn.execute(update(resources).where(this).values(secrets=sealed, config=row.config | expiry))
        both.findings.repeated["revoked links"] += new != old


def _binding(channel: Row[Any]) -> tuple[str, ...]:
    return "channel", "", channel.name, channel.url

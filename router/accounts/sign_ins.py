"""The ways in which a browser is signed in. Each gives the account and the value of its cookie."""

from sqlalchemy import Connection

from engine.errors import Forbidden, Unauthorized
from engine.store import Store, Vault
from router.accounts import attempts, audit, links, passwords, team, tokens
from router.accounts.members import Member
from router.accounts.team import Account

_WRONG = "The email address or the password is wrong."


async def by_password(store: Store, email: str, password: str, network: str) -> tuple[Account, str]:
    if not (checked := await _check_password(store, email, password, network)):
        raise Unauthorized("wrong_password", _WRONG)

    def admit(conn: Connection) -> tuple[Account, str]:
        account, cookie = _admit(conn, email, checked, None)
        audit.add(conn, Member.of(account), "sign_in", "/api/sign-in", {})
        return account, cookie

    return await store.configure(admit)


async def by_link(
    store: Store, vault: Vault, token: str, password: str, name: str | None, email: str | None
) -> tuple[Account, str]:
    """Use a one-time link, which creates the account or resets its password."""
    link = await store.read(links.inspect, vault, token)
    hashed = await passwords.hashed(password)

    def redeem(conn: Connection) -> tuple[Account, str]:
        account, cookie = links.redeem(conn, vault, token, hashed, name, email)
        audit.add(conn, Member.of(account), "join", "/api/join", {"purpose": link.purpose, "role": link.role})
        return account, cookie

    return await store.configure(redeem)


async def change_password(store: Store, email: str | None, current: str, new: str, network: str) -> tuple[Account, str]:
    """Every earlier sign-in of the account ends."""
    if not (email and (checked := await _check_password(store, email, current, network))):
        raise Forbidden("wrong_password", "The current password is wrong.")
    return await store.configure(_admit, email, checked, await passwords.hashed(new))


async def _check_password(store: Store, email: str, password: str, network: str) -> str | None:
    """The stored hash, if the password fits it."""
    await store.configure(attempts.count, email, network)
    stored = await store.read(team.password_hash, email)
    return stored if await passwords.matches(password, stored) else None


def _admit(conn: Connection, email: str, checked: str, replacement: str | None) -> tuple[Account, str]:
    if team.password_hash(conn, email) != checked:  # The password was reset while it was being checked.
        raise Unauthorized("wrong_password", _WRONG)
    account = team.get(conn, email)
    attempts.forget(conn, email)
    if replacement:
        team.set_password(conn, account.id, replacement)
    return account, tokens.sign_in(conn, account.id)

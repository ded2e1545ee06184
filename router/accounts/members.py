"""Who a member of the team is in one request, and which rights they have."""

from dataclasses import dataclass
from enum import Enum

from engine.desk import Person
from engine.errors import Forbidden
from engine.store.trust import OWNER_TOKEN, TRUSTED_ROLES
from router.accounts.team import Account, Role


class Access(Enum):
    """What a route asks of its caller."""

    PUBLIC = "public"
    """Nothing, or the route checks for itself."""
    KEY = "key"
    """An agent's API key."""
    MEMBER = "member"
    """Anyone of the team, whatever their role and scopes."""
    SIGNED_IN = "signed_in"
    """An account's cookie. A token must not make tokens or set passwords, or it could outgrow its scopes."""
    READ = "read"
    """See agents, profiles, servers and channels."""
    DESK = "desk"
    """Read sessions and answer in them."""
    CHAT = "chat"
    """Use one's own chats, profiles and servers."""
    EDIT = "edit"
    """Change drafts, resources, channels and keys."""
    PUBLISH = "publish"
    OWN = "own"
    """Manage the team and the installation."""


_STAFF = frozenset({Access.DESK, Access.CHAT})


_EDITOR = _STAFF | {Access.READ, Access.EDIT, Access.PUBLISH}


RIGHTS: dict[Role, frozenset[Access]] = {"staff": _STAFF, "editor": _EDITOR, "owner": _EDITOR | {Access.OWN}}


@dataclass(frozen=True)
class Member:
    """Someone of the team."""

    id: str
    """The account's, and the `owner` of its personal resources. The owner token has an id, but no account."""
    name: str
    role: Role
    rights: frozenset[Access]
    email: str | None = None
    token: str | None = None
    """The label of the personal token in use."""

    @classmethod
    def of(cls, account: Account, scopes: list[str] | None = None, token: str | None = None) -> "Member":
        """Without scopes it is a sign-in. With them, a token that can do no more than today's role."""
        rights = RIGHTS[account.role]
        rights = rights | {Access.SIGNED_IN} if scopes is None else rights & {Access(scope) for scope in scopes}
        return cls(account.id, account.name, account.role, rights | {Access.MEMBER}, account.email, token)

    @property
    def is_trusted(self) -> bool:
        """Whether PRIVATE_HOSTS applies to their URLs. That goes by today's role, and not by a token's scopes."""
        return self.role in TRUSTED_ROLES

    @property
    def person(self) -> Person | None:
        """Who they are on the desk. The owner token has no account, and so claims no session."""
        return Person(self.id, self.name) if self.email else None

    def require(self, access: Access) -> None:
        if access in self.rights:
            return
        if access is Access.SIGNED_IN:
            raise Forbidden("forbidden", "A token cannot do this. Sign in to the console.")
        lacking = "this token" if access in RIGHTS[self.role] else f"the role {self.role!r}"
        raise Forbidden("forbidden", f"This needs the right {access.value!r}, which {lacking} does not have.")


OWNER = Member(OWNER_TOKEN, "owner token", "owner", RIGHTS["owner"] | {Access.MEMBER})

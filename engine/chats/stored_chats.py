"""Making, changing and deleting chats. Each function of a connection is a transaction, or a part of one."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from engine.base.ids import new_id
from engine.errors import Conflict, Forbidden, NotFound
from engine.messages import built_in_channels
from engine.models import REHEARSAL, REHEARSAL_NAME, Profile
from engine.sessions import Change, Locked, Session
from engine.store import Query, erasure_log, resources, scrubs, trust
from engine.store.tables.archives import archives
from engine.store.tables.chats import chats
from engine.store.tables.sessions import sessions

MessageMode = Literal["QUEUE", "APPEND"]


class Chat(Struct):
    """A row of `chats`, column by column."""

    session_id: str
    """The chat's own id."""
    owner: str
    title: str
    profile: str
    personal: bool
    message_mode: MessageMode
    attached_session_id: str | None

    @property
    def profile_owner(self) -> str:
        return self.owner if self.personal else resources.ORGANISATION


class Archived(Conflict):
    def __init__(self) -> None:
        super().__init__("archived", "This chat is archived. Restore it first.")


_COLUMNS = select(*(chats.c[name] for name in Chat.__struct_fields__))
_CHAT = Query(_COLUMNS.where(chats.c.session_id == bindparam("chat"), chats.c.owner == bindparam("owner")))


def get(conn: Connection, owner: str, chat_id: str) -> Chat:
    """Another account's chat is reported as not found, like one that never was."""
    if rows := _CHAT(conn, {"chat": chat_id, "owner": owner}):
        return Chat(*rows[0])
    if conn.scalar(select(archives.c.id).where(archives.c.id == chat_id, archives.c.owner == owner)):
        raise Archived
    raise NotFound("not_found", "There is no such chat.")


def lock(conn: Connection, owner: str, chat_id: str) -> tuple[Locked, Chat]:
    try:
        locked = Locked.by_id(conn, chat_id)
    except NotFound:
        get(conn, owner, chat_id)  # Its error tells an archived chat from a missing one.
        raise
    return locked, get(conn, owner, chat_id)


def create(conn: Connection, owner: str, /, profile: str, personal: bool | None, **settings: Any) -> str:
    chat_id = new_id("chat")
    chat = Chat(chat_id, owner, profile=profile, personal=_is_personal(conn, owner, profile, personal), **settings)
    profile_of(conn, chat)
    Locked.create(conn, Session(chat_id, None, built_in_channels.CHAT, chat_id)).save()
    conn.execute(insert(chats).values(asdict(chat)))
    return chat_id


def change(conn: Connection, owner: str, chat_id: str, /, **settings: Any) -> None:
    """A running turn keeps what it began with."""
    _, chat = lock(conn, owner, chat_id)
    if switches := bool({"profile", "personal"} & settings.keys()):
        settings["personal"] = _is_personal(
            conn, owner, settings.get("profile", chat.profile), settings.get("personal")
        )
    if settings:
        conn.execute(update(chats).where(chats.c.session_id == chat_id).values(settings))
    if switches:
        profile_of(conn, get(conn, owner, chat_id))


def remove(conn: Connection, owner: str, chat_id: str) -> Change:
    locked, _ = lock(conn, owner, chat_id)
    conn.execute(delete(sessions).where(sessions.c.id == chat_id))
    erasure_log.note(conn, "session", [chat_id])
    scrubs.ask_for_one(conn)
    locked.session.fence += 1  # Tells a running turn that it has lost its lock.
    locked.change.ended = locked.session.reply_id
    return locked.change


def profile_of(conn: Connection, chat: Chat) -> Profile:
    """The chat's profile as it is today, without its key."""
    if chat.profile == REHEARSAL_NAME:
        return REHEARSAL
    if not (chat.personal or trust.is_trusted(conn, chat.owner)):
        raise Forbidden("forbidden", "Only owners and editors can chat on the organisation's profiles. Use your own.")
    if profile := resources.without_secrets(conn, Profile, chat.profile, chat.profile_owner):
        return profile
    raise NotFound("no_profile", f"There is no profile named {chat.profile!r} for this chat. Choose another.")


def _is_personal(conn: Connection, owner: str, profile: str, personal: bool | None) -> bool:
    """Unless the caller says which, the account's own profile comes before the organisation's of the same name."""
    if profile == REHEARSAL_NAME:
        return True
    return bool(resources.without_secrets(conn, Profile, profile, owner)) if personal is None else personal

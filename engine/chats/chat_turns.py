"""The transactions that start, stop and carry on a chat's turns."""

from functools import lru_cache
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select, update

from engine.agents import Body, Draft, MaskingSettings, snapshots
from engine.base.text import opening
from engine.chats import stored_chats
from engine.chats.stored_chats import Chat, MessageMode
from engine.desk import intake
from engine.errors import Conflict
from engine.messages import Inbound, Origin, Pause, built_in_channels
from engine.sessions import Change, Locked, inbox
from engine.store import Query
from engine.store.tables.chats import chats
from engine.store.tables.sessions import messages, turns
from engine.turns import pauses

PERSONA = "You are a helpful assistant to a member of a team. Answer in their language, and format with Markdown."
GO_ON = "Continue."
TITLE_CHARACTERS = 60

_ORIGIN = Origin("", built_in_channels.CHAT, can_refuse=True)
_NAME = Query(update(chats).where(chats.c.session_id == bindparam("chat")))
_NOTICES = {"limit_reached": {"en": "I reached the limit of one turn, and had to pause before I was finished."}}


class Writer(Struct, frozen=True):
    """A chat's owner, with the rights of the sign-in or token in use."""

    owner: str
    rights: list[str]


def receive(conn: Connection, writer: Writer, inbound: Inbound) -> Change:
    """Take a message for the chat `inbound.key`. It ends a turn that waits for the person."""
    locked, chat = stored_chats.lock(conn, writer.owner, inbound.key)
    dedupe = inbox.dedupe_digest(_ORIGIN, inbound.dedupe)
    if not (dedupe and conn.scalar(select(messages.c.seq).where(messages.c.dedupe == dedupe))):
        paused = locked.session.reply_id and pauses.find(conn, chat.session_id)
        if locked.session.waiting or not paused:
            _refuse_other_rights(locked, writer)
        _pin(locked, chat, writer)
        if paused:
            pauses.abandon(locked)
        if not chat.title:
            text = inbound.text.strip() or ", ".join(attachment.name for attachment in inbound.attachments)
            _NAME(conn, {"chat": chat.session_id, "title": opening(text, TITLE_CHARACTERS)})
    return intake.accept(locked, _ORIGIN, inbound)


def carry_on(conn: Connection, writer: Writer, chat_id: str) -> Change:
    """After a restart the same reply goes on. After a loop limit a new one begins, with limits of its own."""
    locked, _ = stored_chats.lock(conn, writer.owner, chat_id)
    if locked.session.reply_id:
        if not (pause := pauses.find(conn, chat_id)):
            raise Conflict("not_paused", "The chat is not waiting for this.")
        if pause.call_id:
            raise Conflict("not_paused", "The chat waits for an answer about a tool call.")
        pauses.resume(locked)
        return locked.save()
    if not ended_at_limit(conn, chat_id):
        raise Conflict("not_paused", "The chat has nothing to continue.")
    return receive(conn, writer, Inbound(chat_id, GO_ON))


def answer_question(conn: Connection, owner: str, chat_id: str, pause: Pause, instead: str | None = None) -> Change:
    """Let the tool call that the chat waits for run, or give the model `instead` as its result."""
    locked, _ = stored_chats.lock(conn, owner, chat_id)
    if pauses.find(conn, chat_id) != pause:  # The call's id is not enough, since some models always use the same.
        raise not_waiting()
    pauses.resume(locked, pause.call_id, instead)
    return locked.save()


def not_waiting() -> Conflict:
    return Conflict("not_paused", "The chat is not waiting for this.")


def end_stopped_pause(conn: Connection, owner: str, chat_id: str) -> Change:
    """End a paused turn that was asked to stop. No process runs it, so none would."""
    locked, _ = stored_chats.lock(conn, owner, chat_id)
    if locked.session.stopping:
        pauses.abandon(locked)
    return locked.save() if locked.change.ended else locked.change


def pin_if_idle(conn: Connection, writer: Writer, chat_id: str) -> Change:
    locked, chat = stored_chats.lock(conn, writer.owner, chat_id)
    if locked.session.reply_id:
        return locked.change
    _pin(locked, chat, writer)
    return locked.save()


def ended_at_limit(conn: Connection, chat_id: str) -> bool:
    replies = select(turns.c.status).where(turns.c.session_id == chat_id, turns.c.kind == "reply")
    return bool(conn.scalar(replies.order_by(turns.c.fence.desc()).limit(1)) == "limit")


def _refuse_other_rights(locked: Locked, writer: Writer) -> None:
    """Messages that meet in one turn share its tools, so a narrow token could borrow the rights of a sign-in."""
    if locked.session.reply_id and (pinned := locked.snapshot()) and pinned.body.rights != writer.rights:
        raise Conflict("turn_running", "The running turn was started with other rights. Wait for it, or stop it.")


@lru_cache
def _draft(profile: str, message_mode: MessageMode) -> dict[str, Any]:
    draft = Draft(
        profile=profile,
        persona=PERSONA,
        message_mode=message_mode,
        notices=_NOTICES,
        masking=MaskingSettings(cards=False),
        persona_guard=False,
    )
    return draft.model_dump(mode="json")


def _pin(locked: Locked, chat: Chat, writer: Writer) -> None:
    """A chat is never published: its next turn runs its settings and its profile as they are now."""
    body = Body(
        draft=_draft(chat.profile, chat.message_mode),
        profiles={chat.profile: stored_chats.profile_of(locked.conn, chat)},
        uses=[],
        frozen={},
        owner=chat.profile_owner,
        account=chat.owner,
        rights=writer.rights,
    )
    locked.session.pinned_snapshot_id = snapshots.save_unpublished(locked.conn, None, body)

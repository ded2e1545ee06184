"""A session whose row this transaction holds, and the rows that the transaction adds to it."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, Select, bindparam, insert, select, update

from engine.agents import Snapshot, canaries, snapshots
from engine.base.ids import new_id
from engine.errors import NotFound
from engine.messages import (
    Address,
    Attachment,
    Circumstances,
    Cue,
    Entry,
    Event,
    Message,
    Outgoing,
    Receipt,
    Role,
    Status,
    notices,
)
from engine.sessions import unanswered
from engine.sessions.work import Change, LockLost, Session, Work
from engine.store import Query, upsert
from engine.store.tables import NOW
from engine.store.tables.config import agents
from engine.store.tables.sessions import IS_OPEN, events, history, messages, outbox, sessions
from engine.usage import counters


class Open(Struct):
    """An inbound message or a prompt that has no final receipt yet."""

    seq: int
    id: str
    status: Status
    text: str
    attachments: tuple[Attachment, ...] | None
    speaker: str | None
    address: Address | None
    circumstances: Circumstances | None
    cue: Cue | None = None
    role: Literal["user", "prompt"] = "user"
    sender: str | None = None

    def entry(self, reply_id: str | None) -> Entry:
        return entry_of(self, reply_id)


def entry_of(message: Any, reply_id: str | None = None) -> Entry:
    """The entry for a contact's message or a prompt, which may be a row of `messages`."""
    said = Entry(message.role, message.text, reply_id, speaker=message.speaker, attachments=message.attachments or ())
    said.circumstances, said.cue = message.circumstances, message.cue
    return said


_OF_AGENT = (agents.c.live_snapshot_id, agents.c.canary_snapshot_id, agents.c.canary_percent, agents.c.monthly_budget)


def _locking(*conditions: Any) -> Select[Any]:
    columns = [sessions.c[name] for name in Session.__struct_fields__]
    query = select(*_OF_AGENT, NOW, *columns).select_from(sessions.outerjoin(agents))
    return query.where(*conditions).with_for_update(of=sessions)


_FIXED = ("id", "agent", "channel", "key", "user_id", "verified_user", "is_group", "created_at")
_BY_ID = Query(_locking(sessions.c.id == bindparam("id")))
_BY_KEY = Query(_locking(*(sessions.c[name] == bindparam(name) for name in ("agent", "channel", "key"))))
_CREATE = Query(lambda conn: upsert(conn, sessions).values(created_at=NOW).on_conflict_do_nothing())
_SAVE = Query(update(sessions).where(sessions.c.id == bindparam("session")))
_OPEN = Query(
    select(*(messages.c[name] for name in Open.__struct_fields__))
    .where(messages.c.session_id == bindparam("session"), IS_OPEN)
    .order_by(messages.c.seq)
)
_SET_RECEIPT = Query(
    update(messages).where(messages.c.session_id == bindparam("session"), messages.c.seq == bindparam("place"))
)
_INSERTS = {table.name: Query(insert(table)) for table in (messages, history, events, outbox)}

_MESSAGE_DEFAULTS = dict.fromkeys(
    (
        "attachments",
        "speaker",
        "sender",
        "address",
        "dedupe",
        "fingerprint",
        "status",
        "reason",
        "reply_id",
        "version",
        "circumstances",
        "parts",
        "cue",
    )
)
_OUTBOX_DEFAULTS = {
    **dict.fromkeys(("parts_sent", "attempt", "failures", "unknowns"), 0),
    "status": "pending",
    "unsure": False,
    "resent": False,
    "by_credentials": False,
}


class Locked:
    def __init__(self, conn: Connection, row: Sequence[Any]) -> None:
        self.conn = conn
        self.live_snapshot_id: str | None = row[0]
        self._canary_id: str | None = row[1]
        self._canary_percent: float = row[2]
        self.monthly_budget: float | None = row[3]
        self.now: float = row[4]
        self.session = Session(*row[5:])
        self.change = Change(self.session)
        self._was_with_staff = self.session.with_staff
        self._rows: dict[str, list[dict[str, Any]]] = {}

    @classmethod
    def by_id(cls, conn: Connection, session_id: str) -> Self:
        if rows := _BY_ID(conn, {"id": session_id}):
            return cls(conn, rows[0])
        raise NotFound("not_found", "There is no such session.")

    @classmethod
    def by_key(cls, conn: Connection, agent: str, channel: str, key: str) -> Self | None:
        rows = _BY_KEY(conn, {"agent": agent, "channel": channel, "key": key})
        return cls(conn, rows[0]) if rows else None

    @classmethod
    def create(cls, conn: Connection, session: Session) -> Self:
        """Of two transactions that create the same session at once, both get the first one's."""
        row = asdict(session)
        del row["created_at"]
        _CREATE(conn, row)
        if session.agent and (locked := cls.by_key(conn, session.agent, session.channel, session.key)):
            return locked
        return cls.by_id(conn, session.id)

    @classmethod
    def for_turn(cls, conn: Connection, work: Work) -> Self:
        """Every write of a turn begins here, and so checks the fence."""
        rows = _BY_ID(conn, {"id": work.session.id})
        locked = cls(conn, rows[0]) if rows else None
        if not locked or locked.session.fence != work.fence or not locked.session.reply_id:
            raise LockLost
        return locked

    def snapshot(self) -> Snapshot | None:
        """What the next turn would run."""
        if self._canary_id and not self.session.pinned_snapshot_id:
            canary = snapshots.load(self.conn, self._canary_id)
            if canaries.takes(canary.version, self._canary_percent, self.session.id):
                return canary
        snapshot_id = self.session.pinned_snapshot_id or self.live_snapshot_id
        return snapshots.load(self.conn, snapshot_id) if snapshot_id else None

    def open_messages(self) -> list[Open]:
        self.flush("messages")
        return [Open(*row) for row in _OPEN(self.conn, {"session": self.session.id})]

    def add_message(self, message_id: str, role: Role, text: str, **columns: Any) -> int:
        """Gives the message's place. The next event must be the first one about it."""
        seq = self._next_seq()
        place = {"seq": seq, "first_event": self.session.last_event + 1, "created_at": self.now}
        self._add(
            "messages",
            {**_MESSAGE_DEFAULTS, **columns, **place, "id": message_id, "role": role, "text": text},
        )
        return seq

    def add_entry(self, entry: Entry, whole: Any = None) -> None:
        entry.seq = self._next_seq()
        self._add("history", {"seq": entry.seq, "entry": entry, "whole": whole})
        self.change.entries.append(entry)

    def set_receipts(
        self,
        targets: Sequence[Open],
        status: Status,
        reply_id: str | None = None,
        version: int | None = None,
        reason: str | None = None,
    ) -> tuple[Receipt, ...]:
        self.flush("messages")
        values = {"session": self.session.id, "status": status, "reply_id": reply_id, "version": version}
        _SET_RECEIPT.many(self.conn, [{**values, "reason": reason, "place": message.seq} for message in targets])
        receipts = tuple(Receipt(message.id, status, reply_id, version, reason) for message in targets)
        for receipt in receipts:
            self.emit("receipt", receipt)
        return receipts

    def emit(self, name: str, data: Any, message_seq: int | None = None) -> None:
        """With `message_seq`, the stored event leaves its text, choices and cards to that message."""
        self.session.last_event += 1
        stored = replace(data, text="", choices=(), cards=()) if message_seq else data
        self._add(
            "events",
            {"id": self.session.last_event, "name": name, "data": stored, "message_seq": message_seq},
        )
        self.change.events.append(Event(name, data, self.session.last_event))

    def send(self, outgoing: Outgoing, addresses: Iterable[Address | None]) -> None:
        """Queue a message once for each recipient, at that recipient's last address."""
        for address in {address["to"]: address for address in addresses if address}.values():
            row: dict[str, Any] = {"channel": self.session.channel, "message_id": outgoing.id, "address": address}
            row |= {"from_bot": outgoing.role == "assistant", "outgoing": outgoing}
            self._add("outbox", {**_OUTBOX_DEFAULTS, **row, "due_at": self.now, "created_at": self.now})
            self.change.outgoing = True

    def say(
        self,
        role: Role,
        text: str,
        *,
        speaker: str | None = None,
        reason: str | None = None,
        deliver: bool = True,
        transfer: Literal["staff"] | None = None,
        dedupe: str | None = None,
        attachments: tuple[Attachment, ...] = (),
    ) -> None:
        """Tell the contact something outside a turn."""
        message = Message(new_id("msg"), role, text, self.now, attachments, speaker)
        columns = {"speaker": speaker, "reason": reason, "dedupe": dedupe, "attachments": attachments or None}
        seq = self.add_message(message.id, role, text, **columns)
        self.emit("message", message, seq)
        if role == "staff":
            self.session.settle_failure()
        if deliver:
            outgoing = Outgoing(message.id, role, text, self.session.key, reason=reason, transfer=transfer)
            self.send(replace(outgoing, attachments=attachments), [self.session.address])

    def notice(self, key: str) -> str:
        snapshot, language = self.snapshot(), self.session.language
        return snapshot.notice(key, language) if snapshot else notices.notice(key, language)

    def notify(self, key: str) -> None:
        self.say("notice", self.notice(key), reason=key)

    def flush(self, *tables: str) -> None:
        """Write the added rows, so that this transaction can read them."""
        for table in tables or tuple(self._rows):
            _INSERTS[table].many(self.conn, self._rows.pop(table, []))

    def save(self) -> Change:
        self.flush()
        if self.session.with_staff and not self._was_with_staff:
            self._count_handoff()
        self.session.updated_at = self.now
        row = asdict(self.session)
        for name in _FIXED:
            del row[name]
        _SAVE(self.conn, {**row, "session": self.session.id})
        return self.change

    def _count_handoff(self) -> None:
        snapshot, self._was_with_staff = self.snapshot(), True
        version = snapshot.version if snapshot else None
        counters.count(self.conn, self.session, version, self.now, {"handoffs": 1})
        unanswered.note(self.conn, self.session, "handoff", version)

    def _next_seq(self) -> int:
        self.session.last_seq += 1
        return self.session.last_seq

    def _add(self, table: str, row: dict[str, Any]) -> None:
        row["session_id"] = self.session.id
        self._rows.setdefault(table, []).append(row)

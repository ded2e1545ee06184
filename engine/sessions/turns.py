"""A turn's transactions while it runs: begin, gather, checkpoint. `endings` has what the last one writes."""

import dataclasses
import math
from typing import Literal

from msgspec.structs import asdict, replace
from sqlalchemy import Connection, bindparam, insert, select, update

from engine.agents import Snapshot, snapshots
from engine.base.ids import new_id
from engine.errors import Conflict
from engine.messages import Entry, entry_tokens, refused
from engine.sessions import outbox, unanswered
from engine.sessions.locked import Locked, Open
from engine.sessions.work import LEASE_SECONDS, Change, Details, Work
from engine.store import Query, files, upsert
from engine.store.tables.sessions import history, summaries, turns
from engine.usage import Progress

_THIS_TURN = (turns.c.session_id == bindparam("session")) & (turns.c.fence == bindparam("turn"))
_INSERT = Query(insert(turns))
_RECORD = Query(update(turns).where(_THIS_TURN))
_RUNNING = Query(
    select(
        turns.c.snapshot_id,
        turns.c.kind,
        turns.c.first_seq,
        turns.c.crashes,
        *(turns.c[name] for name in Progress.__struct_fields__),
    ).where(_THIS_TURN)
)
_HISTORY = Query(
    select(history.c.entry)
    .where(history.c.session_id == bindparam("session"), history.c.seq > bindparam("after"))
    .order_by(history.c.seq)
)
_AT_PLACE = (history.c.session_id == bindparam("session")) & (history.c.seq == bindparam("place"))
_ENTRY = Query(select(history.c.entry).where(_AT_PLACE))
_REWRITE = Query(update(history).where(_AT_PLACE))
_SUMMARY = Query(select(summaries.c.text).where(summaries.c.session_id == bindparam("session")))


def begin(locked: Locked, snapshot: Snapshot, reply_id: str, first: Open) -> None:
    """Take the free lock for a reply to `first`. The turn gathers what waits behind it."""
    work = take_lock(locked, snapshot, "reply", reply_id, locked.session.last_seq, Progress())
    _show(locked, reply_id, first)
    work.history.append(locked.change.entries[-1])
    work.gather_up_to = locked.session.last_seq


def begin_compaction(conn: Connection, session_id: str) -> Change:
    locked = Locked.by_id(conn, session_id)
    if locked.session.reply_id:
        raise Conflict("turn_running", "A session cannot be compacted during a turn.")
    if not (snapshot := locked.snapshot()):
        raise Conflict("agent_not_published", "The agent has not been published yet.")
    take_lock(locked, snapshot, "compaction", new_id("rep"), locked.session.last_seq, Progress())
    return locked.save()


def take_lock(
    locked: Locked,
    snapshot: Snapshot,
    kind: Literal["reply", "compaction"],
    reply_id: str,
    first_seq: int,
    progress: Progress,
    crashes: int = 0,
) -> Work:
    session = locked.session
    session.fence += 1
    session.reply_id = reply_id
    row = {"session_id": session.id, "fence": session.fence, "kind": kind, "reply_id": reply_id}
    row |= {"snapshot_id": snapshot.id, "version": snapshot.version, "status": "running"}
    row |= {"first_seq": first_seq, "crashes": crashes, "started_at": locked.now}
    _INSERT(locked.conn, {**row, **asdict(progress), "lease_until": locked.now + LEASE_SECONDS})
    work = locked.change.begun = Work(session, snapshot, kind, session.fence, reply_id, first_seq, progress, crashes)
    work.recorded = replace(progress)
    work.history = entries_after(locked, session.cursor if snapshot.body.remembers else first_seq)
    if session.cursor and snapshot.body.remembers:
        work.summary = "".join(row[0] for row in _SUMMARY(locked.conn, {"session": session.id}))
    return work


def running(locked: Locked) -> Work:
    """The turn that holds the lock, as of its last checkpoint, and without its history."""
    session = locked.session
    assert session.reply_id
    [(snapshot_id, kind, first_seq, crashes, *spent)] = _RUNNING(
        locked.conn, {"session": session.id, "turn": session.fence}
    )
    snapshot = snapshots.load(locked.conn, snapshot_id)
    return Work(session, snapshot, kind, session.fence, session.reply_id, first_seq, Progress(*spent), crashes)


def running_with_entries(locked: Locked) -> Work:
    """The turn that holds the lock, with its own entries, for whoever ends it in place of the process that runs it."""
    work = running(locked)
    work.history = entries_after(locked, work.first_seq)
    return work


def carry_on(locked: Locked, work: Work, status: Literal["interrupted", "resumed"], crashes: int = 0) -> Work:
    """Close the turn with `status`, and begin one that has its snapshot, reply id and spent limits."""
    spent, work.progress = work.progress, Progress()  # The new turn holds the sums, so that nothing counts twice.
    record(locked, work, status)
    successor = take_lock(locked, work.snapshot, "reply", work.reply_id, work.first_seq, spent, crashes)
    successor.resumed = True
    successor.gather_up_to = 0 if spent.steps else work.first_seq
    return successor


def entries_after(locked: Locked, seq: int) -> list[Entry]:
    locked.flush("history")
    rows = _HISTORY(locked.conn, {"session": locked.session.id, "after": seq})
    return [entry for (entry,) in rows if entry.role != "superseded"]


def gather(conn: Connection, work: Work, room: int) -> Change:
    locked = Locked.for_turn(conn, work)
    take(locked, work, fitting(locked, work, room))
    return locked.save()


def gather_prompts(conn: Connection, work: Work, room: int) -> Change:
    """Take in the prompts that wait, and the messages before them."""
    locked = Locked.for_turn(conn, work)
    places = (message.seq for message in locked.open_messages() if message.role == "prompt")
    take(locked, work, fitting(locked, dataclasses.replace(work, gather_up_to=max(places, default=0)), room))
    return locked.save()


def fitting(locked: Locked, work: Work, room: int) -> list[Open]:
    """The longest prefix of the waiting messages that belongs to this turn and fits into `room` tokens."""
    if locked.session.stopping or not locked.session.waiting:
        return []
    found, still_open = [], locked.open_messages()
    if locked.session.is_group and work.snapshot.draft.asks_to_confirm:
        still_open = _of_one_person(still_open)
    for message in still_open:
        if message.status != "running":
            room -= entry_tokens(message.entry(None))
            if room < 0 or not (work.appends or message.seq <= work.gather_up_to):
                break
            found.append(message)
    return found


def _of_one_person(still_open: list[Open]) -> list[Open]:
    """The prompts, and the messages until a second person writes. Else nobody could tell who is to confirm a call."""
    written = [message for message in still_open if message.role == "user"]
    end = next((message.seq for message in written if message.sender != written[0].sender), math.inf)
    return [message for message in still_open if message.role == "prompt" or message.seq < end]


def take(locked: Locked, work: Work, waiting: list[Open]) -> None:
    locked.set_receipts(waiting, "running", work.reply_id, work.snapshot.version)
    locked.session.waiting -= len(waiting)
    for message in waiting:
        _show(locked, work.reply_id, message)


def checkpoint(conn: Connection, work: Work, entry: Entry, details: Details | None = None) -> Change:
    """Store a step before its tools run."""
    return save_checkpoint(Locked.for_turn(conn, work), work, entry, details, None)


def save_checkpoint(
    locked: Locked, work: Work, entry: Entry, details: Details | None, unsure_tool: str | None
) -> Change:
    attachments = files.attach(locked.conn, work.session.id, entry.attachments)
    keep(locked, work, replace(entry, attachments=attachments), details)
    if unsure_tool:
        locked.session.unsure_tools[unsure_tool] = None
    record(locked, work, "running")
    return locked.save()


def keep(locked: Locked, work: Work, entry: Entry, details: Details | None) -> None:
    """Add a step or a tool's result to the history."""
    whole = None
    if details and (details.data or details.whole_text is not None):
        whole = {"data": details.data} | ({} if details.whole_text is None else {"text": details.whole_text})
    locked.add_entry(entry, whole)
    if details and details.unanswered is not None:
        version = work.snapshot.version
        unanswered.note(locked.conn, locked.session, "empty_search", version, work.reply_id, details.unanswered)


def annotate(conn: Connection, work: Work, entries: list[Entry]) -> Change:
    """Store the facts and passages of these entries. The rest of them may differ from what is stored."""
    locked = Locked.for_turn(conn, work)
    for entry in entries:
        for (stored,) in _ENTRY(conn, {"session": work.session.id, "place": entry.seq}):
            rewrite(locked, replace(stored, facts=entry.facts, passages=entry.passages))
    return locked.change


def rewrite(locked: Locked, entry: Entry) -> None:
    _REWRITE(locked.conn, {"session": locked.session.id, "place": entry.seq, "entry": entry})


def set_aside(conn: Connection, work: Work, places: set[int]) -> Change:
    locked = Locked.for_turn(conn, work)
    for entry in entries_after(locked, min(places) - 1):
        if entry.seq in places and (rest := refused(entry)):
            place = (history.c.session_id == work.session.id) & (history.c.seq == entry.seq)
            whole = conn.scalar(select(history.c.whole).where(place)) or {"text": entry.text, "data": None}
            conn.execute(update(history).where(place).values(entry=rest, whole=whole))
        elif entry.seq in places:
            supersede(locked, entry)
    return locked.save()


def supersede(locked: Locked, entry: Entry) -> None:
    """Take an entry out of the context. It stays stored."""
    rewrite(locked, replace(entry, role="superseded"))


def save_summary(conn: Connection, work: Work, summary: str, cursor: int) -> Change:
    locked = Locked.for_turn(conn, work)
    statement = upsert(conn, summaries).values(session_id=work.session.id, text=summary)
    conn.execute(statement.on_conflict_do_update(index_elements=summaries.primary_key, set_={"text": summary}))
    locked.session.cursor = cursor
    record(locked, work, "running")
    return locked.save()


def request_stop(conn: Connection, session_id: str) -> Change:
    """Only the process that runs the turn has its text so far, so that process ends it."""
    locked = Locked.by_id(conn, session_id)
    stop(locked)
    return locked.save() if locked.session.stopping else locked.change


def stop(locked: Locked) -> None:
    locked.session.stopping = bool(locked.session.reply_id)
    outbox.stop_replies(locked)


def record(locked: Locked, work: Work, status: str, cause: str | None = None) -> None:
    turn = {"session": work.session.id, "turn": work.fence}
    _RECORD(locked.conn, {**turn, **asdict(work.progress), "status": status, "cause": cause})
    work.recorded = replace(work.progress)


def _show(locked: Locked, reply_id: str, message: Open) -> None:
    """Put the message before the model. One that the contact wrote after a reply frees the tools held back so far."""
    locked.add_entry(message.entry(reply_id))
    if message.cue and message.cue.unsure_tool:
        locked.session.unsure_tools[message.cue.unsure_tool] = None
    if (unsure := locked.session.unsure_tools) and message.role == "user" and not (message.cue and message.cue.pressed):
        locked.session.unsure_tools = {name: told for name, told in unsure.items() if not told or told > message.seq}

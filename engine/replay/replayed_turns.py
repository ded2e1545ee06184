"""One turn of a replay: seeding a session in which the turn loop runs it, and storing what came of it.

Each transaction first locks the turn's row and looks at its state, so it does no harm if two processes try it.
"""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, or_, select, update

from engine.actions import records
from engine.agents import snapshots, stored_agents
from engine.base.ids import new_id
from engine.base.units import DAY
from engine.contacts import attributes, identities, key_events
from engine.errors import Conflict, NotFound
from engine.messages import Call, Circumstances, Entry, built_in_channels
from engine.replay import case_files, cases, past_turns
from engine.replay.expectations import Expectations
from engine.replay.walk import Answers
from engine.sessions import Change, Locked, Session, turns
from engine.store.tables import replay as tables
from engine.store.tables import sessions as session_tables
from engine.store.tables.actions import action_uses, actions
from engine.store.tables.replay import IS_UNFINISHED, replay_turns, replays
from engine.store.tables.replay_shapes import Recording, Scene, Side, Verdict
from engine.store.tables.sessions import IS_RUNNING, history, sessions, summaries
from engine.usage import Progress, monthly_budgets


class Place(Struct, frozen=True):
    replay_id: str
    place: int

    @property
    def row(self) -> ColumnElement[bool]:
        return (replay_turns.c.replay_id == self.replay_id) & (replay_turns.c.place == self.place)


class Script(Struct):
    agent: str
    snapshot_id: str
    profile: str
    source_session: str | None
    scene: Scene
    old: Side | None
    expect: Expectations
    case_revision: str | None
    answers: Answers = Answers()


def next_up(conn: Connection, most: int) -> list[tuple[Place, str | None]]:
    """The turns that have begun, with their sessions, and then each job's earliest, so that short jobs pass."""
    query = select(replay_turns.c.replay_id, replay_turns.c.place, replay_turns.c.running_in).where(IS_UNFINISHED)
    rows = conn.execute(query.order_by(replay_turns.c.state, replay_turns.c.place).limit(most))
    return [(Place(row.replay_id, row.place), row.running_in) for row in rows]


def live_turns(conn: Connection) -> int:
    """How many turns that are no replays run now, on all replicas."""
    query = select(func.count()).select_from(session_tables.turns.join(sessions))
    count: int = conn.execute(query.where(IS_RUNNING, sessions.c.channel != built_in_channels.REPLAY)).scalar_one()
    return count


def script(conn: Connection, place: Place) -> Script:
    """Raises `NotFound` if the turn's case or session has gone."""
    query = select(replays.c.agent, replays.c.snapshot_id, replay_turns).select_from(replay_turns.join(replays))
    if not (row := conn.execute(query.where(place.row)).first()):
        raise _gone()
    job = row.agent, row.snapshot_id, snapshots.load(conn, row.snapshot_id).draft.profile, row.source_session
    if not row.case_name:
        return Script(*job, *past_turns.past_turn(conn, row.source_session, row.source_message), Expectations(), None)
    query = select(tables.cases).filter_by(agent=row.agent, name=row.case_name, source_session=row.source_session)
    if not (case := conn.execute(query).first()):
        raise _gone()
    settings = cases.settings_of(case)
    answers = Answers(settings.confirms, settings.approves)
    return Script(*job, *cases.scene_of(case), settings.expect, case.revision, answers)


def begin(conn: Connection, place: Place, script: Script, archived: case_files.Archived | None) -> Change:
    """The session has no address, so nothing can be sent from it, and its contact is a stand-in that goes with it."""
    scene, session = script.scene, Session(new_id("ses"), script.agent, built_in_channels.REPLAY, new_id("turn"))
    row = {"running_in": session.id, "question": cases.question(scene), "recordings": scene.recordings}
    claim = update(replay_turns).where(place.row).filter_by(state="waiting")
    claim = claim.values(**row, state="running", old=script.old, case_revision=script.case_revision)
    if not conn.execute(claim).rowcount:
        raise Conflict("not_waiting", "This turn has been begun or dropped meanwhile.")
    session.pinned_snapshot_id, session.language = script.snapshot_id, scene.language
    session.is_group, session.verified_user = scene.is_group, scene.verified_user
    locked = Locked.create(conn, session)
    if spent := monthly_budgets.refusal(
        conn, script.agent, stored_agents.require(conn, script.agent).monthly_budget, locked.now
    ):
        raise spent
    _seed_contact(locked, script)
    locked.session.verification = scene.verification and replace(scene.verification, until=locked.now + DAY)
    if scene.summary:
        conn.execute(insert(summaries).values(session_id=session.id, text=scene.summary))
        locked.session.cursor = locked.session.last_seq = 1
    copies = case_files.copy(conn, script.source_session, scene, archived, session.id)

    def own(entry: Entry, **changes: Any) -> Entry:
        return replace(entry, attachments=tuple(copies[each] for each in entry.attachments), **changes)

    for entry in scene.earlier:
        data = scene.data.get(entry.seq)
        locked.add_entry(own(entry), {"text": entry.text, "data": data} if data else None)
    reply_id, first_seq = new_id("rep"), locked.session.last_seq
    now = Circumstances(locked.now, language=scene.language, verified=bool(scene.verified_user))
    for entry in scene.input:
        if entry.role == "prompt":  # Its row brings the notice that goes with its news.
            locked.add_message(new_id("msg"), "prompt", entry.text, status="running", reply_id=reply_id, cue=entry.cue)
        locked.add_entry(own(entry, reply_id=reply_id, circumstances=entry.circumstances or now))
    turns.take_lock(locked, snapshots.load(conn, script.snapshot_id), "reply", reply_id, first_seq, Progress())
    return locked.save()


def recordings(conn: Connection, session_id: str) -> list[Recording]:
    return conn.scalar(select(replay_turns.c.recordings).filter_by(running_in=session_id)) or []


def call_of_started_action(conn: Connection, session_id: str) -> Call:
    """As the model made it. A session's actions run one at a time."""
    [action] = (each for each in records.open_in(conn, session_id) if each.started)
    step = select(history.c.entry).filter_by(session_id=session_id, seq=action.step)
    calls: tuple[Call, ...] = conn.execute(step).scalar_one().calls
    return next(call for call in calls if call.id == action.call_id)


def is_stopped(conn: Connection, place: Place) -> bool:
    return bool(conn.scalar(select(replays.c.stopped).filter_by(id=place.replay_id)))


def finish(conn: Connection, place: Place, script: Script, new: Side, verdicts: list[Verdict]) -> None:
    """A case takes the verdicts only if it has not changed meanwhile, and no later replay has judged it."""
    job = conn.execute(select(replays).filter_by(id=place.replay_id)).first()
    name = conn.scalar(select(replay_turns.c.case_name).where(place.row))
    case = tables.cases.c.agent == script.agent, tables.cases.c.name == name
    conn.execute(select(tables.cases.c.name).where(*case).with_for_update())  # An erasure locks in this order.
    if not (job and (row := _hold(conn, place))):
        return
    if row.case_revision != script.case_revision:
        _close(conn, place, row, state="waiting")
        return
    if name:
        is_latest = or_(tables.cases.c.checked_in.is_(None), tables.cases.c.checked_in <= job.id)
        judged = update(tables.cases).where(*case, is_latest).filter_by(revision=row.case_revision)
        conn.execute(judged.values(checked_draft=job.draft, checked_in=job.id, verdicts=verdicts))
    marks = {
        "changed": row.old is not None and _substance(row.old) != _substance(new),
        "diverged": any(use.outcome == "diverged" for use in new.calls),
        "failed": not all(verdict.passed for verdict in verdicts),
    }
    spent = {"tokens": new.usage.total_tokens, "cost": new.cost}
    _close(conn, place, row, state="done", new=new, verdicts=verdicts, **marks, **spent)


def drop(conn: Connection, place: Place) -> None:
    """Close a turn that does not run, or no longer does, without a result."""
    if row := _hold(conn, place):
        _close(conn, place, row, state="dropped", question=None, old=None)


def _hold(conn: Connection, place: Place) -> Row[Any] | None:
    return conn.execute(select(replay_turns).where(place.row, IS_UNFINISHED).with_for_update()).first()


def _close(conn: Connection, place: Place, row: Row[Any], **values: Any) -> None:
    conn.execute(update(replay_turns).where(place.row).values(**values, running_in=None, recordings=None))
    its_actions = select(actions.c.id).filter_by(session_id=row.running_in)
    conn.execute(delete(action_uses).where(action_uses.c.action.in_(its_actions)))
    conn.execute(delete(sessions).filter_by(id=row.running_in))


def _substance(side: Side) -> object:
    return side.text.split(), [use.tool for use in side.calls]


def _gone() -> NotFound:
    return NotFound("not_found", "This turn is no longer part of the replay.")


def _seed_contact(locked: Locked, script: Script) -> None:
    conn, scene = locked.conn, script.scene
    if not (scene.attributes or scene.key_events):
        return
    contact = identities.ensure(conn, locked.session)
    for name, (value, verified) in scene.attributes.items():
        attributes.write(conn, contact, {name: value}, "api" if verified else "agent")
    for event in scene.key_events:
        key_events.add(conn, contact, script.agent, **event)

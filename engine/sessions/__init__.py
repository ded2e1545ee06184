"""The transactions on a session: its inbox, lock, turns and outbox. Each locks the row first, and gives a `Change`."""

from engine.sessions.endings import Ending
from engine.sessions.inbox import Arrival
from engine.sessions.leases import Abandoned, Held
from engine.sessions.locked import Locked, entry_of
from engine.sessions.masking import Masker
from engine.sessions.outbox import Attempt, Parcel
from engine.sessions.prompts import OriginOf
from engine.sessions.renewal_window import RenewalWindow
from engine.sessions.restore_pause import ChannelPause, RestorePause
from engine.sessions.transcript import Page, SessionView, TurnRecord, WholeReceipt
from engine.sessions.turn_log import TurnLog
from engine.sessions.unanswered import LONGEST_TEXT, Kind
from engine.sessions.work import LEASE_SECONDS, Change, Details, LockLost, Pulse, Session, Transact, Work

__all__ = [
    "LEASE_SECONDS",
    "LONGEST_TEXT",
    "Abandoned",
    "Arrival",
    "Attempt",
    "Change",
    "ChannelPause",
    "Details",
    "Ending",
    "Held",
    "Kind",
    "LockLost",
    "Locked",
    "Masker",
    "OriginOf",
    "Page",
    "Parcel",
    "Pulse",
    "RenewalWindow",
    "RestorePause",
    "Session",
    "SessionView",
    "Transact",
    "TurnLog",
    "TurnRecord",
    "WholeReceipt",
    "Work",
    "alert_sessions",
    "catch_ups",
    "delays",
    "endings",
    "entry_of",
    "failed_turns",
    "held_messages",
    "inbox",
    "leases",
    "masking",
    "outbox",
    "presentations",
    "previews",
    "prompts",
    "questions",
    "ratings",
    "recall",
    "refusals",
    "restore_pause",
    "seen",
    "spending",
    "transcript",
    "turn_log",
    "turns",
]

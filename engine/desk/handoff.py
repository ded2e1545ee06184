"""Giving a session to the staff, and back."""

from engine.actions import decisions
from engine.base.ids import new_id
from engine.desk import handoff_records
from engine.desk.handoff_records import Outcome, Reason
from engine.messages import Outgoing, Ownership
from engine.sessions import Locked, endings, outbox, prompts, questions, turns
from engine.tools import Result
from engine.tools.toolbox import unknown_outcome


def hand_over(locked: Locked, reason: Reason, notify: bool = True, cut_off: Result | None = None) -> None:
    """End the turn, move the fence and cancel the bot's unsent parts. `cut_off` answers a call in flight."""
    session = locked.session
    if not (session.with_staff and (reason == "platform" or handoff_records.unsettled(locked.conn, session.id))):
        handoff_records.begin(locked, reason)
    if session.with_staff:
        return
    results = []
    if session.reply_id:
        work = turns.running_with_entries(locked)
        endings.answer_open_calls(locked, work, cut_off or unknown_outcome("the staff took over while it ran"))
        endings.unlock(locked, work, "with_staff")
        results = [entry for entry in work.history if entry.role == "tool"]
    session.fence += 1
    session.with_staff = True
    session.waiting = 0
    still_open = locked.open_messages()
    for message in still_open:
        if message.status != "running":
            locked.add_entry(message.entry(None))
    locked.emit("ownership", Ownership(with_staff=True))
    locked.set_receipts(still_open, "with_staff")
    outbox.cancel_replies(locked)
    for key in prompts.notices_for([*results, *still_open], agent_has_told=False):
        locked.notify(key)
    decisions.cancel_unconfirmed(locked, "The staff took the conversation over.")
    questions.close(locked, lambda _: True)
    if notify:
        locked.notify("handed_over")
    endings.mark_told(locked)


def transfer_to_staff(locked: Locked) -> None:
    """Tell the contact, then have the platform give the conversation to its own staff, if it has any."""
    locked.say("notice", locked.notice("handed_over"), reason="handed_over", transfer="staff")
    locked.session.transferred = True


def give_back(locked: Locked, outcome: Outcome = "handed_back") -> None:
    """Starts no turn. The model reads what was said meanwhile with the contact's next message."""
    session = locked.session
    if session.transferred:
        locked.send(Outgoing(new_id("msg"), "notice", "", session.key, transfer="bot"), [session.address])
    if session.with_staff:
        locked.emit("ownership", Ownership(with_staff=False))
        handoff_records.settle(locked, outcome)
    session.with_staff = session.transferred = False

"""What the end of a turn writes: its reply, the outbox's rows, the unlock, and the start of the next turn."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from engine.base.ids import new_id
from engine.messages import (
    CutBy,
    Entry,
    Failure,
    Outgoing,
    Parts,
    Presentation,
    Reply,
    refused,
    reply_text,
    since_last_step,
    unanswered_calls,
)
from engine.sessions import failed_turns, outbox, presentations, prompts, questions, spending, turns
from engine.sessions.locked import Locked, Open
from engine.sessions.work import Details, Work
from engine.tools import Result
from engine.tools.toolbox import NOT_RUN

_CUT_CAUSES = {
    "length": "The model reached its output limit. The profile's max_output_tokens sets that.",
    "content_filter": "The provider's content filter ended the answer.",
}


class Ending(Struct, frozen=True):
    status: Literal["answered", "stopped", "limit", "cut_off", "failed", "refused"]
    code: str | None = None
    """The error code of a failure or refusal."""
    cause: str | None = None
    """For the operator only."""
    cut_off: Result | None = None
    """The result for the tool call that was in flight."""
    withdraw: bool = False
    """The input itself is the trouble. It leaves the context, or every later turn would end the same way."""
    cut_by: CutBy | None = None
    """What cut the model's text off, if the status is `cut_off`."""

    @classmethod
    def after_text(cls, cut_by: CutBy | None) -> "Ending":
        return cls("cut_off", cause=_CUT_CAUSES[cut_by], cut_by=cut_by) if cut_by else cls("answered")


def answer(locked: Locked, work: Work, ending: Ending, step: Entry | None, details: Details | None) -> list[Open]:
    """Store the last step and the reply, queue the reply for delivery, and unlock. Gives the messages that wait."""
    answer_open_calls(locked, work, ending.cut_off)
    may_present = ending.status in ("answered", "limit") and not locked.session.stopping
    if presented := presentations.joined(locked, work) if may_present else None:
        step = Entry("assistant", presented.text, work.reply_id)
    if step and step.text:
        turns.keep(locked, work, replace(step), details)
    if ending.withdraw:
        _withdraw(locked, work)
    still_open = locked.open_messages()
    answered = [message for message in still_open if message.status == "running"]
    is_stopped = locked.session.stopping
    unlock(locked, work, ending.status, ending.cause, sum(message.role == "user" for message in answered))
    if work.kind == "reply":
        text = reply_text([*work.history, step] if step else work.history, work.reply_id)
        _reply(locked, work, ending, text, answered, presented)
    if is_stopped:
        outbox.stop_replies(locked)
    return [message for message in still_open if message.status != "running"]


def answer_open_calls(locked: Locked, work: Work, cut_off: Result | None) -> None:
    """Give each call a result, or every later request would be refused. Only the first can have begun."""
    for call in unanswered_calls(work.history):
        result = cut_off if cut_off and not call.held else Result(NOT_RUN, error=True)
        locked.add_entry(Entry("tool", result.text, work.reply_id, call_id=call.id, error=result.error))
        if result.unknown:
            locked.session.unsure_tools[call.tool] = None
        cut_off = None


def unlock(locked: Locked, work: Work, status: str, cause: str | None = None, messages: int = 1) -> None:
    session, progress = locked.session, work.progress
    turns.record(locked, work, status, cause)
    failed = status in ("failed", "refused")
    counts = {"turns": 1, "failures": int(failed), "merged_messages": max(messages - 1, 0)}
    spending.count(locked, work, progress, counts if work.kind == "reply" else {})
    session.reply_id = None
    session.stopping = False
    locked.change.ended, locked.change.spent = work.reply_id, progress


def mark_told(locked: Locked) -> None:
    """Record the place of the reply that followed each unknown outcome. A message after it frees the tool."""
    session = locked.session
    session.unsure_tools = {name: told or session.last_seq for name, told in session.unsure_tools.items()}


def _reply(
    locked: Locked, work: Work, ending: Ending, text: str, answered: list[Open], presented: Presentation | None
) -> None:
    session, snapshot, reply_id = locked.session, work.snapshot, work.reply_id
    status = "answered" if ending.status in ("limit", "cut_off") else ending.status
    receipts = locked.set_receipts(answered, status, reply_id, snapshot.version, ending.code)
    addresses = [message.address for message in answered]
    if session.again == reply_id and not ending.code:
        earlier = failed_turns.messages_of(locked)
        receipts = (*(message.receipt for message in earlier), *receipts)
        addresses = [*(message.address for message in earlier), *addresses]
    has_told = ending.status == "answered" and bool(text) and not presented
    results = (entry for entry in work.history if entry.cue and (entry.role, entry.reply_id) == ("tool", reply_id))
    keys = prompts.notices_for([*results, *answered], agent_has_told=has_told)
    news = [snapshot.notice(key, session.language) for key in keys]
    if ending.code:
        reason = "context_too_small" if ending.status == "refused" else "failed"
        # A turn that only answers again fails silently, since the contact has had the notice already.
        has_asked = any(message.role == "user" for message in answered) and not prompts.notices_suffice(answered)
        is_sorry = has_asked or not (answered or session.again == reply_id)
        text = "\n\n".join([*news, *([snapshot.notice(reason, session.language)] if is_sorry else [])])
        if text:
            locked.add_message(reply_id, "notice", text, version=snapshot.version, reason=keys[-1] if keys else reason)
        locked.emit("error", Failure(reply_id, ending.code, text))
        outgoing = Outgoing(reply_id, "notice", text, session.key, receipts, reason=ending.code)
    else:
        text = "\n\n".join(filter(None, (text, *news, *_remarks(locked, work, ending, text))))
        parts = _parts(locked, work, answered, presented)
        usage = work.progress.usage
        reply = Reply(reply_id, text, snapshot.version, usage, _REPLY_ENDINGS[ending.status], ending.cut_by)
        seq = locked.add_message(reply_id, "assistant", text, version=snapshot.version, parts=parts) if text else None
        outgoing = Outgoing(reply_id, "assistant", text, session.key, receipts, replace(reply, text=""))
        if parts:
            reply = replace(reply, choices=parts.choices, cards=parts.cards)
            outgoing = replace(outgoing, choices=parts.choices, cards=parts.cards)
        locked.emit("reply", reply, seq)
    locked.send(outgoing, addresses)


def _parts(locked: Locked, work: Work, answered: list[Open], presented: Presentation | None) -> Parts | None:
    if any(message.role == "prompt" for message in answered):  # A "yes" would now answer this reply.
        for question in locked.session.questions or ():
            questions.move_on(locked, question.asked)
    if not presented:
        return None
    choices = presented.labels and questions.ask(locked, work.reply_id, presented.labels, confirms=presented.confirms)
    return Parts(choices or (), presented.cards)


def _remarks(locked: Locked, work: Work, ending: Ending, text: str) -> Iterator[str]:
    """What follows the model's text. Notices go into the reply here, since a caller of the API sees nothing else."""
    language = locked.session.language
    if ending.status == "cut_off":
        yield work.snapshot.notice("cut_off", language)
    yield from (footer(text) for footer in work.footers)
    for notice, files in (("attachment_not_read", work.unread), ("attachment_partly_read", work.partly_read)):
        if names := ", ".join(f"`{name.replace('`', '')}`" for name in files):
            yield f"{work.snapshot.notice(notice, language)} {names}"
    if ending.status == "limit":
        yield work.snapshot.notice("limit_reached", language)


_REPLY_ENDINGS: dict[str, Literal["complete", "stopped", "limit", "cut_off"]] = {
    "answered": "complete",
    "stopped": "stopped",
    "limit": "limit",
    "cut_off": "cut_off",
}


def begin_next(locked: Locked, waiting: list[Open]) -> None:
    if not waiting:
        return
    snapshot, reply_id, (first, *rest) = locked.snapshot(), new_id("rep"), waiting
    assert snapshot  # Nothing waits before the first publish, and there is no unpublishing.
    locked.set_receipts([first], "running", reply_id, snapshot.version)
    locked.set_receipts([message for message in rest if message.status == "appended"], "queued")
    locked.session.waiting -= 1
    turns.begin(locked, snapshot, reply_id, first)


def _withdraw(locked: Locked, work: Work) -> None:
    """Take back what followed the turn's last step. A call keeps a result, and an action its outcome."""
    for entry in since_last_step(turns.entries_after(locked, work.first_seq)):
        turns.supersede(locked, entry)
        if rest := refused(entry):
            locked.add_entry(rest)

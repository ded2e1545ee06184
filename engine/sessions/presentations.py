"""What the results of a turn's last step add to its reply."""

from collections.abc import Container

from engine.messages import Cue, Entry, Presentation, since_last_step
from engine.messages.parts import MOST_CARDS
from engine.sessions import turns
from engine.sessions.locked import Locked
from engine.sessions.work import Work


def are_due(work: Work) -> bool:
    """Whether the turn is to end with them, in place of a further step."""
    return bool(_of_last_step(work))


def joined(locked: Locked, work: Work) -> Presentation | None:
    """A reply has one set of choices. One question confirms all of a step's actions, and displaces any other."""
    if not (found := _of_last_step(work)):
        return None
    cards = tuple(card for each in found for card in each.cards)[:MOST_CARDS]
    if confirmations := [each.text for each in found if each.confirms]:
        texts = [*(each.text for each in found if each.cards and not each.labels), *confirmations]
        labels = tuple(work.snapshot.notice(key, locked.session.language) for key in ("confirm_yes", "confirm_no"))
    else:
        last = next((each for each in reversed(found) if each.labels), found[-1])
        texts, labels = [each.text for each in found if each is last or not each.labels], last.labels
    return Presentation("\n\n".join(dict.fromkeys(filter(None, texts))), labels, cards, bool(confirmations))


def withdraw(locked: Locked, work: Work, action_ids: Container[str]) -> None:
    """The turn has cancelled these actions, so its reply neither asks about them nor says that they wait."""

    def clear(entry: Entry) -> bool:
        if not (entry.role == "tool" and entry.cue and entry.cue.action and entry.cue.action in action_ids):
            return False
        entry.presents, entry.cue = None, Cue(action=entry.cue.action)
        return True

    for entry in filter(clear, turns.entries_after(locked, work.first_seq)):
        turns.rewrite(locked, entry)
    for entry in work.history:
        clear(entry)


def _of_last_step(work: Work) -> list[Presentation]:
    latest = since_last_step(work.history)
    return [entry.presents for entry in latest if entry.presents and entry.reply_id == work.reply_id]

"""What the results of a turn's last step add to its reply."""

from engine.messages import Presentation, since_last_step
from engine.messages.parts import MOST_CARDS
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


def _of_last_step(work: Work) -> list[Presentation]:
    latest = since_last_step(work.history)
    return [entry.presents for entry in latest if entry.presents and entry.reply_id == work.reply_id]

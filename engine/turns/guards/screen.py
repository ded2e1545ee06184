"""The screen through which all of the model's text passes on its way to the contact, as it streams."""

from collections.abc import Callable

from msgspec.structs import replace

from engine.messages import Card, Entry, Presentation, parts, reply_text, since_last_step
from engine.sessions import Work
from engine.turns.ability import Offer
from engine.turns.guards import persona
from engine.turns.guards.allowed_hosts import AllowedHosts
from engine.turns.guards.links import LinkFilter

_REPEATED = f"The model's text was withheld, because it repeated {persona.WORDS} words of the persona in a row."
_MOST_NAMED = 5


def _ignore(*_: object) -> None:
    pass


class Screen:
    """For the text of one step, or for one presentation."""

    def __init__(
        self, work: Work, offer: Offer, show: Callable[[str], None] = _ignore, take_back: Callable[[], None] = _ignore
    ) -> None:
        self._work = work
        self._offer = offer
        self._show = show
        self._take_back = take_back
        self._begin()

    @staticmethod
    def is_needed(work: Work, offer: Offer) -> bool:
        draft = work.snapshot.draft
        return bool(draft.link_guard or (draft.persona_guard and persona.indexed(offer.persona)))

    def write(self, text: str) -> None:
        if self._is_withheld:
            return
        if self._links and not (text := self._links.feed(text)):
            return
        self._pass(self._persona.feed(text) if self._persona else text)

    def discard(self) -> None:
        """The model begins anew."""
        self._begin()
        self._take_back()

    def close(self, step: Entry) -> Entry:
        """Show what was held back, and give the step with the text that has passed."""
        if not self._is_withheld:
            rest = self._links.close() if self._links else ""
            self._pass(self._persona.feed(rest) + self._persona.close() if self._persona else rest)
        return self.so_far(step)

    def so_far(self, step: Entry) -> Entry:
        return replace(step, text="".join(self._shown), withheld=self._finding())

    def present(self, result: Entry) -> None:
        """Screen what a tool's result adds to the reply. A confirmation must show its call exactly, and is left."""
        if not (given := result.presents) or given.confirms:
            return
        labels = tuple(dict.fromkeys(self._line(label, parts.LONGEST_LABEL) for label in given.labels))
        text = self._links.whole(given.text) if self._links else given.text
        result.presents = Presentation(text, labels, tuple(map(self._card, given.cards)))
        if self._persona:
            self._pass(self._persona.feed(_words_of(result.presents)) + self._persona.close())
        if self._is_withheld:
            result.presents = Presentation(self._notice("reply_withheld"))
        result.withheld = self._finding()

    def _begin(self) -> None:
        work, draft = self._work, self._work.snapshot.draft
        self._shown: list[str] = []
        self._is_withheld = False
        self._links: LinkFilter | None = None
        self._persona: persona.PersonaFilter | None = None
        if draft.link_guard:
            hosts = AllowedHosts(work, self._offer, draft.link_guard.hosts)
            self._links = LinkFilter(hosts.allows, self._notice("link_removed"))
        if draft.persona_guard and (indexed := persona.indexed(self._offer.persona)):
            self._persona = persona.PersonaFilter(indexed, _said(work) if work.progress.steps else "")

    def _pass(self, text: str) -> None:
        if self._persona and self._persona.has_tripped:
            self._is_withheld, text = True, self._notice("reply_withheld")
            if self._shown:
                self._shown.clear()
                self._take_back()
        if text:
            self._shown.append(text)
            self._show(text)

    def _card(self, card: Card) -> Card:
        """Its picture has its own list of hosts."""
        title, text = self._line(card.title, parts.LONGEST_TITLE), self._line(card.text, parts.LONGEST_CARD_TEXT)
        is_refused = self._links and card.link and not self._links.allows(card.link)
        return replace(card, title=title, text=text, link=None if is_refused else card.link)

    def _line(self, text: str, longest: int) -> str:
        """A notice may make it too long. It is then cut between words, since a part of a host is another host."""
        text = self._links.whole(text) if self._links else text
        return text if len(text) <= longest else text[: longest + 1].rpartition(" ")[0] or "…"

    def _finding(self) -> str | None:
        if self._is_withheld:
            return _REPEATED
        if self._links and (hosts := [host[:100] for host in self._links.removed]):
            more = f" and {len(hosts) - _MOST_NAMED} more" if len(hosts) > _MOST_NAMED else ""
            return f"Links were removed from the model's text: {', '.join(hosts[:_MOST_NAMED])}{more}."
        return None

    def _notice(self, key: str) -> str:
        return self._work.snapshot.notice(key, self._work.session.language)


def _said(work: Work) -> str:
    """The end of the reply so far."""
    shown = (_words_of(entry.presents) for entry in since_last_step(work.history) if entry.presents)
    return " ".join([reply_text(work.history, work.reply_id), *shown])[-4000:]


def _words_of(shown: Presentation) -> str:
    return " ".join([shown.text, *(f"{card.title} {card.text}" for card in shown.cards), *shown.labels])

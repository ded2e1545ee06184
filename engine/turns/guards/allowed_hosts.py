"""The hosts to which a reply may link."""

from functools import cached_property, lru_cache

import msgspec

from engine.agents import option_settings
from engine.sessions import Work
from engine.turns.ability import Offer
from engine.turns.guards.links import hosts_in


class AllowedHosts:
    """For one step. The history is read only once there is a link that the team has not named."""

    def __init__(self, work: Work, offer: Offer, named: list[str]) -> None:
        self._work = work
        self._offer = offer
        self._named = named

    def allows(self, host: str) -> bool:
        """A host counts as the same with and without `www.`."""
        bare = host.removeprefix("www.")
        if "://" not in host and any(option_settings.is_among(each, self._named) for each in (host, bare)):
            return True
        return bare in self._of_the_team or bare in self._given

    @cached_property
    def _of_the_team(self) -> set[str]:
        draft = self._work.snapshot.draft
        written = _in_settings(draft.persona) | _in_settings(self._offer.prompt) | _hosts(draft.privacy_url or "")
        return {*written, *(each.removeprefix("www.") for each in self._named)}

    @cached_property
    def _given(self) -> set[str]:
        """A tool may only repeat what it was sent. So it gives no host that the model has put into an earlier call."""
        given: set[str] = set()
        sent: set[str] = set()
        passages = self._offer.passages
        for entry in self._work.history:
            for call in entry.calls:
                sent |= _hosts(msgspec.json.encode(msgspec.json.decode(call.arguments)).decode().replace("@", " "))
            if entry.role == "prompt" and entry.cue:  # An outcome begins with its call, which may be summarised by now.
                sent |= _hosts(entry.text.partition("\n")[0].replace("@", " "))
            if entry.role == "staff":
                given |= _hosts(entry.text)
            elif entry.role in ("tool", "prompt"):
                given |= _hosts(entry.text) - sent
            if passages:
                given.update(*(_hosts(passages.quote(each) or "") for each in entry.passages))
        return given


def _hosts(text: str) -> frozenset[str]:
    return frozenset(host.removeprefix("www.") for host in hosts_in(text))


_in_settings = lru_cache(128)(_hosts)

"""A canary beside the live version, and the rule by which it withdraws itself."""

from fractions import Fraction

from msgspec import Struct
from sqlalchemy import Connection

from engine.agents import Canary, canaries
from engine.insight.figures import Figures, total
from engine.store.tables.insight import figures

FEWEST_TURNS = 20
MARGIN = Fraction(20, 100)


class Comparison(Struct):
    """Both sides count only while the canary was open, so that a provider's bad hour weighs on both."""

    canary: Canary
    canary_figures: Figures
    live_figures: Figures
    currency: str


def compare(conn: Connection, agent: str, canary: Canary) -> tuple[Figures, Figures]:
    meanwhile = (figures.c.agent == agent, figures.c.canary == canary.version)
    new, live = (total(conn, *meanwhile, figures.c.version == side) for side in (canary.version, canary.live_version))
    return new, live


def judge(conn: Connection, agent: str) -> str | None:
    """Withdraw the open canary if it fails too often. Gives what the team is to be told."""
    if not (canary := canaries.latest(conn, agent)) or canary.state != "open":
        return None
    new, live = compare(conn, agent, canary)
    if new.turns < FEWEST_TURNS or _failing(new) - _failing(live) < MARGIN:
        return None
    if not canaries.give_up(conn, agent, canary.version):
        return None
    return (
        f"The canary of {agent}, version {canary.version}, has withdrawn itself: {new.failures} of its {new.turns} "
        f"turns failed, against {live.failures} of {live.turns} on version {canary.live_version}."
    )


def _failing(side: Figures) -> Fraction:
    return Fraction(side.failures, side.turns or 1)

"""A monthly budget stops only what has a price, so an agent that has one runs on priced profiles alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select

from engine.agents import snapshots
from engine.agents.snapshots import Body
from engine.errors import Conflict
from engine.models import Profile
from engine.store import Vault, resources
from engine.store.resources import Precondition, Stored
from engine.store.tables.config import agents

ADVICE = "input_price and output_price, which may be 0"


def missing_in(conn: Connection, body: Body) -> set[str]:
    """The profiles whose requests would count as free."""
    profiles = list(body.profiles.items())
    if transcriber := body.frozen.get("transcription"):
        profiles.append((body.draft["transcription_profile"], Profile.parse(transcriber)))
    today = ((name, each.at_prices_of(resources.without_secrets(conn, Profile, name))) for name, each in profiles)
    return {name for name, each in today if each.base_url and None in (each.input_price, each.output_price)}


def missing_for(conn: Connection, agent: str) -> set[str]:
    """The profiles without a price in the agent's live version and its canary."""
    running = conn.execute(select(agents.c.live_snapshot_id, agents.c.canary_snapshot_id).filter_by(name=agent)).one()
    return {name for each in running if each for name in missing_in(conn, snapshots.load(conn, each).body)}


def missing_under_budgets(conn: Connection) -> set[tuple[str, str]]:
    """The profiles without a price under a budget, as pairs of agent and profile. Only release 0.1.0 allowed any."""
    limited = conn.scalars(select(agents.c.name).where(agents.c.monthly_budget.is_not(None))).all()
    return {(agent, name) for agent in limited for name in missing_for(conn, agent)}


def problems(conn: Connection, agent: str, body: Body) -> list[str]:
    """The missing prices that keep this snapshot from going live."""
    if conn.scalar(select(agents.c.monthly_budget).filter_by(name=agent)) is None:
        return []
    return [
        f"the agent has a monthly budget, so the profile {name!r} needs {ADVICE}, for the model {_model(body, name)}"
        for name in sorted(missing_in(conn, body))
    ]


@contextmanager
def kept(conn: Connection) -> Iterator[None]:
    """Refuses a save of profiles that leaves a budget without prices that it had."""
    before = missing_under_budgets(conn)
    yield
    if lost := sorted(missing_under_budgets(conn) - before):
        names, profile = list(dict.fromkeys(agent for agent, _ in lost)), lost[0][1]
        message = (
            f"The monthly budget of {', '.join(names)} could no longer stop the profile {profile!r}. Keep its "
            f"{ADVICE}. To give it another model, first publish the agent, so that its version holds today's prices."
        )
        raise Conflict("prices_missing", message, agents=names)


def save_profile(
    conn: Connection, vault: Vault, name: str, profile: Profile, precondition: Precondition, owner: str
) -> Stored[Profile]:
    with kept(conn):
        return resources.save(conn, vault, name, profile, precondition, owner)


def _model(body: Body, name: str) -> str:
    return body.profiles[name].model if name in body.profiles else str(body.frozen["transcription"]["model"])

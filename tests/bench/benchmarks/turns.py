"""Streamed turns through the Open API, beside the OpenAI Agents SDK."""

from functools import partial

from tests.bench import peer
from tests.bench.load import CPU, FIRST_TOKEN, RSS, drive, streaming
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk


async def run(bench):
    peer.install()
    async with paced_model() as model:
        ours, theirs = await side_by_side(bench, model, sessions=200, turns=5)
        bench.target("turns per CPU second, as a multiple of the peer's", theirs[CPU] / ours[CPU], at_least=5)
        bench.target(RSS, ours[RSS], at_most=130)
        ours, theirs = await side_by_side(bench, model, sessions=1, turns=10)
        bench.target("first token, as a multiple of the peer's", ours[FIRST_TOKEN] / theirs[FIRST_TOKEN], at_most=1)


async def side_by_side(bench, model, sessions, turns):
    print(f"\n  {sessions} at once, {turns} turns in each session")
    load = (bench, model, sessions, turns)
    medians = await bench.compare({"Stellwerk": partial(stellwerk, *load), "Peer": partial(agents_sdk, *load)})
    return medians.values()


async def stellwerk(bench, model, sessions, turns, **settings):
    async with (
        Stellwerk(bench, model, **settings).running() as site,
        streaming(site.url, (await site.agent()).key) as ask,
    ):
        return await warmed_up(site.program, ask, sessions, turns)


async def agents_sdk(bench, model, sessions, turns):
    async with peer.serving(bench, model) as (url, program), streaming(url) as ask:
        return await warmed_up(program, ask, sessions, turns)


async def warmed_up(program, ask, sessions, turns):
    """Both servers import code on first use. That is no cost of a turn."""
    await drive(program, ask, 1, 1)
    return await drive(program, ask, sessions, turns)

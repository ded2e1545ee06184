"""Streamed turns through the Open API, beside the OpenAI Agents SDK."""

from functools import partial

from tests.bench import peer
from tests.bench.load import CPU, FIRST_TOKEN, GAP, RSS, SLOW_FIRST_TOKEN, streaming, warmed_up
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk


async def run(bench):
    async with paced_model() as model:
        ours, theirs = await side_by_side(bench, model, sessions=200, turns=5)
        bench.target("turns per CPU second, as a multiple of the peer's", theirs[CPU] / ours[CPU], at_least=5)
        ratio = ours[SLOW_FIRST_TOKEN] / theirs[SLOW_FIRST_TOKEN]
        bench.target("first token at p99 with 200 sessions, as a multiple of the peer's", ratio, at_most=0.1)
        bench.target(GAP, ours[GAP], at_most=100)
        bench.target("RSS after 200 sessions, MB", ours[RSS], at_most=130)
        ours, theirs = await side_by_side(bench, model, sessions=1, turns=7)
        ratio = ours[FIRST_TOKEN] / theirs[FIRST_TOKEN]
        bench.target("first token with one session, as a multiple of the peer's", ratio, at_most=0.6)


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

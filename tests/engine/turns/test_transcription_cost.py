"""A contact can cause a transcription, so it counts like the model's own tokens."""

import base64

import pytest
from aiohttp import web

from tests.site import ok, refused
from tests.standins.base import StandIn


@pytest.mark.parametrize(
    ("usage", "cost"),
    [({"type": "tokens", "input_tokens": 500, "output_tokens": 1}, 500), ({"type": "duration", "seconds": 9}, 100)],
)
async def test_a_transcript_counts_towards_the_cost_and_the_budget(site, usage, cost):
    async def transcribe(request):
        await request.read()
        return web.json_response({"text": "Hello", "usage": usage})

    ears = StandIn()
    ears.app.router.add_post("/audio/transcriptions", transcribe)
    async with ears:
        await site.profile("ears", base_url=ears.url, input_price=1_000_000)
        await site.publish(transcription_profile="ears")
        agent = await site.key(daily_tokens=100)
        await agent.ask("A reply alone does not use the budget up.")
        note = {"name": "voice.ogg", "data": base64.b64encode(b"OggS".ljust(40_000)).decode()}
        await agent.ask("", attachments=[note])
    refused(await agent.post("More?"), 429, "budget_spent")
    assert sum(day["cost"] for day in ok(await site.admin.get("/api/insight"))["groups"]) == cost

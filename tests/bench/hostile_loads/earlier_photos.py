"""Twenty sessions, each with four earlier photos of 4 MB, say "thanks" at once."""

import asyncio

from tests.bench.paced_model import USUAL
from tests.images import photo
from tests.site import ok


async def load(site):
    async def show(session):
        ids = [ok(await agent.http.post("/v1/files?name=a.jpg", content=content))["id"] for _ in range(4)]
        assert await agent.ask(USUAL.question(1), session, attachments=[{"id": each} for each in ids]) == USUAL.reply(1)

    await site.profile(inputs=["image"], context_window=128_000)
    agent, content = await site.agent(), photo(4032, 3024, quality=92)
    agent.http.timeout = 300
    assert 4e6 < len(content) < 5e6, len(content)
    sessions = [str(number) for number in range(20)]
    await asyncio.gather(*map(show, sessions))
    assert await asyncio.gather(*(agent.ask("thanks", session) for session in sessions)) == [USUAL.reply(1)] * 20

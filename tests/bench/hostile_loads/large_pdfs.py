"""Twenty sessions, each with an earlier PDF of 20 MB, say "thanks" at once."""

import asyncio
import random

from tests.bench.paced_model import USUAL, Script
from tests.site import ok

BRIEF = Script(chunks=5, ms_apart=1)


async def load(site):
    await site.profile(inputs=["file"], context_window=128_000)
    agent, content = await site.agent(), b"%PDF-1.4\n" + random.Random(1).randbytes(20_000_000)
    agent.http.timeout = 300
    sessions = [str(number) for number in range(20)]
    for session in sessions:
        file = ok(await agent.http.post("/v1/files?name=a.pdf", content=content))
        assert await agent.ask(BRIEF.question(1), session, attachments=[{"id": file["id"]}]) == BRIEF.reply(1)
    thanks = (agent.ask(f"Thanks. {USUAL.question(2)}", session) for session in sessions)
    assert await asyncio.gather(*thanks) == [USUAL.reply(2)] * 20

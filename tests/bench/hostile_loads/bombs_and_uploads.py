"""The images that need the most memory, while four visitors upload files of 24 MB without a pause."""

import asyncio

from PIL import Image

from tests.bench.paced_model import USUAL
from tests.images import saved
from tests.site import ok
from tests.uploads import Upload
from tests.visitors import widget

SETTINGS = {"trusted_proxies": "127.0.0.1"}
SIZE = 24 * 2**20
TOKEN = "a-visitors-token-0123456789-0123456789"


async def load(site):
    async def upload():
        while not answer.done() and (number := next(visitors, None)):
            address = {"X-Forwarded-For": f"192.0.2.{number}"}
            async with Upload(site, "/visitor/site/files", f"{TOKEN}{number}", SIZE, **address) as sending:
                await sending.send(content)
                assert await sending.answer(300) == (200, None)

    await site.profile(inputs=["image"], context_window=128_000)
    agent, visitors, content = await site.agent(), iter(range(1, 61)), b"x" * SIZE
    agent.http.timeout = 300
    await widget(site)
    bombs = [saved(Image.new("L", (side, side)), "JPEG", progressive=True) for side in (8000, 8500)]
    files = [{"id": ok(await agent.http.post("/v1/files", content=bomb))["id"]} for bomb in bombs]
    answer = asyncio.create_task(agent.ask(USUAL.question(1), attachments=files))
    await asyncio.gather(*(upload() for _ in range(4)))
    assert (await answer).startswith(USUAL.reply(1))

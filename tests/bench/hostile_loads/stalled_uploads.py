"""Forty visitors' uploads that stall at 24 MB and then all end at once, and forty readers of them who stall."""

import asyncio
from contextlib import AsyncExitStack

from tests.bench.paced_model import Script
from tests.site import ok
from tests.uploads import Upload
from tests.visitors import Visitor, widget

SETTINGS = {"trusted_proxies": "127.0.0.1"}
SIZE = 24 * 2**20
TOKEN = "a-visitors-token-0123456789-0123456789"


async def load(site):
    await site.agent()
    channel, content = await widget(site), b"x" * SIZE
    async with AsyncExitStack() as stack:
        uploads = [
            await stack.enter_async_context(
                Upload(site, "/visitor/site/files", f"{TOKEN}{n}", SIZE + 1, **{"X-Forwarded-For": f"192.0.2.{n}"})
            )
            for n in range(40)
        ]
        await asyncio.gather(*(upload.send(content) for upload in uploads))
        await asyncio.sleep(2)
        await asyncio.gather(*(upload.send(1) for upload in uploads))
        assert await asyncio.gather(*(upload.answer(300) for upload in uploads)) == [(200, None)] * 40

        visitor = Visitor(site, channel, TOKEN)
        file = ok(await visitor.http.post("/files", content=content))["id"]
        await visitor.ask(Script(chunks=5).question(1), attachments=[file])
        path = f"/visitor/site/files/{file}"
        readers = [await stack.enter_async_context(Upload(site, path, TOKEN, 0, "GET")) for _ in range(40)]
        assert await asyncio.gather(*(reader.head(300) for reader in readers)) == [(200, SIZE)] * 40

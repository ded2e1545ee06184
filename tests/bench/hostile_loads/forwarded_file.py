"""One Telegram user who forwards a file of 20 MB thirty times."""

import asyncio
import json

from engine.messages.notices import notice
from tests.bench.paced_model import Script
from tests.channels.platforms.telegram import Telegram

SIZE = 20_000_000


async def load(site):
    await site.profile(inputs=["file"])
    await site.publish(greeting=False, inputs=["file"])
    telegram, question = Telegram(), Script(chunks=5, ms_apart=1).question(1)
    async with telegram.server:
        await telegram.connect(site)
        document = telegram.upload(b"The parcel is here.\n" * (SIZE // 20), file_name="a.txt", mime_type="text/plain")
        for _ in range(30):
            await telegram.deliver(json.dumps(telegram.update(1, caption=question, document=document)).encode())

        async def all_have_ended():
            statuses = {message["receipt"]["status"] for message in await telegram.stored("user")}
            return statuses <= {"answered", "refused"}  # Their texts may not fit the context together.

        async with asyncio.timeout(600):
            while not await all_have_ended():
                await asyncio.sleep(0.5)
        await telegram.server.until(lambda: notice("too_many_uploads", "en") in telegram.texts(1))
        assert len(telegram.server.calls["getFile"]) <= 250 * 2**20 // SIZE

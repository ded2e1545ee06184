"""A reply of 80,000 characters, dense with formatting, shown and delivered on Telegram."""

import asyncio

from tests.channels.platforms.telegram import Telegram
from tests.standins.model import Model

LINE = "- **Parcel** `42` is *on its way*, [see](https://example.com/a).\n"


async def load(site):
    telegram = Telegram()
    async with Model() as model, telegram.server:
        await site.profile(base_url=model.base_url)
        await site.publish(greeting=False)
        await telegram.connect(site, previews=True)
        model.hold()
        await telegram.say(1, "List all parcels.")
        step = await model.next()
        for _ in range(10):
            await step.delta(content=LINE * (8000 // len(LINE) + 1))
            await asyncio.sleep(0.5)
        await step.reply("That is all.")
        while not (texts := telegram.texts(1)) or not texts[-1].endswith("That is all."):
            await telegram.read(1, len(texts) + 1)

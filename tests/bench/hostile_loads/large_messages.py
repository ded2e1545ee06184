"""Forty messages at once to the Open API, each with 25 MB in base64. Half of them are over the key's rate limit."""

import asyncio
import base64
import json
from collections import Counter

from engine.agents.draft import MOST_ATTACHMENT_BYTES
from tests.bench.paced_model import Script
from tests.uploads import Upload


async def load(site):
    await site.publish()
    key = (await site.key(messages_per_minute=20)).key
    attachment = {"name": "a.bin", "data": base64.b64encode(b"x" * MOST_ATTACHMENT_BYTES).decode()}
    body = json.dumps({"text": Script(chunks=50, ms_apart=200).question(1), "attachments": [attachment]}).encode()

    async def send(number):
        async with Upload(site, f"/v1/sessions/s{number}/messages", key, len(body)) as upload:
            await upload.send(body)
            return (await upload.answer(300))[0]

    statuses = Counter(await asyncio.gather(*map(send, range(40))))
    assert statuses[200] >= 20, statuses
    assert statuses.keys() <= {200, 429}, statuses

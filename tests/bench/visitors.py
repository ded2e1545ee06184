"""Visitors of the widget, who keep their session's events open as a browser does."""

import time
from contextlib import asynccontextmanager

from tests.bench.load import client, read_answer
from tests.visitors import widget

ONE_ADDRESS = dict.fromkeys(["address_messages_per_minute", "address_messages_per_day", "address_streams"], 1_000_000)
"""All come from loopback. They are still counted."""


class Visitors:
    def __init__(self, http):
        self._http = http
        self.streams = {}

    async def ask(self, token, text):
        began, headers = time.perf_counter(), {"Authorization": f"Bearer {token}"}
        async with self._http.post("/visitor/site/messages", json={"text": text}, headers=headers) as response:
            query = {"session": (await response.json())["session"]}
        if token not in self.streams:
            self.streams[token] = await self._http.get("/visitor/site/events", params=query, headers=headers)
        return await read_answer(self.streams[token], began, last_event=b"event: reply")


@asynccontextmanager
async def visiting(site):
    await widget(site, **ONE_ADDRESS)
    async with client(site.url) as http:
        yield Visitors(http)

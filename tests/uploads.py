"""A request whose body is sent by hand."""

import asyncio
import json
import re

from yarl import URL

from tests.standins.base import WAIT_SECONDS


class Upload:
    def __init__(self, site, path, token, length, method="POST", **headers):
        self._port = URL(site.url).port
        fields = {"Host": "127.0.0.1", "Authorization": f"Bearer {token}", "Content-Length": length, **headers}
        self._head = f"{method} {path} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items()) + "\r\n"

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writer.write(self._head.encode())
        return self

    async def __aexit__(self, *_):
        self._writer.transport.abort()

    async def send(self, content):
        """These bytes, or so many."""
        content = memoryview(b"x" * content if isinstance(content, int) else content)
        for start in range(0, len(content), 2**20):
            self._writer.write(content[start : start + 2**20])
            await self._writer.drain()

    async def head(self, seconds=WAIT_SECONDS):
        """The answer's status and length."""
        head = await asyncio.wait_for(self._reader.readuntil(b"\r\n\r\n"), seconds)
        return int(head.split()[1]), int(re.search(rb"content-length: (\d+)", head)[1])

    async def answer(self, seconds=WAIT_SECONDS):
        """The status, and the code if it is an error."""
        status, length = await self.head(seconds)
        return status, json.loads(await self._reader.readexactly(length)).get("error", {}).get("code")

    async def is_closed(self):
        return await asyncio.wait_for(self._reader.read(), WAIT_SECONDS) == b""

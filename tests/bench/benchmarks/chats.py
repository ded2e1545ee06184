"""Opening, archiving and restoring a short and a long hosted chat, and one with large attachments."""

import os
import random
import time
from functools import partial
from statistics import median

from tests.bench.stellwerk import Stellwerk
from tests.engine.chats.chats import Chat
from tests.site import ok
from tests.standins.model import Model

OPEN = "open: the chat and its last 20 messages, ms"

_dice = random.Random(1)
WORDS = ["".join(_dice.choices("etaoinshrdlucmfwyp", k=_dice.randint(2, 9))) for _ in range(5000)]


def prose(words):
    return " ".join(_dice.choices(WORDS, k=words))


async def run(bench):
    async with Model() as model, Stellwerk(bench, model).running() as site:
        model.script = lambda exchange: exchange.reply(prose(100))
        chats = {f"{turns:,} turns": await filled(site, turns) for turns in (10, 1000)}
        found = await bench.compare({name: partial(measure, chat) for name, chat in chats.items()})
        bench.target(
            "opening 1,000 turns, as a multiple of 10",
            found["1,000 turns"][OPEN] / found["10 turns"][OPEN],
            at_most=1.25,
        )
        heavy = await filled(site, 10, file_bytes=20_000_000)
        before = site.program.most_rss_mb()
        await bench.compare({"200 MB of attachments": partial(measure, heavy)})
        print(f"  most RSS: {before:,.0f} MB before, {site.program.most_rss_mb():,.0f} MB after")


async def filled(site, turns, file_bytes=0):
    chat = await Chat.start(site, profile={"context_window": 8192})
    for _ in range(turns):
        files = [ok(await site.admin.post("/api/me/files", content=os.urandom(file_bytes)))] if file_bytes else []
        await chat.ask(prose(20), attachments=[{"id": file["id"]} for file in files])
    return chat


async def measure(chat):
    async def milliseconds(*requests):
        began = time.perf_counter()
        for request in requests:
            ok(await request)
        return (time.perf_counter() - began) * 1000

    return {
        OPEN: median([await milliseconds(chat.get(), chat.get("/messages", limit=20)) for _ in range(100)]),
        "archive, ms": await milliseconds(chat.post("/archive")),
        "a page of the archive, ms": await milliseconds(chat.get("/messages")),
        "restore, ms": await milliseconds(chat.post("/restore")),
    }

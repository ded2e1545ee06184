"""A knowledge base of 100,000 passages: importing it, searching it, and turns during the import."""

import asyncio
import itertools
import random
import time
import uuid
import zlib
from statistics import median

import numpy as np
from aiohttp import web

from engine.documents.languages import FUNCTION_WORDS
from tests.bench.bench import percentile
from tests.bench.load import streaming
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk
from tests.knowledge import search, upload
from tests.site import ok
from tests.standins.base import StandIn

DOCUMENTS, PASSAGES_EACH = 1000, 100
SEARCHES = 300
DIMENSIONS = 384


class Language:
    """Made-up words with the frequencies of real ones: Zipf's law, below its function words."""

    def __init__(self):
        self.random = random.Random(5)
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aiou"]
        self.words = ["".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(60_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(30, 60_030)))
        self.function_words = sorted(FUNCTION_WORDS["en"])

    def text(self, telling):
        words = self.random.choices(self.words, cum_weights=self.weights, k=telling)
        words += self.random.choices(self.function_words, k=telling * 2 // 3)
        self.random.shuffle(words)
        return " ".join(words)

    def document(self):
        return "".join(f"## {self.text(3)}\n{self.text(65)}.\n\n" for _ in range(PASSAGES_EACH))


class Embeddings(StandIn):
    """Answers at once with a vector that is drawn from the text, so a model's own time is not in the figures."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/embeddings", self._embed)

    async def _embed(self, request):
        draws = [np.random.default_rng(zlib.crc32(text.encode())) for text in (await request.json())["input"]]
        vectors = [draw.integers(-99, 100, DIMENSIONS).tolist() for draw in draws]
        return web.json_response({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]})


async def run(bench, **settings):
    """It takes minutes, so it is measured once whatever the number of rounds."""
    language = Language()
    files = [language.document() for _ in range(DOCUMENTS)]
    async with (
        paced_model() as model,
        Embeddings() as embeddings,
        Stellwerk(bench, model, **settings).running() as site,
        streaming(site.url, (await site.agent()).key) as ask,
    ):
        ok(await upload(site, "warm.md", files[0], "warm"))
        usual = median([await first_token(ask) for _ in range(11)][1:])
        tenth, _ = await ingest(site, ask, "tenth", files[: DOCUMENTS // 10])
        whole, waits = await ingest(site, ask, "help", files)
        passages = ok(await site.admin.get("/api/knowledge/help"))["passages"]
        assert passages == DOCUMENTS * PASSAGES_EACH
        print(f"  {passages:,} passages took {whole:.1f} s, and a tenth of them {tenth:.1f} s.")
        print(f"  First token: usually {usual:.1f} ms, during the import {median(waits):.1f} ms.")
        bench.target("import of ten times the documents, as a multiple", whole / tenth, at_most=12)
        bench.target("first token during the import, as a multiple", median(waits) / usual, at_most=2)
        bench.target("keyword search at p95, ms", await searches(site, language, "keyword"), at_most=20)

        await site.profile("embed", base_url=embeddings.url)
        ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed", "min_similarity": 0}))
        while (base := ok(await site.admin.get("/api/knowledge/help")))["without_vectors"]:
            assert not base["embedding_problem"], base
            await asyncio.sleep(1)
        bench.target("hybrid search at p95, ms", await searches(site, language, "hybrid"), at_most=60)
        print(f"  RSS afterwards: {site.program.rss_mb():.0f} MB")


async def first_token(ask):
    return (await ask(uuid.uuid4().hex, "Has parcel 1 been sent?"))[1] * 1000


async def ingest(site, ask, base, files):
    """Its seconds, and the first-token times of turns that follow one another meanwhile."""

    async def upload_all():
        began = time.perf_counter()
        for number, file in enumerate(files):
            ok(await upload(site, f"{number}.md", file, base))
        return time.perf_counter() - began

    uploading, waits = asyncio.create_task(upload_all()), []
    while not uploading.done():
        waits.append(await first_token(ask))
    return await uploading, waits


async def searches(site, language, mode):
    """Each question is new, and has three to eight words that are not function words."""
    times = []
    for _ in range(SEARCHES):
        question, began = language.text(language.random.randint(3, 8)), time.perf_counter()
        assert len(await search(site, question, mode=mode)) == 5
        times.append((time.perf_counter() - began) * 1000)
    print(f"  {mode.capitalize()} search: median {median(times):.1f} ms, the first {times[0]:.0f} ms.")
    return percentile(times, 95)

"""Recall at 5 over the Debian FAQ, served on loopback and imported by URL. docs/performance.md has the method."""

import argparse
import csv
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

import uvloop
from aiohttp import web

from tests.knowledge import search, settled
from tests.postgres import Postgres
from tests.site import ENCRYPTION_KEY, Process, ok
from tests.standins.base import StandIn


class Faq(StandIn):
    """Each language's chapters, and a sitemap of them."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.app.router.add_get("/sitemap-{language}.xml", self._sitemap)
        self.app.router.add_static("/", folder)

    async def _sitemap(self, request):
        pages = sorted(self.folder.rglob(f"*.{request.match_info['language']}.html"))
        urls = "".join(f"<url><loc>{self.url}/{page.relative_to(self.folder)}</loc></url>" for page in pages)
        return web.Response(text=f"<urlset>{urls}</urlset>", content_type="application/xml")


async def rank(site, question, mode):
    """The place of the first of five passages that stands in a labelled section, or None."""
    results = await search(site, question["question"], question["language"], mode=mode)
    sections = [re.findall(r"(?:^|> )(\d+(?:\.\d+)+)\.", result["heading"])[-1:] for result in results]
    return next((place for place, found in enumerate(sections, 1) if {*found} & {*question["section"].split()}), None)


async def measure(options, postgres):
    with Path(__file__).with_name("questions.tsv").open(encoding="utf-8") as file:
        questions = list(csv.DictReader(file, delimiter="\t"))
    settings = {"database_url": await postgres.new_database(), "encryption_key": ENCRYPTION_KEY} if postgres else {}
    if options.model:
        settings["embedding_model"] = options.model
    with tempfile.TemporaryDirectory() as data:
        async with Faq(options.folder) as faq, Process(None, data_dir=data, **settings).running() as site:
            for language in dict.fromkeys(question["language"] for question in questions):
                base = f"/api/knowledge/{language}"
                ok(await site.admin.put(base, json={"local_embeddings": options.hybrid}))
                source = {"url": f"{faq.url}/sitemap-{language}.xml", "pause_seconds": 0}
                ok(await site.admin.put(f"{base}/sources/faq", json=source))
                source, size = await settled(site, language, seconds=600), ok(await site.admin.get(base))
                assert not (source["error"] or source["problems"] or size["without_vectors"]), (source, size)
                asked = [question for question in questions if question["language"] == language]
                for mode in ["keyword", "hybrid"][: 1 + options.hybrid]:
                    ranks = [await rank(site, question, mode) for question in asked]
                    print(
                        f"{language}, {size['passages']} passages, {len(asked)} questions, {mode}: recall at 5 "
                        f"{sum(map(bool, ranks)) / len(ranks):.2f}, at 1 {ranks.count(1) / len(ranks):.2f}"
                    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.retrieval", description=__doc__)
    parser.add_argument("folder", type=Path, help="usr/share/doc/debian/FAQ of the unpacked packages")
    parser.add_argument("--hybrid", action="store_true", help="also with the local model, which is downloaded")
    parser.add_argument("--model", help="another local model, as for the setting `embedding_model`")
    parser.add_argument("--postgres", action="store_true", help="on PostgreSQL instead of SQLite")
    options = parser.parse_args()
    with ExitStack() as stack:
        uvloop.run(measure(options, stack.enter_context(Postgres()) if options.postgres else None))


if __name__ == "__main__":
    main()

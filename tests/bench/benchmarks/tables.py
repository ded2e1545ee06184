"""A price list of 100,000 rows: importing it, and filtering it in a turn."""

import json
import random
import time
from statistics import median

import psutil

from tests.bench.bench import percentile
from tests.bench.stellwerk import Stellwerk
from tests.knowledge import upload
from tests.site import ok
from tests.standins.model import Model, calling

ROWS = 100_000
FILTERS = 300


def price_list(rows):
    chance = random.Random(5)
    lines = (
        f"BK-{number};Model {number};{chance.choice(['Road', 'Gravel', 'City'])};{chance.randint(100, 3000)},90 €;"
        f"{chance.randint(0, 5)};{chance.randint(1, 28)}.03.2027\n"
        for number in range(rows)
    )
    return "SKU;Name;Type;Price;Stock;Since\n" + "".join(lines)


class Stopwatch:
    """A script that notes the time from the model's call until the request that brings its result."""

    def __init__(self):
        self.times = []
        self._called = 0

    async def __call__(self, exchange):
        if exchange.new_input:
            await calling(exchange)
            self._called = time.perf_counter()
        else:
            self.times.append((time.perf_counter() - self._called) * 1000)
            assert "Price: " in exchange.texts("tool")[-1]
            await exchange.reply("Done.")


async def run(bench, **settings):
    """It is measured once whatever the number of rounds."""
    async with Model() as model, Stellwerk(bench, model, **settings).running() as site:
        ok(await upload(site, "warm.csv", price_list(10), "warm"))
        tenth, whole = await take_in(site, "tenth", ROWS // 10), await take_in(site, "help", ROWS)
        print(f"  {ROWS:,} rows took {whole:.1f} s of CPU, and a tenth of them {tenth:.1f} s.")
        bench.target("import of ten times the rows, as a multiple", whole / tenth, at_most=12)

        agent = await site.agent(knowledge=["help"], search_knowledge_first=False)
        model.script = watch = Stopwatch()
        for number, arguments in enumerate(filters()):
            await agent.ask(f"filter_table {json.dumps(arguments)}", f"s{number}")
        for kind, name in enumerate(("Price and stock", "Type and date", "Part of a name")):
            print(f"  {name}: median {median(watch.times[kind::3]):.1f} ms, the first {watch.times[kind]:.0f} ms.")
        bench.target("filtering and sorting all rows at p95, ms", percentile(watch.times, 95), at_most=20)


async def take_in(site, base, rows):
    """The CPU seconds of the server and its readers."""

    def used():
        server = psutil.Process(site.program.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children(recursive=True)))

    content, before = price_list(rows), used()
    assert ok(await upload(site, "prices.csv", content, base))["passages"] == rows
    return used() - before


def filters():
    """Each is new. The names are all different, which is the slowest case for a text."""
    for number in range(FILTERS // 3):
        for conditions, sort_by in (
            ([("Price", "<", 900 + number), ("Stock", ">", 0)], "Price"),
            ([("Type", "=", "Gravel"), ("Since", ">", f"2027-03-{number % 27 + 1:02}"), ("Price", ">", number)], "SKU"),
            ([("Name", "contains", f"model {number + 1}")], "Since"),
        ):
            where = [dict(zip(("column", "operator", "value"), each, strict=True)) for each in conditions]
            yield {"where": where, "sort_by": sort_by}

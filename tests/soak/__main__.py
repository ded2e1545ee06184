import argparse
import asyncio
import sys
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack

import psutil
import uvloop
from prometheus_client.parser import text_string_to_metric_families

from tests.channels.platforms.telegram import Telegram
from tests.postgres import Postgres
from tests.site import ENCRYPTION_KEY, Process
from tests.soak import trend
from tests.soak.load import Load, script
from tests.standins.model import Model
from tests.standins.shop_api import ShopApi
from tests.standins.tools import Till, ToolServer

SAMPLES = 240


async def soak(minutes, on_postgres):
    async with AsyncExitStack() as stack:
        telegram = Telegram()
        model, shop, till, _ = [
            await stack.enter_async_context(server) for server in (Model(), ShopApi(), Till(), telegram.server)
        ]
        model.script = script
        settings = {"data_dir": stack.enter_context(tempfile.TemporaryDirectory()), "trusted_proxies": "127.0.0.1"}
        if on_postgres:
            url = await stack.enter_context(Postgres()).new_database()
            settings |= {"database_url": url, "encryption_key": ENCRYPTION_KEY}
        tool_server = stack.enter_context(ToolServer())
        site = await stack.enter_async_context(Process(model, **settings).running())
        await shop.register(site)
        await tool_server.register(site, till)
        load, series = Load(site, telegram), defaultdict(list)
        await load.prepare()
        async with asyncio.TaskGroup() as group:
            loading = group.create_task(load.run())
            for number in range(1, SAMPLES + 1):
                await asyncio.sleep(minutes * 60 / SAMPLES)
                model.exchanges.clear()
                for name, value in (sample := await measure(site)).items():
                    series[name].append(value)
                if number % 12 == 0:
                    print(f"{minutes * number / SAMPLES:5.1f} min  {sample}  visits {load.done.total()}", flush=True)
            loading.cancel()
        print(f"Visits: {dict(load.done)}\nTurns: {await figure(site, 'stellwerk_turns_total'):,.0f}")
        return report(series) and "Traceback" not in site.log


async def measure(site):
    process = psutil.Process(site.process.pid)
    return {
        "RSS, MB": round(process.memory_info().rss / 2**20, 1),
        "tasks": await figure(site, "stellwerk_tasks"),
        "file descriptors": process.num_fds(),
    }


async def figure(site, name):
    families = text_string_to_metric_families((await site.admin.get("/metrics")).raise_for_status().text)
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


def report(series):
    print("The median of each quarter:")
    for name, samples in series.items():
        medians = "".join(f"{value:8.1f}" for value in trend.quarters(samples))
        print(f"  {'flat ' if trend.is_flat(name, samples) else 'GROWS'}  {name:18}{medians}")
    return all(trend.is_flat(name, samples) for name, samples in series.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser("make soak")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--postgres", action="store_true", help="instead of SQLite")
    options = parser.parse_args()
    sys.exit(not uvloop.run(soak(options.minutes, options.postgres)))

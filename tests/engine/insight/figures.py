"""Reading the figures, and making turns that have known ones."""

from contextlib import asynccontextmanager

from aiohttp import web

from tests.site import ok
from tests.standins.base import StandIn

SHOP = "/api/agents/shop"

PRICES = {"input_price": 2_000, "output_price": 4_000}
"""A request to the stand-in, with 11 tokens in and 7 out, costs 0.05."""


async def insight(site, **query):
    return ok(await site.admin.get("/api/insight", params=query))


async def totals(site, *names, **query):
    total = (await insight(site, **query))["total"]
    return tuple(total[name] for name in names)


async def by(site, dimension, name, **query):
    return {group[dimension]: group[name] for group in (await insight(site, by=dimension, **query))["groups"]}


async def open_canary(site, percent, persona="New.", **draft):
    await site.save(persona=persona, **draft)
    return ok(await site.admin.post(f"{SHOP}/publish", json={"canary_percent": percent}))["version"]


async def state(site):
    return ok(await site.admin.get(SHOP))["canary"]["state"]


@asynccontextmanager
async def alerts_of(site, **target):
    """Gives a function that has all due alerts posted, and waits for the texts of so many."""
    hook, texts = StandIn(), []

    async def receive(request):
        texts.append((await request.json())["text"])
        hook.changed()
        return web.Response()

    async def heard(count=0):
        await insight(site)
        await site.app.alerts.post()
        await hook.until(lambda: len(texts) >= count)
        return texts

    hook.app.router.add_post("/", receive)
    async with hook:
        ok(await site.admin.put("/api/alerts/team", json={"url": hook.url, **target}))
        yield heard


async def fails_when_told(exchange):
    if "Broken." in exchange.system or exchange.new_input[-1:] == ["fail"]:
        await exchange.fail(401)
    else:
        await exchange.reply("Fine.")

"""Replays and cases through the admin API."""

from tests.site import ok, until

SHOP = "/api/agents/shop"


async def start(site, **choice):
    return ok(await site.admin.post(f"{SHOP}/replays", json=choice))


async def progress(site, job):
    return ok(await site.admin.get(f"/api/replays/{job['id']}"))


async def ended(site, job):
    async def probe():
        return (found := await progress(site, job))["state"] != "running" and found

    return await until(probe)


async def turns_of(site, job, **query):
    return ok(await site.admin.get(f"/api/replays/{job['id']}/turns", params={"limit": 200, **query}))["turns"]


async def replayed(site, **choice):
    """The turns of a replay that must run to its end."""
    job = await ended(site, await start(site, **choice))
    assert job["state"] == "done", job
    return await turns_of(site, job)


async def write_case(site, name, message="hi", **fields):
    return ok(await site.admin.put(f"{SHOP}/cases/{name}", json={"message": message, **fields}))


async def save_case(site, message_id, **fields):
    """From the newest session."""
    body = {"session_id": (await site.sessions())[0]["id"], "message_id": message_id, **fields}
    return ok(await site.admin.post(f"{SHOP}/cases", json=body))


async def unmet(site):
    """Run the checks. Gives what each case missed."""
    await replayed(site, cases="all")
    return {check["case"]: check["unmet"] for check in ok(await site.admin.get(f"{SHOP}/checks"))["checks"]}


async def says_its_persona(exchange):
    await exchange.reply(exchange.system)

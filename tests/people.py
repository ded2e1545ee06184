"""What the tests of contacts and the desk do again and again."""

import json

from sqlalchemy import update

from engine.store.tables.desk import handoffs
from tests.site import ok, until


def call(tool, **arguments):
    """The message that makes the stand-in model call this tool."""
    return f"{tool} {json.dumps(arguments)}"


async def contact(site, **whom):
    return ok(await site.admin.post("/api/contacts", json=whom))


async def latest_session(site):
    return (await site.sessions())[0]["id"]


async def desk(site):
    return ok(await site.admin.get("/api/desk"))


async def on_desk(site, part):
    async def probe():
        return (await desk(site))[part]

    return await until(probe)


async def time_passes(site):
    """Until just after the deadline of each contact who waits for an answer."""
    due = update(handoffs).where(handoffs.c.deadline.is_not(None)).values(deadline=0)
    await site.app.engine.store.write(lambda conn: conn.execute(due))
    await site.app.engine.deadlines.sweep()


async def visitor_asks(visitor, text):
    """The reply to this message, however many came before."""
    accepted = ok(await visitor.post(text))
    events = await visitor.http.events("GET", "/events", params={"session": accepted["session"]})
    while (reply := (await events.next("reply")).data)["id"] != accepted["receipt"]["reply_id"]:
        pass
    await events.response.aclose()
    return reply["text"]

"""What the team sees of the channel "line" and of its one session, and does with them."""

from tests.site import ok


async def with_staff(site):
    (session,) = await site.sessions()
    return session["with_staff"]


async def act(site, action, **body):
    (session,) = await site.sessions()
    return ok(await site.admin.post(f"/api/sessions/{session['id']}/{action}", json=body))


async def check(site, name="line"):
    return ok(await site.admin.post(f"/api/channels/{name}/check"))


async def problem(site):
    return ok(await site.admin.get("/api/channels/line"))["problem"]

"""Looking at the one session of a channel whose platform has staff of its own."""

from tests.site import ok


async def with_staff(site):
    (session,) = await site.sessions()
    return session["with_staff"]


async def act(site, action, **body):
    (session,) = await site.sessions()
    return ok(await site.admin.post(f"/api/sessions/{session['id']}/{action}", json=body))


async def check(site, name="line"):
    return ok(await site.admin.post(f"/api/channels/{name}/check"))

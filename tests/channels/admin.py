"""What the team sees of the channel "line" and of its one session, and does with them."""

from tests.site import ok, until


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


async def send_as_staff(site, text, *sent):
    """Write in the latest session, with these files. Gives the delivery, once it has ended."""
    attachments = []
    for each in sent:
        upload = {"params": {"name": each.name}, "headers": {"Content-Type": each.media_type}}
        response = await site.admin.post("/api/files", content=_streamed(each.content), **upload)
        assert response.is_success, response.text
        attachments.append({"id": response.json()["id"]})
    session_id = (await site.sessions())[0]["id"]
    ok(await site.admin.post(f"/api/sessions/{session_id}/messages", json={"text": text, "attachments": attachments}))

    async def ended():
        delivery = [each for each in await site.messages(session_id) if each["role"] == "staff"][-1]["delivery"]
        return delivery["status"] not in ("pending", "sending") and delivery

    return await until(ended)


async def _streamed(content):
    yield content

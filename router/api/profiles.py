"""The organisation's model endpoints."""

import time
from typing import Any

from msgspec import Struct

from engine import resources
from engine.errors import Conflict
from engine.history import Entry
from engine.models.answers import Answer, ModelError, Prompt
from engine.profiles import REHEARSAL_NAME, Profile
from engine.redaction import redact
from engine.sessions.work import Progress
from router.access import Access
from router.endpoints import Call, Endpoints

endpoints = Endpoints()


class Trial(Struct):
    ok: bool
    detail: str
    """The model's answer, or why there was none."""
    seconds: float


@endpoints.get("/api/profiles", Access.READ)
async def list_profiles(call: Call) -> dict[str, list[dict[str, Any]]]:
    """All profiles. The built-in `rehearsal` is not listed."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, Profile)
    return {"profiles": [profile.view() for profile in stored]}


@endpoints.get("/api/profiles/{name}", Access.READ)
async def get_profile(call: Call, name: str) -> dict[str, Any]:
    """One profile, without its key."""
    return (await call.engine.store.read(resources.get, call.engine.vault, Profile, name)).view()


@endpoints.put("/api/profiles/{name}", Access.EDIT)
async def put_profile(call: Call, name: str, body: Profile) -> dict[str, Any]:
    """Create or replace a profile. Its key takes effect at once, all else when an agent is published."""
    if name == REHEARSAL_NAME:
        raise Conflict("name_taken", f"The profile {name!r} is built in. Choose another name.")
    call.engine.guard.check(body.base_url)
    return (await call.engine.store.configure(resources.put, call.engine.vault, name, body)).view()


@endpoints.delete("/api/profiles/{name}", Access.EDIT)
async def delete_profile(call: Call, name: str) -> None:
    """Refused while a live version uses it."""
    await call.engine.store.configure(resources.remove, Profile.resource_kind, name)


@endpoints.post("/api/profiles/{name}/test", Access.EDIT, audited=False)
async def test_profile(call: Call, name: str) -> Trial:
    """Ask the model one short question."""
    profile = (await call.engine.store.read(resources.get, call.engine.vault, Profile, name)).value
    prompt, began = Prompt("", [Entry("user", "Answer with the one word: ready")], [], 10), time.monotonic()
    try:
        step = await call.engine.models.attempt(profile, profile.api_key, prompt, Answer(), Progress())
    except ModelError as error:
        return Trial(False, redact(str(error)), time.monotonic() - began)
    return Trial(True, redact(step.text)[:200], time.monotonic() - began)

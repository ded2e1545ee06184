"""Model endpoints: the organisation's, and each account's own."""

from typing import Annotated, Any, TypedDict

from engine.agents import prices
from engine.base.dumps import dump_of
from engine.errors import Conflict
from engine.models import REHEARSAL_NAME, Profile, Tester, Trial, list_prices
from engine.store import resources
from engine.store.resources import ORGANISATION, Saved
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()


ProfileView = Annotated[dict[str, Any], dump_of(Profile, Saved)]


class ProfileList(TypedDict):
    profiles: list[ProfileView]


@endpoints.get("/api/profiles", Access.READ)
async def list_profiles(call: Call) -> ProfileList:
    """All profiles. The built-in `rehearsal` is not listed."""
    return await _list(call, ORGANISATION)


@endpoints.get("/api/profiles/{name}", Access.READ)
async def get_profile(call: Call, name: str) -> ProfileView:
    """One profile, without its key."""
    return (await _get(call, name, ORGANISATION)).view()


@endpoints.put("/api/profiles/{name}", Access.EDIT)
async def put_profile(call: Call, name: str, body: Profile) -> ProfileView:
    """Create or replace a profile. Its key takes effect at once, all else when an agent is published."""
    return await _put(call, name, body, ORGANISATION)


@endpoints.delete("/api/profiles/{name}", Access.EDIT)
async def delete_profile(call: Call, name: str) -> None:
    """Delete a profile. Refused while a live version uses it."""
    await call.engine.store.configure(resources.remove, Profile.resource_kind, name)


@endpoints.post("/api/profiles/{name}/test", Access.EDIT, audited=False)
async def test_profile(call: Call, name: str) -> Trial:
    """Ask the model a short question with the tools of each agent that uses it, and learn how it behaves."""
    return await _test(call, name, ORGANISATION)


@endpoints.get("/api/me/profiles", Access.CHAT)
async def list_my_profiles(call: Call) -> ProfileList:
    """Your personal profiles."""
    return await _list(call, call.member.id)


@endpoints.get("/api/me/profiles/{name}", Access.CHAT)
async def get_my_profile(call: Call, name: str) -> ProfileView:
    """One of your profiles, without its key."""
    return (await _get(call, name, call.member.id)).view()


@endpoints.put("/api/me/profiles/{name}", Access.CHAT)
async def put_my_profile(call: Call, name: str, body: Profile) -> ProfileView:
    """Create or replace a profile for your chats. It takes effect with their next message."""
    return await _put(call, name, body, call.member.id)


@endpoints.delete("/api/me/profiles/{name}", Access.CHAT)
async def delete_my_profile(call: Call, name: str) -> None:
    """Delete one of your profiles. The chats that used it stay, and need another."""
    await call.engine.store.configure(resources.remove, Profile.resource_kind, name, call.member.id)


@endpoints.post("/api/me/profiles/{name}/test", Access.CHAT, audited=False)
async def test_my_profile(call: Call, name: str) -> Trial:
    """Ask the model a short question, and learn how it behaves."""
    return await _test(call, name, call.member.id)


async def _list(call: Call, owner: str) -> ProfileList:
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, Profile, owner)
    return {"profiles": [profile.view() for profile in stored]}


async def _get(call: Call, name: str, owner: str) -> resources.Stored[Profile]:
    return await call.engine.store.read(resources.get, call.engine.vault, Profile, name, owner)


async def _put(call: Call, name: str, profile: Profile, owner: str) -> ProfileView:
    if name == REHEARSAL_NAME:
        raise Conflict("name_taken", f"The profile {name!r} is built in. Choose another name.")
    engine = call.engine
    engine.guard.check(profile.base_url, trusted=call.member.is_trusted)
    profile, unchanged = await list_prices.filled_in(profile, call.app.settings.currency), revisions.unchanged(call)
    return (await engine.store.configure(prices.save_profile, engine.vault, name, profile, unchanged, owner)).view()


async def _test(call: Call, name: str, owner: str) -> Trial:
    engine, profile = call.engine, (await _get(call, name, owner)).value
    tools = await engine.tools_offered_to(name) if owner == ORGANISATION else {}
    return await Tester(engine.models, engine.store, profile, trusted=call.member.is_trusted).run(tools)

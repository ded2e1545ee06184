"""The Open API's users: their attributes, and invitations to link a chat."""

from typing import TypedDict

from engine.contacts import Identity, Stored
from engine.messages import built_in_channels
from router.accounts.members import Access
from router.api.attribute_values import Values
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.routing.invitations import Invitation, invite

endpoints = Endpoints()


class UserAttributes(TypedDict):
    attributes: dict[str, Stored]


@endpoints.get("/v1/users/{user}/attributes", Access.KEY)
async def get_user_attributes(call: Call, user: str) -> UserAttributes:
    """The values of this agent's attributes for one of your users."""
    return {"attributes": await call.engine.contacts.user_values(_user(call, user))}


@endpoints.put("/v1/users/{user}/attributes", Access.KEY)
async def set_user_attributes(call: Call, user: str, body: Values) -> UserAttributes:
    """They count as verified. The user need not have written yet."""
    return {"attributes": await call.engine.contacts.set_user_values(_user(call, user), body.root)}


@endpoints.post("/v1/users/{user}/invitation", Access.KEY)
async def invite_user(call: Call, user: str) -> Invitation:
    """A single-use link with which your user links their chat on Telegram or Slack."""
    return await invite(call.engine.contacts, call.app.channels, _user(call, user), {call.key.agent})


def _user(call: Call, user: str) -> Identity:
    return Identity(call.key.agent, built_in_channels.API, user, verified=True)

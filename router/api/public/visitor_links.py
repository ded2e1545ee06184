"""Linking the widget's signed-in visitor to their chat on a platform."""

from engine.contacts import Identity
from engine.errors import Forbidden
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.routing.invitations import Invitation, invite
from router.visitors.visit import Visit

endpoints = Endpoints()


@endpoints.post("/visitor/{name}/invitation", Access.PUBLIC)
async def invite_visitor(call: Call, name: str) -> Invitation:
    """With a signed identity as the bearer token: a single-use link for that user's chat on Telegram or Slack."""
    visit = await Visit.admit(call, name)
    if not (user := visit.visitor.verified_user):
        raise Forbidden("forbidden", "Only a visitor with a signed identity can link a chat.")
    return await invite(
        call.engine.contacts,
        call.app.channels,
        Identity(visit.channel.agent, name, user, verified=True),
        {visit.channel.agent},
    )
